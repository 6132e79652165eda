/** What a driver says about its write is kept as evidence, even when the log cannot take it. */
import { toolCompletionRequest } from '@/lib/api/driving/v1';
import { contradicts, type ReportKind } from '@/lib/domain/cases/casework';
import { LIMITS } from '@/lib/domain/limits';
import { type Completion, failureOf, resultOf } from '@/lib/domain/log/events';
import { isTerminal } from '@/lib/domain/log/fold';
import type { Refusal } from '@/lib/domain/refusal';
import { isDeclined } from '@/lib/domain/writes/outcome';
import { sameJson } from '@/lib/json/canonical';
import { fingerprint } from '@/lib/json/hash';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { readTyped } from '@/lib/json/typed';
import type { Json } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { isAt } from '@/lib/server/ledger/place';
import { readWrite } from '@/lib/server/ledger/writes';
import { completionOf } from './begin-call';
import { reportedResult } from './complete-call';
import type { Driver } from './lease';
import { raiseReview } from './reviews';
import { reports } from './tables';

const REPORTS_PER_WRITE = 20;

/** An error that leaves the outcome unknown fits any result, but not a record that the write did not happen. */
function disagrees(report: Json, unknown: boolean, completion: Completion): boolean {
  const recorded = resultOf(completion);
  return unknown ? failureOf(recorded) !== undefined : contradicts(report, recorded);
}

/** Keeps a completion that was refused, if it is about a write and says something that the log does not. */
export async function keepReport(
  { database, tools }: Kernel,
  run: Draft,
  driver: Driver,
  body: string,
  refusal: Refusal,
): Promise<void> {
  const value = tryParseJson(body, LIMITS.jsonDepth);
  const read = value instanceof JsonError ? undefined : readTyped(toolCompletionRequest, value);
  if (!read || read.problems || run.record.erasedAt) return;
  const { seq, drydock } = read.data;
  const output = reportedResult(read.data);
  const recorded = await run.event(seq);
  const intent = recorded?.envelope.event;
  if (!output || !recorded || intent?.kind !== 'ToolCallRequested' || intent.payload.effect === 'read') return;
  const completion = await completionOf(run, seq);
  const byPerson = completion?.kind === 'ToolCallCompleted' && completion.payload.settled_by === 'operator';
  if (completion && !byPerson && sameJson(resultOf(completion), output)) return;

  const { lease, sending, openPolicy } = run.record;
  const place = { runId: run.id, seq };
  const late = completion !== undefined || isTerminal(run.fold.status);
  const holdsLease = lease !== undefined && lease.token === driver.token;
  const failed = failureOf(output) !== undefined;
  const unknown = failed && !isDeclined(output, drydock, await tools.ofIntent(intent.payload.tool, recorded.note));
  if (!late && holdsLease) {
    // The go-ahead has been used. If the SDK's write has returned, running it again could only repeat it.
    run.update({
      sending: sending && { ...sending, attempt: undefined },
      openPolicy: openPolicy ?? (lease.sdk && !failed ? 'park' : undefined),
    });
  }
  const disputes = completion ? (byPerson || !holdsLease) && disagrees(output, unknown, completion) : late && !unknown;
  const write = disputes ? await readWrite(database, place) : undefined;
  if (write?.outcome === 'declined') run.saveWrite({ ...place, disputed: true });

  const whileOpen: ReportKind = failed ? 'error' : openPolicy === 'untrusted' ? 'claimed' : 'refused';
  const report = {
    digest: fingerprint(output.text),
    output: output.text,
    refusal: refusal.code,
    sender: driver.actor.name,
  };
  run.also(async (tx) => {
    if ((await tx.$count(reports, isAt(reports, place))) >= REPORTS_PER_WRITE) return;
    const added = await tx
      .insert(reports)
      .values({ ...place, ...report, at: run.now, kind: late ? 'late' : whileOpen })
      .onConflictDoNothing()
      .returning({ at: reports.at });
    if (disputes && added.length > 0) await raiseReview(tx, place, 'disagreement', run.now);
  });
}
