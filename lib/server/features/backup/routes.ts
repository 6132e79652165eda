/** A backup, made as fast as its reader takes it. If it fails part of the way the connection is cut, never ended. */
import { pipeline } from 'node:stream';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { BACKUP } from '@/lib/api/audit/routes';
import { Refusal } from '@/lib/domain/refusal';
import type { Platform } from '@/lib/server/platform/http/env';
import { watchOpenAnswers } from '@/lib/server/platform/http/revocation';
import { type App, serve } from '@/lib/server/platform/http/serve';

/** A reader that has stopped would otherwise hold the snapshot, and bar the next backup, for ever. */
const STALLED_MS = 120_000;

export function backupRoutes(services: Platform): App {
  const watch = watchOpenAnswers(services, 'downloads');
  return serve(BACKUP, {
    async 'POST /api/backup'({ c, actor }) {
      const { outgoing } = c.env;
      if (!outgoing) throw new Refusal('bad_request', 'A page cannot take a backup.');
      watch(c);
      const { takeBackup } = await import('./take-backup');
      const backup = await takeBackup(services, actor);
      backup.once('error', (error) => outgoing.destroyed || services.log.error({ error }, 'a backup failed'));
      outgoing.setTimeout(STALLED_MS, () => outgoing.destroy());
      outgoing.writeHead(200, {
        'content-type': 'application/gzip',
        'content-disposition': 'attachment; filename="drydock.backup"',
        'cache-control': 'no-store',
        'x-accel-buffering': 'no',
      });
      if (outgoing.destroyed) backup.destroy();
      else pipeline(backup, outgoing, () => {});
      return RESPONSE_ALREADY_SENT;
    },
  });
}
