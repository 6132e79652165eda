/**
 * PGlite in its own thread: Postgres wire messages in, Postgres wire messages out. A commit is answered only after
 * its fsync, and after an I/O failure nothing is answered at all. This uses PGlite's internals, so its version is pinned.
 */

import { fdatasyncSync } from 'node:fs';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import { pg_buffercache } from '@electric-sql/pglite/contrib/pg_buffercache';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { syncDescriptor } from './sync';

export type ToWorker = Uint8Array | 'close';
export type FromWorker = Uint8Array | 'ready' | { failed: string };

export interface WorkerSettings {
  cluster: string;
  /** False only for what is thrown away: the demo's store, and a copy whose syncing would hold up the store's own commits. */
  durable: boolean;
}

const { cluster, durable } = workerData as WorkerSettings;
const port = parentPort as MessagePort;
const send = (message: FromWorker): void => port.postMessage(message);

/** Ends this thread at once. Left running, PGlite would swallow the error and report the commit, or spin for ever. */
function fail(reason: string): never {
  send({ failed: reason });
  process.exit(1);
}

const LOG_SEGMENT = /pg_wal\/[0-9A-F]{24}$/;

let syncs = 0;

interface NodeFsModule {
  NODEFS: { stream_ops: { fsync?: (stream: { nfd: number; path: string }) => number } };
}

/** Stock PGlite never calls fsync. */
class DurableFs extends NodeFS {
  override async init(...args: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(...args);
    const addFsync = (module: unknown): void => {
      (module as NodeFsModule).NODEFS.stream_ops.fsync = ({ nfd, path }) => {
        try {
          // As Postgres does on Linux: a log segment is made at its full size, so a commit changes only its data.
          (LOG_SEGMENT.test(path) ? fdatasyncSync : syncDescriptor)(nfd);
        } catch (error) {
          fail(`fsync failed: ${(error as Error).message}`);
        }
        syncs++;
        return 0;
      };
    };
    return {
      emscriptenOpts: {
        ...emscriptenOpts,
        preRun: [...(emscriptenOpts.preRun ?? []), addFsync],
        // With `log_min_messages=fatal`, Postgres prints only what it cannot survive.
        printErr: (line: string) =>
          void (/\b(PANIC|FATAL): /.test(line) && fail(line.replace(/^.*?(?=PANIC|FATAL)/, ''))),
      },
    };
  }
}

const SETTINGS = [
  `fsync=${durable ? 'on' : 'off'}`,
  // The default, fdatasync, does nothing in this build.
  'wal_sync_method=fsync',
  'max_wal_size=128MB',
  // Its memory is never given back, and the system's cache holds the rest.
  `shared_buffers=${durable ? 64 : 8}MB`,
  'maintenance_work_mem=16MB',
  // ANALYZE reads 300 rows for each unit of this, while appends wait.
  'default_statistics_target=10',
  'log_min_messages=fatal',
];

const pg = await PGlite.create({
  fs: new DurableFs(cluster),
  // For `wipe.ts`.
  extensions: { pg_buffercache },
  startParams: [...PGlite.defaultStartParams.filter((flag) => flag !== '-F'), ...SETTINGS.flatMap((s) => ['-c', s])],
});

const before = syncs;
await pg.exec("select pg_logical_emit_message(true, 'drydock', '')");
if (durable && syncs === before) fail('a commit did not reach fsync, so this build of PGlite is not durable');

port.on('message', async (message: ToWorker) => {
  if (message === 'close') {
    await pg.close();
    process.exit(0);
  }
  // The callback runs during the call, and its bytes are a view of Postgres's memory.
  const chunks: Uint8Array[] = [];
  const done = pg.execProtocolRawStream(message, { syncToFs: false, onRawData: (bytes) => chunks.push(bytes.slice()) });
  const [only] = chunks;
  if (only) send(chunks.length === 1 ? only : Buffer.concat(chunks));
  await done;
});
send('ready');
