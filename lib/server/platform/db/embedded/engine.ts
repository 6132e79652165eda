/** The embedded engine: a locked folder, PGlite in a worker thread, and the `postgres` driver connected to it. */
import { once } from 'node:events';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import postgres from 'postgres';
import type { Connection } from '@/lib/server/platform/db/database';
import { PACKAGE_ROOT } from '@/lib/server/platform/package-root';
import { ensureCluster, lockFolder, removeLeftovers } from './folder';
import { mendPages } from './page-files';
import type { FromWorker, ToWorker, WorkerSettings } from './worker';

interface Thread {
  socket: Duplex;
  failure: Promise<Error>;
  close(): Promise<void>;
}

async function startThread(settings: WorkerSettings): Promise<Thread> {
  // Otherwise V8 spends seconds of a core optimising code that only ran while Postgres was starting.
  setFlagsFromString('--wasm-tiering-budget=1000000000');
  const worker = new Worker(join(PACKAGE_ROOT, 'dist', 'embedded-worker.js'), { workerData: settings });
  const exited = new Promise((resolve) => worker.once('exit', resolve));
  const send = (message: ToWorker): void => worker.postMessage(message);
  const socket = new Duplex({
    read() {},
    write(bytes: Buffer, _encoding, written) {
      // A copy, because posting a view would clone the whole buffer behind it.
      send(new Uint8Array(bytes));
      written();
    },
    final(ended) {
      ended();
      this.destroy();
    },
  });
  const failure = new Promise<Error>((resolve) => {
    const stop = (reason: string): void => {
      resolve(new Error(`the embedded database stopped: ${reason}`));
      socket.destroy();
    };
    worker.on('error', (error) => stop(error.message ?? 'it could not read its files'));
    worker.on('message', (message: FromWorker) => {
      if (message instanceof Uint8Array) socket.push(message);
      else if (message !== 'ready') stop(message.failed);
    });
  });
  const [first] = await once(worker, 'message').catch(() => []);
  if (first !== 'ready') throw await failure;
  return {
    socket,
    failure,
    async close() {
      send('close');
      await exited;
    },
  };
}

/** The caller makes sure that nothing else has this cluster open. */
export async function openCluster(settings: WorkerSettings): Promise<Connection> {
  const thread = await startThread(settings);
  // One session that is never replaced. Every option the driver would take from PG* variables is given.
  const client = postgres({
    socket: () => (thread.socket.destroyed ? Promise.reject(new Error('the database is closed')) : thread.socket),
    host: 'embedded',
    user: 'postgres',
    database: 'postgres',
    ssl: false,
    max: 1,
    max_lifetime: null,
    idle_timeout: null,
    onnotice: false,
  });
  return {
    client,
    failure: thread.failure,
    async close() {
      await client.end({ timeout: 5 });
      await thread.close();
    },
  };
}

export async function openEmbedded(dataDir: string, { durable } = { durable: true }): Promise<Connection> {
  const unlock = lockFolder(dataDir);
  try {
    removeLeftovers(dataDir);
    const cluster = ensureCluster(dataDir, durable);
    mendPages(cluster);
    const connection = await openCluster({ cluster, durable });
    return { ...connection, close: () => connection.close().then(unlock) };
  } catch (error) {
    unlock();
    throw error;
  }
}
