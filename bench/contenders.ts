/** Each workflow engine as a process of its own, with whatever server it needs. One that cannot start says why. */
import { fork, spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createDatabase, freePort } from '@/test/postgres';
import { endProcess, startServer } from '@/test/server';
import { type Engine, scratchDir } from '@/test/store';

const PEERS = join(import.meta.dirname, 'peers');
/** Of the fan-out. Every engine may run all of its branches at once. */
const WIDTH = 1000;

/** As shipped, Temporal's server polls its task queue 20 times a second, so a chain would time only that limit. */
const UNTHROTTLED = ['history.transferProcessorMaxPollRPS=10000', 'system.enableActivityEagerExecution=true'];

export interface Contender {
  run(workload: string, size: number): Promise<{ ms: number; results: number[]; calls: number; path?: string }>;
  /** The address of Temporal's UI. */
  ui?: string;
  stop(): Promise<void>;
}

async function start(file: string, env: object, stopServer = async () => {}): Promise<Contender> {
  const child = fork(join(PEERS, file), { env: { ...process.env, WIDTH: `${WIDTH}`, ...env }, execArgv: [] });
  const exited = new Promise<never>((_, reject) => child.once('exit', () => reject(new Error(`${file} exited.`))));
  const answer = () => Promise.race([new Promise<never>((resolve) => child.once('message', resolve)), exited]);
  await answer().catch((error) => stopServer().then(() => Promise.reject(error)));
  return {
    run(workload, size) {
      child.send({ workload, size });
      return answer();
    },
    stop: () => endProcess(child, 'SIGKILL').then(stopServer),
  };
}

/** The peers' packages are installed on first use, apart from Drydock's own. */
function installed(name: string): boolean {
  const path = join(PEERS, 'node_modules', name);
  if (!existsSync(path)) spawnSync('npm', ['ci', '--no-audit', '--no-fund'], { cwd: PEERS, stdio: 'inherit' });
  return existsSync(path);
}

export async function startDrydock(engine: Engine): Promise<Contender> {
  const server = await startServer(engine);
  return start('drydock.mjs', { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token }, server.kill);
}

export async function startDbos(): Promise<Contender | string> {
  if (!installed('@dbos-inc/dbos-sdk')) return 'its package could not be installed in bench/peers';
  return start('dbos.mjs', { DBOS_DATABASE: await createDatabase() });
}

export async function startTemporal({ ui = false } = {}): Promise<Contender | string> {
  const program = process.env.TEMPORAL ?? 'temporal';
  if (spawnSync(program, ['--version']).status !== 0) return 'put `temporal` on the PATH, or name it in TEMPORAL';
  if (!installed('@temporalio/worker')) return 'its packages could not be installed in bench/peers';
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const flags = ['--ip', '127.0.0.1', '--port', `${port}`, '--db-filename', join(scratchDir(), 'db')];
  const uiPort = await freePort();
  flags.push(...(ui ? ['--ui-port', `${uiPort}`] : ['--headless']));
  if (!process.env.TEMPORAL_AS_SHIPPED) flags.push(...UNTHROTTLED.flatMap((one) => ['--dynamic-config-value', one]));
  const server = spawn(program, ['server', 'start-dev', ...flags], { stdio: 'ignore' });
  const ready = () => spawnSync(program, ['workflow', 'count', '--address', address]).status === 0;
  while (!ready()) {
    await sleep(200);
    if (server.exitCode !== null) throw new Error(`Temporal's server exited with ${server.exitCode}.`);
  }
  const worker = await start('temporal.mjs', { TEMPORAL_ADDRESS: address }, () => endProcess(server, 'SIGKILL'));
  return { ...worker, ui: `http://127.0.0.1:${uiPort}` };
}
