/**
 * The audit log's one writer. An action and its row commit together or not at all, positions have no gaps, and each
 * hash is the SHA-256 of the previous hash, a line feed and the entry.
 */
import { createHash } from 'node:crypto';
import { desc, sql } from 'drizzle-orm';
import type { Actor } from '@/lib/domain/roles';
import { canonicalJson } from '@/lib/json/canonical';
import { toJson } from '@/lib/json/print';
import type { Transaction } from '@/lib/server/db/database';
import { ADVISORY_LOCKS } from '@/lib/server/db/locks';
import { actions } from '@/lib/server/db/schema/actions';

export interface Action {
  /** A noun and a verb, such as `run.resolve` or `token.revoke`. */
  action: string;
  runId?: string;
  seq?: number;
  /** Ordinary data. Any `Json` in it keeps its exact numbers. */
  detail: Record<string, unknown>;
}

const BEFORE_FIRST = { position: 0, hash: '0'.repeat(64) };

/** Call it last: it holds the chain's lock until the commit. Returns the row's position and time. */
export async function recordAction(
  tx: Transaction,
  actor: Actor,
  { action, runId, seq, detail }: Action,
): Promise<{ position: number; at: number }> {
  await tx.execute(sql`select pg_advisory_xact_lock(${ADVISORY_LOCKS.actions})`);
  const [head = BEFORE_FIRST] = await tx
    .select({ position: actions.position, hash: actions.hash })
    .from(actions)
    .orderBy(desc(actions.position))
    .limit(1);
  const position = head.position + 1;
  const at = Date.now();
  const entry = canonicalJson(
    toJson({ position, at: new Date(at).toISOString(), actor, action, run_id: runId, seq, detail }),
  );
  const hash = createHash('sha256').update(`${head.hash}\n${entry}`).digest('hex');
  await tx.insert(actions).values({ position, entry, hash, at, action, actorId: actor.id, runId, seq });
  return { position, at };
}
