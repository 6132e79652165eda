/** Saves a request's body in a scratch folder of its own, which also takes the reconciliation's working files. */
import { createHash } from 'node:crypto';
import { appendFile, mkdtemp, rm } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LIMITS } from '@/lib/domain/limits';
import { Refusal } from '@/lib/domain/refusal';
import { cutShort } from '@/lib/server/platform/http/large-body';

export interface Upload {
  dir: string;
  path: string;
  size: number;
  sha256: string;
}

export const clearUpload = ({ dir }: Pick<Upload, 'dir'>): Promise<void> => rm(dir, { recursive: true, force: true });

function requireWithinLimit(size: number): void {
  if (size > LIMITS.statement.bytes)
    throw new Refusal('payload_too_large', `The statement is over the limit of ${LIMITS.statement.bytes} bytes.`);
}

export async function saveUpload(body: IncomingMessage | undefined): Promise<Upload> {
  requireWithinLimit(Number(body?.headers['content-length'] ?? 0));
  const dir = await mkdtemp(join(tmpdir(), 'drydock-statement-'));
  const [path, hash] = [join(dir, 'file'), createHash('sha256')];
  let size = 0;
  try {
    for await (const chunk of body?.iterator({ destroyOnReturn: false }) ?? []) {
      size += chunk.length;
      requireWithinLimit(size);
      hash.update(chunk);
      await appendFile(path, chunk);
    }
    if (size === 0) throw new Refusal('bad_request', 'The statement is empty.');
  } catch (error) {
    await clearUpload({ dir });
    throw body?.errored ? cutShort() : error;
  }
  return { dir, path, size, sha256: hash.digest('hex') };
}
