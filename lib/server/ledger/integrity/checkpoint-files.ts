/**
 * A checkpoint is two files: `NAME.heads`, a line for each run in id order, and `NAME.json`, a signed statement that
 * holds that file's hash and the action log's head. The statement is written last, so a half-made one does not count.
 */
import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { readLines } from '@/lib/server/platform/lines';
import type { RunLine } from './bundle-format';
import { openStatement, type Signed } from './signing';

export const CHECKPOINT_FORMAT = 'drydock.checkpoint.v1';

export interface CheckpointFacts {
  format: typeof CHECKPOINT_FORMAT;
  signed_at: string;
  runs: number;
  heads_sha256: string;
  actions: { length: number; head: string };
}

export interface Checkpoint {
  facts: CheckpointFacts;
  headsPath: string;
}

export type Head = Omit<RunLine, 'type' | 'erased'>;

export const headLine = ({ id, length, head }: Head): string => `${id} ${length} ${head}\n`;
export const headsPathOf = (path: string): string => path.replace(/(\.json)?$/, '.heads');
export const checkpointDir = (auditDir: string): string => join(auditDir, 'checkpoints');

/** The statements' paths, oldest first. */
export function listCheckpoints(auditDir: string): string[] {
  const dir = checkpointDir(auditDir);
  const names = existsSync(dir) ? readdirSync(dir).filter((name) => name.endsWith('.json')) : [];
  return names.sort().map((name) => join(dir, name));
}

const COMPARED = 8;

/** The oldest, the newest and some evenly between. Each checkpoint vouches for those before it, so more add little. */
export function comparedCheckpoints(auditDir: string): string[] {
  const all = listCheckpoints(auditDir);
  const wanted = Array.from({ length: COMPARED }, (_, nth) => Math.round((nth * (all.length - 1)) / (COMPARED - 1)));
  return all.filter((_, at) => wanted.includes(at));
}

export function readSigned(path: string): Signed {
  const text = new TextDecoder().decode(readFileSync(path));
  const { statement = '', signature = '' } = unlessThrown(() => JSON.parse(text)) ?? {};
  return { statement: String(statement), signature: String(signature) };
}

export const readFacts = (path: string, pem: string): CheckpointFacts | undefined =>
  openStatement<CheckpointFacts>(pem, readSigned(path), CHECKPOINT_FORMAT);

/** The checkpoint, or what is wrong with it. */
export async function openCheckpoint(path: string, pem: string): Promise<Checkpoint | string> {
  const facts = readFacts(path, pem);
  if (!facts) return `checkpoint ${basename(path)} was not signed by this key`;
  const headsPath = headsPathOf(path);
  const digest = createHash('sha256');
  if (existsSync(headsPath)) for await (const bytes of createReadStream(headsPath)) digest.update(bytes);
  if (digest.digest('hex') !== facts.heads_sha256)
    return `the run heads of the checkpoint of ${facts.signed_at} are missing or changed`;
  return { facts, headsPath };
}

/** Reads a heads file in step with a walk over runs in id order. */
export class HeadCursor {
  private readonly pages: AsyncGenerator<string[]>;
  private lines: string[] = [];
  private at = 0;

  constructor(readonly checkpoint: Checkpoint) {
    this.pages = readLines(checkpoint.headsPath);
  }

  /** The next head, unless its id is after `through`. */
  async take(through: string): Promise<Head | undefined> {
    if (this.at === this.lines.length) [this.lines, this.at] = [(await this.pages.next()).value ?? [], 0];
    const [id, length, head = ''] = this.lines[this.at]?.split(' ') ?? [];
    if (id === undefined || id > through) return undefined;
    this.at++;
    return { id, length: Number(length), head };
  }
}

/** Sorts after every run id. */
export const PAST_ALL_RUNS = 'g';
