/**
 * Several steps of one run, in as few commits as they allow. Each is judged as if it had come alone. A step that is refused, or
 * must see the steps before it in the database, is taken out of their commit and begins the next.
 */
import type { StepLine } from '@/lib/api/driving/steps';
import type { Actor } from '@/lib/domain/access/roles';
import { isRefusal } from '@/lib/domain/refusal';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { DRIVE_STEPS } from './drive-steps';
import { mayRunAhead } from './lease';
import { drive } from './own-runs';
import { takePagedLease } from './sdk-lease';

/** A step appended and was then refused, which spoils the steps that shared its draft. */
class Spoiled extends Error {}

/** The answers to as many of the first steps as go in one commit. */
async function commitSome(services: Kernel, actor: Actor, run: Draft, steps: readonly StepLine[]): Promise<object[]> {
  // The index of calls is read from the database, so it must be there before anything is appended.
  if (steps.length > 1 && run.record.lease?.token === steps[0]?.token) await run.calls();
  const answers: object[] = [];
  for (const { name, token, body } of steps) {
    if (name === 'lease') break;
    const undo = run.savepoint();
    try {
      const answer = await DRIVE_STEPS[name](services, run, { actor, runId: run.id, token }, body);
      const isIntent = name.endsWith('intent') && !isRefusal(answer);
      answers.push(isIntent && (await mayRunAhead(run)) ? { ...answer, ahead: true } : answer);
    } catch (error) {
      if (answers.length === 0) throw error;
      if (!undo()) throw new Spoiled();
      break;
    }
  }
  return answers;
}

async function takeRunSteps(services: Kernel, actor: Actor, steps: readonly StepLine[]): Promise<object[]> {
  const answers: object[] = [];
  for (let most = steps.length, next = steps[0]; next; next = steps[answers.length]) {
    const driver = { actor, runId: next.run, token: next.token };
    const some = steps.slice(answers.length, answers.length + most);
    try {
      if (next.name === 'lease') answers.push(await takePagedLease(services, driver, next.body));
      else answers.push(...(await drive(services, driver, (run) => commitSome(services, actor, run, some))));
    } catch (error) {
      if (error instanceof Spoiled) most = 1;
      else if (isRefusal(error)) answers.push(error);
      else throw error;
    }
  }
  return answers;
}

/** An answer or a refusal for each step. Different runs' steps are taken side by side, and so share commits. */
export async function takeSteps(services: Kernel, actor: Actor, steps: readonly StepLine[]): Promise<object[]> {
  const byRun = new Map<string, StepLine[]>();
  for (const step of steps) byRun.get(step.run)?.push(step) ?? byRun.set(step.run, [step]);
  const taking = Array.from(
    byRun,
    async ([run, own]) => [run, (await takeRunSteps(services, actor, own)).values()] as const,
  );
  const answers = new Map(await Promise.all(taking));
  return steps.map(({ run }) => answers.get(run)?.next().value as object);
}
