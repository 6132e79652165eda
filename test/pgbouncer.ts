/** A real PgBouncer in front of the test run's Postgres, with its own defaults for what it passes on. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import postgres from 'postgres';
import { freePort } from './postgres';
import { scratchDir } from './store';

export type PoolMode = 'session' | 'transaction';

/** `users` may connect besides `postgres`. */
export async function startPgBouncer(mode: PoolMode, users: string[] = []) {
  const [dir, port] = [scratchDir(), await freePort()];
  const settings = [
    '[databases]',
    `* = host=127.0.0.1 port=${new URL(process.env.TEST_POSTGRES_URL).port}`,
    '[pgbouncer]',
    ...['listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir =', `pool_mode = ${mode}`],
    ...[
      'auth_type = trust',
      'admin_users = postgres',
      'auth_file = users',
      'max_client_conn = 500',
      'server_idle_timeout = 3',
    ],
    // In session mode, two servers fill the default pool of 20.
    `default_pool_size = ${mode === 'session' ? 50 : 20}`,
    // Each transaction gets another session than the last, so anything that is left in one is missed.
    'server_round_robin = 1',
  ];
  writeFileSync(join(dir, 'pgbouncer.ini'), settings.join('\n'));
  writeFileSync(join(dir, 'users'), ['postgres', ...users].map((user) => `"${user}" ""\n`).join(''));
  // It refuses to run as root, and Debian keeps it in a folder that is not on an ordinary user's PATH.
  const child = spawn('pgbouncer', [...(process.getuid?.() === 0 ? ['-u', 'postgres'] : []), 'pgbouncer.ini'], {
    cwd: dir,
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  await new Promise<void>((resolve, reject) => {
    let log = '';
    child.on('error', reject).on('close', () => reject(new Error(`PgBouncer exited:\n${log}`)));
    child.stderr.on('data', (text) => {
      if (log.includes('process up')) return;
      log += text;
      if (log.includes('process up')) resolve();
    });
  });
  return {
    port,
    async stop() {
      if (child.kill('SIGKILL')) await once(child, 'exit');
    },
  };
}

/** If the whole run is behind PgBouncer, has it open new sessions to a database, since only those take its new settings. */
export async function renewPooledSessions(database: string) {
  const port = process.env.TEST_POOLER_PORT;
  if (!port) return;
  const admin = postgres(`postgres://postgres@127.0.0.1:${port}/pgbouncer`, { max: 1, fetch_types: false });
  await admin.unsafe(`reconnect ${database}`);
  await admin.end();
}
