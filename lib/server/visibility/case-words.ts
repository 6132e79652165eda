/** One event in a line, for the inbox, a case and an alert. */

import { BUDGETS } from '@/lib/domain/log/budgets';
import { type CallWords, callWords } from '@/lib/domain/tools/call-words';
import type { Mask } from '@/lib/domain/visibility/masking';
import { clip } from '@/lib/json/clip';
import type { Recorded } from '@/lib/server/ledger/read-log';
import type { Tools } from '@/lib/server/ledger/tools/registry';

export async function caseWords(
  tools: Tools,
  mask: Mask,
  { envelope: { event, seq }, note }: Recorded,
): Promise<CallWords> {
  switch (event.kind) {
    case 'ToolCallRequested': {
      const { tool, input } = event.payload;
      return callWords(tool, mask.value(input), await tools.consoleFor(tool, note));
    }
    case 'ModelCallRequested':
      return { summary: `Model call at step ${seq}` };
    case 'Suspended':
      return { summary: clip(mask.text(event.payload.reason), 200) || 'The run needs an answer' };
    case 'BudgetExceeded': {
      const { budget, observed } = event.payload;
      const [used, limit] = [observed, budget.limit].map(({ text }) => text.replace(/\.0$/, ''));
      return { summary: `Over budget: ${used} of ${limit} ${BUDGETS[budget.kind].words}` };
    }
    default:
      return { summary: `Stopped after step ${note.closes ?? seq}` };
  }
}
