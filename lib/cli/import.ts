/** `import`: uploads a file, with its write-ahead log if it has one. The source is only ever read. */
import { createReadStream, existsSync, realpathSync, statSync } from 'node:fs';
import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { auditPaths } from '@/lib/api/addresses';
import type { ImportReport } from '@/lib/api/audit/audit-answers';
import { findingWords, importWords } from '@/lib/api/audit/audit-words';
import type { Remote } from '@/lib/sdk/http';
import { Mistyped } from './arguments';
import { asLines, withProgressLine } from './progress';
import { remoteFromEnvironment, send } from './remote';
import { writeResult } from './terminal';

function requireFile(path: string): void {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new Mistyped(`${path} is not a file`);
}

const TRIES = 3;

/** A store that is in use is copied first. Its log may grow meanwhile, but a change to the file itself spoils the copy. */
async function snapshot(path: string, dir: string): Promise<[file: string, wal?: string]> {
  const [file, wal] = [join(dir, 'file'), join(dir, 'wal')];
  for (let tries = 0; tries < TRIES; tries++) {
    if (!existsSync(`${path}-wal`)) return [path];
    const before = statSync(path).mtimeMs;
    await copyFile(path, file);
    await copyFile(`${path}-wal`, wal);
    if (statSync(path).mtimeMs === before) return [file, wal];
  }
  throw new Error(`${path} keeps changing while it is read. Stop its server, or import a copy`);
}

export async function upload(
  remote: Remote,
  path: string,
  { anchor, project }: { anchor?: string; project?: string } = {},
): Promise<ImportReport> {
  for (const given of anchor === undefined ? [path] : [path, anchor]) requireFile(given);
  const dir = await mkdtemp(join(tmpdir(), 'drydock-upload-'));
  try {
    const [file, wal] = await snapshot(realpathSync(path), dir);
    const sizeOf = (part: string | undefined): number | undefined =>
      part === undefined ? undefined : statSync(part).size;
    const address = auditPaths.import({
      name: basename(path),
      file: sizeOf(file),
      wal: sizeOf(wal),
      anchor: sizeOf(anchor),
      project,
    });
    async function* body(): AsyncGenerator<Buffer> {
      for (const part of [file, wal, anchor]) if (part !== undefined) yield* createReadStream(part);
    }
    return await withProgressLine(
      'Events read:',
      await send(remote, address, body(), { 'content-type': 'application/octet-stream' }),
    );
  } finally {
    await rm(dir, { recursive: true });
  }
}

export function reportLines(report: ImportReport): string {
  return asLines([...importWords(report), ...report.failed.map((finding) => `Not imported: ${findingWords(finding)}`)]);
}

export async function importFile(
  path: string,
  { json, ...flags }: { anchor?: string; project?: string; json?: boolean },
): Promise<void> {
  const report = await upload(remoteFromEnvironment(), path, flags);
  await writeResult(json, report, reportLines(report));
  if (report.failedCount > 0) process.exitCode = 1;
}
