/** Drydock's SDK replays from the log that it opened, and says so once. The effect is that of asking for each step. */
import { type Attempt, arriveAt, passEvent, revisit } from '@/lib/domain/driving/attempts';
import { Refusal } from '@/lib/domain/refusal';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { deliver } from './call-result';

export async function reportReplay(services: Kernel, run: Draft, opened: Attempt, before: number): Promise<void> {
  if (before > Math.max(opened.from, 1))
    throw new Refusal('divergence', `The log held ${opened.from} events when this attempt opened it.`);
  const calls = await run.calls();
  const thread = run.record.summary.thread === true;
  for (let attempt = opened; attempt.expect < before; attempt = run.record.attempt as Attempt) {
    const seq = attempt.expect;
    if (calls.at(seq)?.outcome) deliver(services, run, calls, revisit(arriveAt(attempt, seq, thread), seq, true), seq);
    else run.update({ attempt: passEvent(attempt, seq) });
  }
  run.mustCommit();
}
