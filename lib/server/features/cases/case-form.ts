/** What a case’s form is made from: the schema of its answer, and the facts of its write. */

import type { FormSpec, WriteFacts } from '@/lib/api/cases/case-answers';
import { resumeSchema } from '@/lib/domain/cases/resume-input';
import { isOnLaterPath } from '@/lib/domain/driving/run-state';
import type { ToolIntent } from '@/lib/domain/log/events';
import { humanize } from '@/lib/domain/text';
import { MCP_RESULT_SCHEMA } from '@/lib/domain/tools/mcp-result';
import { denominationOf, moneyOf } from '@/lib/domain/tools/money';
import { providerLink } from '@/lib/domain/tools/provider-templates';
import type { ConsoleTable } from '@/lib/domain/tools/tool';
import { keyAsUuid } from '@/lib/domain/uuid';
import type { Mask } from '@/lib/domain/visibility/masking';
import { keyExpiry } from '@/lib/domain/writes/resend';
import { member } from '@/lib/json/value';
import type { Kernel } from '@/lib/server/ledger/kernel';
import type { Recorded } from '@/lib/server/ledger/place';
import type { RunRow } from '@/lib/server/ledger/run-row';
import type { ApprovalRule } from '@/lib/server/ledger/tools/registry';
import { showPayload } from '@/lib/server/visibility/payloads';

export async function formOf(
  { tools }: Kernel,
  mask: Mask,
  { envelope: { event }, note }: Recorded,
  table?: ConsoleTable,
): Promise<FormSpec | undefined> {
  if (event.kind === 'Suspended' || event.kind === 'BudgetExceeded')
    return { schema: resumeSchema(event).text, locked: [] };
  if (event.kind !== 'ToolCallRequested') return undefined;
  const tool = await tools.ofIntent(event.payload.tool, note, event.payload.input);
  const input = mask.value(event.payload.input);
  const denomination = denominationOf(table?.money, input);
  return {
    // Only an imported call that Salvor made itself has no declaration, and its tools are on MCP servers.
    schema: tool
      ? tool.output_schema?.text
      : event.payload.performed_by
        ? undefined
        : JSON.stringify(MCP_RESULT_SCHEMA),
    reference: table?.provider_id ?? 'reference',
    locked: (tool?.require_equal ?? []).map((field) => [field, member(input, field)?.text ?? 'null']),
    money: table?.money && denomination && { fields: table.money.fields, denomination },
  };
}

export function writeFacts(
  mask: Mask,
  run: RunRow,
  call: ToolIntent,
  { note }: Recorded,
  keyedAt: number,
  table: ConsoleTable | undefined,
  approval: ApprovalRule | undefined,
): WriteFacts {
  const { tool, input, idempotency_key: key, seq } = call;
  // It is left out if it holds a masked value.
  const link = providerLink(table, input, key);
  const threshold = approval?.table.money?.approval_above;
  const above = moneyOf(threshold, denominationOf(approval?.table.money, input))?.text ?? threshold?.text ?? '';
  return {
    tool,
    input: showPayload(mask.value(input), { runId: run.id, seq, field: 'input' }),
    key: key && mask.text(key),
    // The digest of a key that holds a masked value would confirm a guess at that value.
    uuid: key && mask.text(key) === key ? keyAsUuid(key) : undefined,
    keyExpiresAt: keyExpiry(table, keyedAt),
    subject: table?.subject && humanize(table.subject).replace(/^./, (first) => first.toLowerCase()),
    provider: table?.provider,
    link: link === providerLink(table, mask.value(input), key && mask.text(key)) ? link : undefined,
    failureIsFinal: note.sdk !== undefined || !isOnLaterPath(run.record, seq),
    canTryAgain: note.sdk !== undefined,
    approval: approval && { above, canOverride: approval.canOverride },
    copyOf: note.copyOf,
    copyRun: note.copyRun,
    repeats: note.repeats,
    repeatsRun: note.repeatsRun,
  };
}
