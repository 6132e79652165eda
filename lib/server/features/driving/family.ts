/** What a write needs to know of the workflow that its run belongs to. */

import { isTerminal } from '@/lib/domain/log/fold';
import { Refusal } from '@/lib/domain/refusal';
import { type Kinship, kinshipOf } from '@/lib/domain/writes/write';
import { itemsOf, type Json, member, plainText } from '@/lib/json/value';
import type { Draft } from '@/lib/server/ledger/draft';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { projectOfRun } from '@/lib/server/ledger/projects';
import { readEvent } from '@/lib/server/ledger/read-log';
import { readRun } from '@/lib/server/ledger/run-row';
import { storeCache } from '@/lib/server/platform/cache';
import type { Database } from '@/lib/server/platform/db/database';

export interface Kin extends Kinship {
  /** If the family is a fork: the writes that its maker agreed to repeat, by `placeKey`, and their tools. */
  fork?: { repeats: ReadonlySet<string>; repeatedTools: ReadonlySet<string> };
}

type Origin = Pick<Kin, 'lineage' | 'fork'>;

/** By the id of a family's root. All of it is in the root's first event, which never changes. */
const origins = storeCache<Origin>(4_000_000, ({ fork }) => 200 + 100 * (fork?.repeats.size ?? 0));

const setOf = (list: Json | undefined): Set<string> => new Set(itemsOf(list).map(plainText));

async function readOrigin(database: Database, root: string): Promise<Origin> {
  const run = await readRun(database, root);
  const { lineage } = kinshipOf(run);
  if (!run.head?.forkedFrom) return { lineage };
  const started = await readEvent(database, { runId: root, seq: 0 });
  const from = member(started?.envelope.event.payload.drydock, 'forked_from');
  return {
    lineage,
    fork: { repeats: setOf(member(from, 'repeats')), repeatedTools: setOf(member(from, 'repeated_tools')) },
  };
}

export async function lineageOf({ database }: Kernel, run: Draft): Promise<Kin> {
  const kinship = kinshipOf(run);
  if (!run.head?.parent && !run.head?.forkedFrom) return kinship;
  const origin = origins(database).get(kinship.family) ?? (await readOrigin(database, kinship.family));
  origins(database).set(kinship.family, origin);
  return { ...kinship, ...origin };
}

/** A family is in one project, so that whoever sees one of its runs may see them all. */
export async function requireOwnParent({ database }: Kernel, { head, project }: Draft): Promise<void> {
  for (const id of head?.parent ? new Set([head.parent.run, head.parent.root]) : []) {
    if ((await projectOfRun(database, id)) !== project)
      throw new Refusal('bad_request', `There is no run ${id} for this one to be a branch of.`);
  }
}

/** A branch gets no go-ahead once the run that started it, or the whole workflow, has ended. */
export async function requireLiveFamily({ database }: Kernel, { head }: Draft): Promise<void> {
  for (const id of head?.parent ? new Set([head.parent.run, head.parent.root]) : []) {
    const { status } = (await readRun(database, id)).record.summary.fold;
    if (isTerminal(status))
      throw new Refusal('wrong_state', `Run ${id} is ${status}, so its branches may begin no more writes.`);
  }
}
