/** The agents' processes, each started again when it is killed. */
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'esbuild';
import { ADMIN_TOKEN, endProcess } from '@/test/server';
import { scratchDir } from '@/test/store';

const KINDS = ['thread', 'workflow', 'worker', 'worker'];

let bundled: Promise<string> | undefined;

async function bundle() {
  const outdir = scratchDir();
  await build({
    entryPoints: [join(import.meta.dirname, 'agent-process.ts')],
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    mainFields: ['module', 'main'],
    banner: { js: "import { createRequire as from } from 'node:module'; const require = from(import.meta.url);" },
  });
  return join(outdir, 'agent-process.mjs');
}

export async function startAgents(url: string, shop) {
  bundled ??= bundle();
  const program = await bundled;
  /** Each error that reached the application, beginning with its code. */
  const errors: string[] = [];
  let release = 'first';

  function start(kind) {
    const env = { DRYDOCK_URL: url, DRYDOCK_TOKEN: ADMIN_TOKEN };
    const child = spawn(process.execPath, [program, kind, shop.url, release], {
      env,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    createInterface(child.stdout).on('line', (line) => errors.push(line));
    child.on('exit', (code, signal) => signal || errors.push(`crashed The ${kind} process exited with ${code}.`));
    return child;
  }

  const children = KINDS.map(start);

  async function restart(at) {
    const { pid } = children[at];
    await endProcess(children[at], 'SIGKILL');
    // Again later, for a request that it had sent and the shop had not yet read.
    shop.requeue(pid);
    setTimeout(shop.requeue, 1000, pid);
    children[at] = start(KINDS[at]);
  }

  return {
    errors,
    kill: (kind, random) => restart(random.pick([...KINDS.keys()].filter((at) => KINDS[at] === kind))),
    /** Kills every process that runs workflows, and starts this release of their code. */
    async deploy(next: 'first' | 'sorted') {
      release = next;
      await Promise.all(KINDS.map((kind, at) => kind !== 'thread' && restart(at)));
    },
    stop: () => Promise.all(children.map((child) => endProcess(child, 'SIGKILL'))),
  };
}
