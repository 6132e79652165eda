/** An upload is one body: the file, then its write-ahead log, then an anchor, with the sizes in the query. */

import { appendFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { IMPORT } from '@/lib/api/audit/routes';
import { homeOf, onlyProject, sees } from '@/lib/domain/access/projects';
import { LIMITS } from '@/lib/domain/limits';
import { Refusal } from '@/lib/domain/refusal';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { type App, serve } from '@/lib/server/platform/http/serve';

async function saveParts(
  body: AsyncIterable<Buffer> | Buffer[],
  parts: { path: string; left: number }[],
): Promise<void> {
  for (const { path } of parts) await appendFile(path, '');
  let extra = 0;
  for await (let chunk of body) {
    for (const part of parts) {
      const bytes = chunk.subarray(0, part.left);
      if (bytes.length > 0) await appendFile(part.path, bytes);
      part.left -= bytes.length;
      chunk = chunk.subarray(bytes.length);
    }
    extra += chunk.length;
  }
  if (extra > 0 || parts.some(({ left }) => left > 0))
    throw new Refusal('bad_request', 'The upload is not the size that it says.');
}

export function importRoutes(services: Kernel): App {
  return serve(IMPORT, {
    async 'POST /api/import'({ c, actor, query: { name, file, wal, anchor, project = onlyProject(actor) } }) {
      if (!sees(actor, project ?? homeOf(actor)))
        throw new Refusal('forbidden', 'Name one of your projects to import into.');
      if (anchor && anchor > LIMITS.anchor.bytes) {
        throw new Refusal('payload_too_large', `The anchor is over the limit of ${LIMITS.anchor.bytes} bytes.`);
      }
      const dir = await mkdtemp(join(tmpdir(), 'drydock-import-'));
      const clear = (): Promise<void> => rm(dir, { recursive: true, force: true });
      const [path, anchorPath] = [join(dir, 'file'), join(dir, 'anchor')];
      const parts = [
        { path, left: file },
        { path: `${path}-wal`, left: wal },
        { path: anchorPath, left: anchor ?? 0 },
      ];
      await saveParts(c.env.incoming ?? [], parts).catch(async (error: unknown) => {
        await clear();
        throw error;
      });
      // Loaded only now, because it brings SQLite with it.
      const { importFile } = await import('./import-file');
      const upload = { name, path, project, anchorPath: anchor === undefined ? undefined : anchorPath };
      return (report) => importFile(services, actor, upload, report).finally(clear);
    },
  });
}
