/**
 * The audit log's one writer. An action and its row commit together or not at all, positions have no gaps, and each
 * hash is the SHA-256 of the previous hash, a line feed and the entry. What a person wrote is kept beside the
 * entry, which holds its salted hash: so it can be erased, and cannot be changed.
 */

import { randomBytes } from 'node:crypto';
import { desc, sql } from 'drizzle-orm';
import type { Actor } from '@/lib/domain/access/roles';
import { canonicalJson } from '@/lib/json/canonical';
import { sha256 } from '@/lib/json/hash';
import { toJson } from '@/lib/json/print';
import { actionHash, CHAIN_START } from '@/lib/server/ledger/chain';
import { storeTime } from '@/lib/server/platform/clock';
import type { Db, Transaction } from '@/lib/server/platform/db/database';
import { ADVISORY_LOCKS } from '@/lib/server/platform/db/locks';
import { actions } from './tables';

export interface Action {
  /** A noun and a verb, such as `run.resolve` or `token.revoke`. */
  action: string;
  runId?: string;
  seq?: number;
  /** Ordinary data. Any `Json` in it keeps its exact numbers. */
  detail: Record<string, unknown>;
}

/** The keys of an action that hold free text. */
const WORDS = ['evidence', 'filter', 'override_reason', 'reason', 'text'];

const BEFORE_FIRST = { position: 0, hash: CHAIN_START };

/** Call it last: it holds the chain's lock until the commit. Returns the row's position and time. */
export async function recordAction(
  tx: Transaction,
  actor: Actor,
  { action, runId, seq, detail: given }: Action,
): Promise<{ position: number; at: number }> {
  const written = WORDS.filter((key) => given[key] !== undefined);
  const detail = Object.fromEntries(Object.entries(given).filter(([key]) => !written.includes(key)));
  const salted = {
    salt: randomBytes(16).toString('base64url'),
    ...Object.fromEntries(written.map((key) => [key, given[key]])),
  };
  const words = written.length > 0 ? JSON.stringify(salted) : undefined;

  await tx.execute(sql`select pg_advisory_xact_lock(${ADVISORY_LOCKS.actions})`);
  const [head = BEFORE_FIRST] = await tx
    .select({ position: actions.position, hash: actions.hash })
    .from(actions)
    .orderBy(desc(actions.position))
    .limit(1);
  const position = head.position + 1;
  const at = storeTime();
  const entry = canonicalJson(
    toJson({
      position,
      at: new Date(at).toISOString(),
      actor,
      action,
      run_id: runId,
      seq,
      detail,
      words_sha256: words && sha256(words),
    }),
  );
  const hash = actionHash(head.hash, entry);
  await tx.insert(actions).values({ position, entry, hash, words, at, action, actorId: actor.id, runId, seq });
  return { position, at };
}

/** For an action that changes nothing else, such as an export. */
export function logAction(db: Db, actor: Actor, action: Action): ReturnType<typeof recordAction> {
  return db.transaction((tx) => recordAction(tx, actor, action));
}
