/**
 * The backup format: gzipped JSON Lines. A header, the audit folder's files, each table's name followed by pages of its
 * rows, and last the SHA-256 of every line before. A row is an array of its columns as Postgres prints them, so no
 * parser on the way can change a value. A reader that gets to the end without an error has read a whole backup.
 */
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createGunzip, createGzip } from 'node:zlib';
import { z } from 'zod';
import { unlessThrown } from '@/lib/domain/unless-thrown';
import { splitLines } from '@/lib/json/lines';

export const BACKUP_FORMAT = 'drydock.backup.v1';
export const KEY_FILE = 'signing-key.pem';

const header = z.object({
  format: z.literal(BACKUP_FORMAT),
  release: z.string(),
  taken_at: z.iso.datetime(),
  /** The major version of the Postgres that held the store. */
  postgres: z.number(),
  /** The time stamp of each migration that the store had been through. */
  migrations: z.array(z.number()),
  public_key: z.string().optional(),
  /** How many alert endpoints the store had that the backup does not hold. */
  endpoints_left_out: z.number().optional(),
});
export type BackupHeader = z.infer<typeof header>;

const entry = z.union([
  header,
  /** A file comes in pieces, each byte as one character. Its name can reach nothing outside the audit folder. */
  z.object({ file: z.string().regex(/^(signing-key\.pem|checkpoints\/\w[\w.-]*)$/), bytes: z.string() }),
  z.object({ table: z.string(), columns: z.array(z.string()) }),
  z.object({ rows: z.record(z.string(), z.number()) }),
  z.object({ sha256: z.string() }),
]);
/** `page` is a JSON array of rows of the table that was last named. */
export type BackupEntry = z.infer<typeof entry> | { page: string };

/** A page may end in a row of the largest size, escaped. */
const LONGEST_LINE = 256 * 1024 * 1024;

export function packBackup(entries: AsyncIterable<BackupEntry>): Readable {
  async function* lines(): AsyncGenerator<Buffer> {
    const digest = createHash('sha256');
    for await (const item of entries) {
      const line = Buffer.from(`${'page' in item ? item.page : JSON.stringify(item)}\n`);
      digest.update(line);
      yield line;
    }
    yield Buffer.from(`${JSON.stringify({ sha256: digest.digest('hex') })}\n`);
  }
  // The quickest level, since agents share the machine. A failure reaches the reader through the last stream.
  return pipeline(
    Readable.from(lines(), { objectMode: false }),
    createGzip({ level: 1, chunkSize: 1 << 18 }),
    () => {},
  );
}

const damaged = (why: string): Error => new Error(`the backup is damaged or cut short: ${why}`);
const notABackup = (path: string): Error => new Error(`${path} is not a backup that this release of Drydock can read`);

async function* linesOf(path: string): AsyncGenerator<string[]> {
  try {
    const text = pipeline(createReadStream(path), createGunzip({ chunkSize: 1 << 18 }), () => {}).setEncoding('utf8');
    const rest = yield* splitLines(text, (length) => {
      if (length > LONGEST_LINE) throw new Error('a line is too long');
    });
    if (rest) throw new Error('its last line does not end');
  } catch (error) {
    const { syscall, code, message } = error as NodeJS.ErrnoException;
    if (syscall) throw new Error(`cannot read ${path}: ${code}`);
    throw message === 'incorrect header check' ? notABackup(path) : damaged(message);
  }
}

function parseEntry(line: string): BackupEntry | undefined {
  if (line.startsWith('[')) return { page: line };
  return unlessThrown(() => entry.parse(JSON.parse(line)));
}

export async function* readBackup(path: string): AsyncGenerator<BackupEntry> {
  const digest = createHash('sha256');
  let [begun, ended] = [false, false];
  for await (const lines of linesOf(path)) {
    for (const line of lines) {
      const item = parseEntry(line);
      if (!begun && !(item && 'format' in item)) throw notABackup(path);
      if (!item || ended) throw damaged('it has a line that does not belong');
      begun = true;
      if ('sha256' in item) {
        if (item.sha256 !== digest.digest('hex')) throw damaged('its checksum does not match');
        ended = true;
      } else digest.update(line).update('\n');
      yield item;
    }
  }
  if (!ended) throw damaged('it ends before its checksum');
}

export interface BackupSummary {
  header: BackupHeader;
  /** By table. */
  rows: Record<string, number>;
  hasKey: boolean;
  hasCheckpoints: boolean;
  sha256: string;
}

/** Reads all of it, and throws unless it is whole. */
export async function checkBackup(path: string): Promise<BackupSummary> {
  const summary = { rows: {}, hasKey: false, hasCheckpoints: false } as BackupSummary;
  for await (const item of readBackup(path)) {
    if ('format' in item) summary.header = item;
    else if ('file' in item) summary[item.file === KEY_FILE ? 'hasKey' : 'hasCheckpoints'] = true;
    else if ('rows' in item || 'sha256' in item) Object.assign(summary, item);
  }
  return summary;
}
