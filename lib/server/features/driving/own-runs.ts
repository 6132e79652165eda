/** A token drives the runs of one project. To it, any other project's run is one that does not exist. */
import { DEFAULT_PROJECT, homeOf } from '@/lib/domain/access/projects';
import type { Actor } from '@/lib/domain/access/roles';
import { projectRunId } from '@/lib/domain/driving/run-id';
import { Refusal } from '@/lib/domain/refusal';
import { CachedRun } from '@/lib/server/ledger/cached-run';
import { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { projectOfRun } from '@/lib/server/ledger/projects';
import { absentRun } from '@/lib/server/ledger/run-row';

const isForeign = (run: Draft, actor: Actor): boolean => run.before.version > 0 && run.project !== homeOf(actor);

/** Every command of a driver but its open. On another project's run, it gets a blank draft that is never committed. */
export function drive<Result>(
  { ledger, database }: Kernel,
  { actor, runId }: { actor: Actor; runId: string },
  command: (run: Draft) => Result | Promise<Result>,
): Promise<Result> {
  return ledger.transact(runId, (run) =>
    command(isForeign(run, actor) ? new Draft(new CachedRun(database, absentRun(runId)), run.now) : run),
  );
}

/** The id cannot be made another run, so this is the one answer that shows it to be taken. */
export class TakenId extends Refusal {
  constructor(id: string) {
    super('run_exists', `The run id ${id} belongs to another project. Use another thread id, or Drydock’s SDK.`);
  }
}

export function requireOwn(run: Draft, actor: Actor): Draft {
  if (isForeign(run, actor)) throw new TakenId(run.id);
  return run;
}

/** Puts a new run in the project of whoever opens it. `named` says that `openNamed` chose its id. */
export async function claimRun({ database }: Kernel, run: Draft, actor: Actor, named?: boolean): Promise<void> {
  requireOwn(run, actor);
  if (run.before.version > 0) return;
  run.project = homeOf(actor);
  if (named || run.project === DEFAULT_PROJECT) return;
  // A second run of one thread would know nothing of what the first has paid.
  const twin = projectRunId(run.project, run.id);
  if ((await projectOfRun(database, twin)) === run.project)
    throw new Refusal('run_exists', `Drydock’s SDK began this thread as run ${twin}. Continue it with the SDK.`);
}

/**
 * Opens a project's own run of a name. `default` uses the plain id, unless another project has it. Any other project uses
 * an id of its own, unless it already has the run under the plain one, from a stock client or an import.
 */
export async function openNamed<Opened>(
  { database }: Kernel,
  { actor, runId: plain }: { actor: Actor; runId: string },
  open: (runId: string) => Promise<Opened>,
): Promise<Opened> {
  const project = homeOf(actor);
  const own = (): string => projectRunId(project, plain);
  if (project === DEFAULT_PROJECT)
    return open(plain).catch((error) => (error instanceof TakenId ? open(own()) : Promise.reject(error)));
  const isOurs = async (id: string): Promise<boolean> => (await projectOfRun(database, id)) === project;
  const [hasOwn, hasPlain] = await Promise.all([isOurs(own()), isOurs(plain)]);
  return open(hasPlain && !hasOwn ? plain : own());
}
