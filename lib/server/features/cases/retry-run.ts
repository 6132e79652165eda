/** A person gives a run that was set aside back to the workers. If it kills them again, it is set aside again. */
import { DEATHS } from '@/lib/domain/driving/run-state';
import { Refusal } from '@/lib/domain/refusal';
import { recordAction } from '@/lib/server/ledger/actions/record-action';
import { type CaseCommand, requireRun } from './decision';

export const retryRun: CaseCommand<object> = ({ ledger }, actor, place) =>
  ledger.transact(place.runId, (run) => {
    requireRun(run);
    const { attempt } = run.record;
    if (run.cause !== 'set_aside' || !attempt?.end)
      throw new Refusal('stale', 'The run is not set aside, so nothing was changed.');
    // It is still a suspect, so a worker runs it alone.
    const end = { ...attempt.end, deaths: DEATHS.alone };
    run.update({ attempt: { ...attempt, triesWithoutProgress: undefined, end } });
    run.also((tx) => recordAction(tx, actor, { action: 'run.retry', runId: run.id, seq: run.length - 1, detail: {} }));
  });
