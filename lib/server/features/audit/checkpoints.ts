/**
 * Signing a checkpoint. A run that no longer extends the head in the previous checkpoint keeps that earlier head in
 * the new one, and so does the action log: signing again never makes a rewritten history look sound.
 */

import { createHash, randomBytes } from 'node:crypto';
import { mkdir, open, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sql } from 'drizzle-orm';
import type { CheckpointView } from '@/lib/api/audit/audit-answers';
import { Refusal } from '@/lib/domain/refusal';
import { enqueue } from '@/lib/server/features/alerts/outbox';
import { CHAIN_START } from '@/lib/server/ledger/chain';
import {
  CHECKPOINT_FORMAT,
  type Checkpoint,
  type CheckpointFacts,
  checkpointDir,
  type Head,
  HeadCursor,
  headLine,
  headsPathOf,
  listCheckpoints,
  openCheckpoint,
  PAST_ALL_RUNS,
  readFacts,
} from '@/lib/server/ledger/integrity/checkpoint-files';
import { publicKeyPem, signStatement } from '@/lib/server/ledger/integrity/signing';
import { headPages } from '@/lib/server/ledger/integrity/stored-logs';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { storeTime } from '@/lib/server/platform/clock';
import type { Database } from '@/lib/server/platform/db/database';

async function previousCheckpoint(auditDir: string): Promise<Checkpoint | undefined> {
  const path = listCheckpoints(auditDir).at(-1);
  const previous = path && (await openCheckpoint(path, publicKeyPem(auditDir)));
  if (typeof previous !== 'string') return previous;
  throw new Refusal('wrong_state', `No checkpoint can follow the last one: ${previous}.`);
}

/** `current`, except where it does not extend `earlier`. */
async function carriedForward(database: Database, current: Head[], earlier: Head[]): Promise<Head[]> {
  const heads = new Map(current.map((head) => [head.id, head]));
  const moved = earlier.filter(
    ({ id, length, head }) => heads.get(id)?.head !== head || heads.get(id)?.length !== length,
  );
  const grown = moved.filter(({ id, length }) => (heads.get(id)?.length ?? 0) > length);
  const sound = await database.query<[string]>(
    `select id from unnest($1::uuid[], $2::int[], $3::text[]) as earlier (id, length, signed)
     where signed = (select hash from events where run_id = id and seq = length - 1)`,
    [grown.map(({ id }) => id), grown.map(({ length }) => length), grown.map(({ head }) => head)],
  );
  const extended = new Set(sound.flat());
  for (const head of moved) if (!extended.has(head.id)) heads.set(head.id, head);
  return [...heads.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}

async function* signedHeads(database: Database, previous: Checkpoint | undefined): AsyncGenerator<Head[]> {
  const cursor = previous && new HeadCursor(previous);
  async function earlier(through: string): Promise<Head[]> {
    const heads: Head[] = [];
    for (let head = await cursor?.take(through); head; head = await cursor?.take(through)) heads.push(head);
    return heads;
  }
  for await (const page of headPages(database))
    yield carriedForward(database, page, await earlier(page.at(-1)?.id ?? ''));
  yield earlier(PAST_ALL_RUNS);
}

async function actionsHead(
  { query }: Database,
  earlier: CheckpointFacts['actions'] | undefined,
): Promise<CheckpointFacts['actions']> {
  if (earlier?.length) {
    const kept = await query('select from actions where position = $1 and hash = $2', [earlier.length, earlier.head]);
    if (kept.length === 0) return earlier;
  }
  const [[length, head] = [0, CHAIN_START]] = await query<[number, string]>(
    'select position, hash from actions order by 1 desc limit 1',
  );
  return { length, head };
}

export const viewOfCheckpoint = ({ signed_at, runs, actions }: CheckpointFacts): CheckpointView => ({
  at: Date.parse(signed_at),
  runs,
  actions: actions.length,
});

export async function signCheckpoint({ config: { auditDir }, database }: Kernel): Promise<CheckpointFacts> {
  const previous = await previousCheckpoint(auditDir);
  const at = storeTime();
  const signed_at = new Date(at).toISOString();
  await mkdir(checkpointDir(auditDir), { recursive: true, mode: 0o700 });
  const path = join(
    checkpointDir(auditDir),
    `${signed_at.replace(/[-:]/g, '')}-${randomBytes(2).toString('hex')}.json`,
  );

  const digest = createHash('sha256');
  let runs = 0;
  const file = await open(headsPathOf(path), 'wx');
  try {
    for await (const heads of signedHeads(database, previous)) {
      const text = heads.map(headLine).join('');
      digest.update(text);
      runs += heads.length;
      await file.appendFile(text);
    }
    await file.sync();
  } finally {
    await file.close();
  }

  const actions = await actionsHead(database, previous?.facts.actions);
  const facts: CheckpointFacts = {
    format: CHECKPOINT_FORMAT,
    signed_at,
    runs,
    heads_sha256: digest.digest('hex'),
    actions,
  };
  const data = JSON.stringify(signStatement(auditDir, facts));
  await writeFile(`${path}.draft`, `${data}\n`, { flush: true });
  await rename(`${path}.draft`, path);
  await enqueue(database.db, { kind: 'checkpoint', at, data }, sql`format = 'webhook'`);
  return facts;
}

export function scheduleCheckpoints(services: Kernel): void {
  const { auditDir, checkpointEveryMs } = services.config;
  if (checkpointEveryMs === 0) return;
  services.jobs.every('sign checkpoints', Math.min(checkpointEveryMs, 60_000), async () => {
    const path = listCheckpoints(auditDir).at(-1);
    const last = path && readFacts(path, publicKeyPem(auditDir))?.signed_at;
    if (!last || storeTime() - Date.parse(last) >= checkpointEveryMs) await signCheckpoint(services);
  });
}
