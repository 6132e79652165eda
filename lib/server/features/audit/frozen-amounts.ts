/**
 * A frozen population keeps its own copy of each amount, so that no later declaration, mask or erasure changes its
 * figures. The copy is used only if it has the hash that the action log holds for it.
 */
import { randomBytes } from 'node:crypto';
import { eq } from 'drizzle-orm';
import type { Period } from '@/lib/api/audit/audit-answers';
import type { Money } from '@/lib/domain/tools/money';
import { sha256 } from '@/lib/json/hash';
import { actionPages, type Entry, readEntry } from '@/lib/server/ledger/actions/read-actions';
import { actions } from '@/lib/server/ledger/actions/tables';
import type { Db, Transaction } from '@/lib/server/platform/db/database';
import { frozenAmounts } from './tables';

/** By the write's place. A write that moves no money is left out, and one whose run was erased first is `erased`. */
export type Amounts = Record<string, Money | 'erased'>;

/** The detail of `audit.freeze`. Release 0.1.0 recorded only the period. */
export interface Freeze extends Period {
  /** The population is what the action log held before this position. */
  before?: number;
  amounts_sha256?: string;
}

/** The action that gives the hash of the amounts of a population that was frozen without them. */
export const AMOUNTS_KEPT = 'audit.keep_amounts';

export function packAmounts(amounts: Amounts): { text: string; amounts_sha256: string } {
  const text = JSON.stringify({ salt: randomBytes(16).toString('base64url'), amounts });
  return { text, amounts_sha256: sha256(text) };
}

export async function* freezes(db: Db): AsyncGenerator<Entry<Freeze>> {
  for await (const rows of actionPages(db, eq(actions.action, 'audit.freeze')))
    yield* rows.flatMap((row) => readEntry<Freeze>(row) ?? []);
}

export async function amountsHash(
  db: Db | Transaction,
  { position, detail }: Entry<Freeze>,
): Promise<string | undefined> {
  if (detail.amounts_sha256) return detail.amounts_sha256;
  const rows = await db.select().from(actions).where(eq(actions.action, AMOUNTS_KEPT)).orderBy(actions.position);
  const kept = rows.map((row) => readEntry<{ population: number; amounts_sha256: string }>(row)?.detail);
  return kept.find((one) => one?.population === position)?.amounts_sha256;
}

/** Undefined if they have been changed or removed. */
export async function readAmounts(db: Db, freeze: Entry<Freeze>): Promise<Amounts | undefined> {
  const [row] = await db.select().from(frozenAmounts).where(eq(frozenAmounts.population, freeze.position));
  return row && sha256(row.amounts) === (await amountsHash(db, freeze)) ? JSON.parse(row.amounts).amounts : undefined;
}
