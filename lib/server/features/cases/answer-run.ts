/** A person answers a suspended run, or extends a budget that ran out. Either appends one `Resumed`. */
import type { AnswerBody } from '@/lib/api/cases/case-requests';
import { resumeSchema, type Wait } from '@/lib/domain/cases/resume-input';
import { isPastDeadline } from '@/lib/domain/driving/waking';
import { badRequest, Refusal } from '@/lib/domain/refusal';
import { compileSchema, type SchemaCheck } from '@/lib/json/schema';
import type { Json } from '@/lib/json/value';
import { requireIntact } from '@/lib/server/ledger/integrity/intact';
import { readValue } from '@/lib/server/platform/http/body';
import type { CaseCommand } from './decision';
import { alreadyDecided, leaveReceipt, routeOf } from './decision';
import { requireSeen } from './require-seen';

/** The schema comes from an agent, which could have sent anything. */
function checkerFor(wait: Wait): SchemaCheck {
  try {
    return compileSchema(resumeSchema(wait), { fromAgent: true });
  } catch (error) {
    throw new Refusal(
      'wrong_state',
      `The run’s input_schema cannot be used, so no answer can be checked: ${(error as Error).message}`,
    );
  }
}

export function checkAnswer(wait: Wait, input: Json): void {
  const problems = checkerFor(wait)(input);
  if (problems.length > 0) throw badRequest('The answer is not one that the run accepts', problems);
}

export const answerRun: CaseCommand<AnswerBody> = (services, actor, { runId, seq }, body) => {
  const { requestId, evidence } = body;
  const input = readValue('input', body.input);
  return services.ledger.transact(runId, async (run) => {
    if (await alreadyDecided(services, run, seq, requestId)) return;
    await requireSeen(services, run, { actor, seq, expectedHead: body.expectedHead, seen: body.seen });
    const wait = run.fold.statusSeq === seq ? (await run.event(seq))?.envelope.event : undefined;
    if (wait?.kind !== 'Suspended' && wait?.kind !== 'BudgetExceeded') {
      throw new Refusal('stale', `The run is not waiting at step ${seq}, so nothing was recorded.`);
    }
    if (isPastDeadline(run.record, run.now))
      throw new Refusal('stale', 'The time for an answer has passed, so nothing was recorded.');
    checkAnswer(wait, input);
    await requireIntact(services.database, runId);
    run.append({ kind: 'Resumed', payload: { input, caller: actor.name } }, { by: 'operator' });
    const verdict = wait.kind === 'Suspended' ? 'answered' : 'extended';
    leaveReceipt(run, 'run.answer', {
      seq,
      requestId,
      verdict,
      route: routeOf(actor),
      actor,
      evidence,
      tookOver: false,
    });
    run.announce({ kind: 'resolved', seq });
  });
};
