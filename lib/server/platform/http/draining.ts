/** A server is ready while its database answers, and until it is asked to stop. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Platform } from './env';

const DATABASE_WAIT_MS = 2000;

function databaseAnswers({ database }: Platform): Promise<boolean> {
  const answered = database.query('select 1').then(Boolean, () => false);
  return Promise.race([answered, sleep(DATABASE_WAIT_MS, false, { ref: false })]);
}

/** The answer to `/readyz`: whether a balancer should send requests here. */
export async function readiness(services: Platform): Promise<Response> {
  const status = services.draining.signal.aborted
    ? 'draining'
    : (await databaseAnswers(services))
      ? 'ready'
      : 'no_database';
  return Response.json(
    { status },
    { status: status === 'ready' ? 200 : 503, headers: { 'cache-control': 'no-store' } },
  );
}
