/** One event as one line of `drydock history`, with the tags that Salvor's users know. */
import { type Envelope, failureOf, type RunEvent } from '@/lib/domain/log/events';
import { readReply, replyProse } from '@/lib/domain/log/model-reply';
import { humanize } from '@/lib/domain/text';
import { clip } from '@/lib/json/clip';
import { printJson } from '@/lib/json/print';
import { printable, utcSeconds } from './terminal';

const short = (value: unknown): string => clip(printJson(value), 80);

function summaryOf(event: RunEvent): (string | false | null | undefined)[] {
  switch (event.kind) {
    case 'RunStarted': {
      const { input, caller } = event.payload;
      return [short(input), caller && `[caller: ${caller}]`];
    }
    case 'ModelCallRequested':
      return [clip(event.payload.request_hash, 20), event.payload.performed_by && '[Client]'];
    case 'ModelCallCompleted': {
      const { response, usage } = event.payload;
      const [text, { toolCalls }] = [replyProse(response), readReply(response)];
      const calls = toolCalls.map(({ name }) => name).join(', ');
      return [
        `${usage.input_tokens} in, ${usage.output_tokens} out`,
        text && short(text),
        calls && `calls ${clip(calls, 80)}`,
      ];
    }
    case 'ToolCallRequested': {
      const { tool, effect, input, performed_by } = event.payload;
      return [tool, `[${humanize(effect)}]`, performed_by && '[Client]', short(input)];
    }
    case 'ToolCallCompleted': {
      const { output, settled_by, settled_caller, deduplicated_from } = event.payload;
      const failure = failureOf(output);
      return [
        failure === undefined ? short(output) : `failed: ${short(failure)}`,
        settled_by && (settled_caller ? `[Operator: ${settled_caller}]` : '[Operator]'),
        deduplicated_from && `[Copy of ${deduplicated_from.seq}]`,
      ];
    }
    case 'GraphRunStarted':
    case 'NowObserved':
    case 'RandomObserved':
    case 'Suspended':
    case 'Resumed':
    case 'SleepStarted':
    case 'SleepCompleted':
    case 'BudgetExceeded':
    case 'RunRedriven':
    case 'RunCompleted':
    case 'RunFailed':
    case 'RunAbandoned':
    case 'NodeEntered':
    case 'NodeExited':
    case 'NodeSkipped':
    case 'BranchTaken':
    case 'MapFannedOut':
    case 'MapIterationStarted':
    case 'MapIterationJoined':
    case 'FoldIterationStarted':
    case 'FoldIterationJoined':
    case 'FoldConverged':
    case 'Unknown':
      return [short(event.payload)];
  }
}

export function eventLine({ seq, recorded_at, event }: Envelope): string {
  const summary = summaryOf(event).filter(Boolean).join(' ');
  return printable(`${String(seq).padStart(4)}  ${utcSeconds(recorded_at)}  ${event.kind.padEnd(18)}  ${summary}`);
}
