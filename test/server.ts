/** The real, built server as a child process. */
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Role, UserRole } from '@/lib/domain/access/roles';
import { createStore, type Engine, scratchDir, THOROUGH } from './store';

export const CLI = join(import.meta.dirname, '..', 'dist', 'cli.js');
export const ADMIN_TOKEN = 'admin-token-for-tests';

export const PASSWORD = 'a password for tests';

let people = 0;

/** The options that make `request` use the session that this answer began. */
export function sessionOf({ headers }: { headers: Headers }) {
  return { token: null, headers: { cookie: headers.getSetCookie()[0].split(';')[0] } };
}

export interface ServerOptions {
  /** Declaration files or folders, or `{ 'name.toml': text }`. */
  tools?: string[] | Record<string, string>;
  /** In seconds. */
  leaseTtl?: number;
  retryWindow?: number;
  args?: string[];
  env?: Record<string, string>;
  /** Keeps the errors that it logs out of the test's output. */
  expectErrors?: boolean;
  /** The `dist/cli.js` of another release. */
  cli?: string;
  /** Another server's store, or a folder that does not exist yet. */
  store?: { dataDir: string; databaseUrl?: string };
}

interface Call {
  /** Sent as it is if text or bytes, and otherwise as JSON. */
  body?: unknown;
  /** The admin token unless given. `null` sends none. */
  token?: string | null;
  headers?: Record<string, string>;
}

/** Neither the developer's own settings nor the test runner's colours may reach a process under test. */
export const environment = (env) => ({
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(DRYDOCK_|DATABASE_|NODE_ENV|FORCE_COLOR)/.test(name)),
  ),
  ...env,
});

/** Runs a `drydock` command to its end. */
export function runCli(args: string[], env: Record<string, string | undefined> = {}) {
  return new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(
      process.execPath,
      [CLI, ...args],
      { env: environment(env), maxBuffer: Infinity },
      (_error, stdout, stderr) => resolve({ code: child.exitCode, stdout, stderr }),
    );
  });
}

/**
 * A test's server shares the cores with others, and ends before eager optimising pays. These flags save a sixth of its
 * work. Only Node 20 has the second.
 */
const THRIFTY = [
  '--single-threaded-gc',
  ...(process.version.startsWith('v20.') ? ['--ticks-before-optimization=33'] : []),
];
const NODE_FLAGS = THOROUGH || process.env.BENCHMARK ? [] : THRIFTY;

/** Starts `drydock serve` or `drydock demo`, and waits until it listens. */
export function launch(args: string[], env = {}, onOutput = (_text: string) => {}, cli = CLI) {
  const child = spawn(process.execPath, [...NODE_FLAGS, cli, ...args], {
    env: environment(env),
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  return new Promise<{ child: ChildProcess; url: string }>((resolve, reject) => {
    let output = '';
    let url: string | undefined;
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        onOutput(text);
        if (url) return;
        output += text;
        url = /listening on (\S+)\n/.exec(output)?.[1];
        if (url) resolve({ child, url });
      });
    }
    child.on('close', (code) => reject(new Error(`drydock exited with ${code}:\n${output}`)));
  });
}

export async function endProcess(child: ChildProcess, signal: NodeJS.Signals) {
  if (child.kill(signal)) await once(child, 'exit');
}

function toolPaths(tools: ServerOptions['tools'] = []) {
  if (Array.isArray(tools)) return tools;
  const dir = scratchDir();
  for (const [name, text] of Object.entries(tools)) writeFileSync(join(dir, name), text);
  return [dir];
}

/** Makes requests to `target`. `json` is for assertions only: it rounds big numbers, and `text` does not. */
export function requester(target: { url: string }) {
  return async (method: string, path: string, { body, token = ADMIN_TOKEN, headers }: Call = {}) => {
    const raw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    const response = await fetch(target.url + path, {
      method,
      redirect: 'manual',
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
      body: raw ? (body as BodyInit) : JSON.stringify(body),
    });
    const text = await response.text();
    const json = /\/json\b/.test(response.headers.get('content-type') ?? '') ? JSON.parse(text) : undefined;
    return { status: response.status, headers: response.headers, text, json };
  };
}

export async function startServer(engine: Engine, initial: ServerOptions = {}) {
  const store = initial.store ?? (await createStore(engine, { migrated: !initial.cli }));
  let options = initial;

  async function start(port: string) {
    const { tools, leaseTtl, retryWindow, args = [], env } = options;
    const flags = [
      ...toolPaths(tools).flatMap((path) => ['--tools', path]),
      ...(leaseTtl === undefined ? [] : ['--lease-ttl', `${leaseTtl}`]),
      ...(retryWindow === undefined ? [] : ['--retry-window', `${retryWindow}`]),
    ];
    const started = await launch(
      ['serve', '--port', port, '--data', store.dataDir, ...flags, ...args],
      { DRYDOCK_ADMIN_TOKEN: ADMIN_TOKEN, DATABASE_URL: store.databaseUrl, ...env },
      (text) => {
        server.output += text;
        if (!options.expectErrors && text.includes('"level":"error"')) console.error(text);
      },
      options.cli,
    );
    server.url = started.url;
    server.process = started.child;
  }

  const server = {
    engine,
    store,
    url: '',
    token: ADMIN_TOKEN,
    process: undefined as unknown as ChildProcess,
    /** All that the server has printed, across restarts. */
    output: '',

    request: (...call: Parameters<ReturnType<typeof requester>>) => requester(server)(...call),

    async createToken(role: Role, name = `${role} token`, project?: string): Promise<string> {
      return (await server.request('POST', '/api/tokens', { body: { role, name, project } })).json.token;
    },

    /** Invites a person, who joins with PASSWORD. Pass the result to `request` to act as them. */
    async createUser(
      role: UserRole,
      name = `Test ${role}`,
      email = `${role}-${++people}@example.com`,
      projects?: string[],
    ) {
      const { url } = (await server.request('POST', '/api/invitations', { body: { email, role, projects } })).json;
      const body = { secret: url.split('/').pop(), name, password: PASSWORD };
      const session = sessionOf(await server.request('POST', '/api/sign-in/link', { body, token: null }));
      return { id: (await server.request('GET', '/api/me', session)).json.id, name, email, ...session };
    },

    /** `kill -9`. */
    kill: () => endProcess(server.process, 'SIGKILL'),
    stop: () => endProcess(server.process, 'SIGTERM'),

    /** Kills the server if it is running, and starts it again on the same store and port. */
    async restart(changes: ServerOptions = {}) {
      await server.kill();
      options = { ...options, ...changes };
      await start(new URL(server.url).port);
    },
  };
  await start('0');
  return server;
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;
