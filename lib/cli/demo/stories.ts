/** What happens at the demo's desk. Every run is an example really running, and each crash is a process really dying. */
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type BaseMessage, createAgent, createMiddleware, ToolMessage } from 'langchain';
import { ScriptedModel } from '@/examples/desk/model';
import { deskTools } from '@/examples/desk/tools';
import { jumps, selfIteration, staticCycle } from '@/examples/loops/loops';
import { offlineSearch, research, researchApp, researchAuto, scriptedAuthor } from '@/examples/research/research';
import { ask } from '@/lib/cli/remote';
import { Client } from '@/lib/sdk/client';
import type { Remote } from '@/lib/sdk/http';
import { drydockError, drydockMiddleware, finishThread, runIdForThread } from '@/lib/sdk/langchain';
import { createApp, startWorker } from '@/lib/sdk/workflow';
import { PACKAGE_ROOT } from '@/lib/server/platform/package-root';

const THINKING_MS = 180;
const POLL_MS = 500;

export interface Stage extends Remote {
  /** The folder of the examples' own records. */
  ledgers: string;
}

type Ticket = readonly [thread: string, question: string];

/** Replaces each order with its id alone, as an application that has begun to shorten tool results might. */
const shortening = createMiddleware({
  name: 'Shorten',
  wrapModelCall: (request, handler) => {
    const shorten = (message: BaseMessage): BaseMessage =>
      ToolMessage.isInstance(message)
        ? new ToolMessage({
            name: message.name,
            tool_call_id: message.tool_call_id,
            content: JSON.stringify({ order_id: JSON.parse(message.text).order_id }),
          })
        : message;
    return handler({ ...request, messages: request.messages.map(shorten) });
  },
});

interface Variation {
  history?: BaseMessage[];
  shorten?: boolean;
  recordPrompts?: boolean;
}

async function invoke(
  stage: Stage,
  [thread_id, content]: Ticket,
  { history = [], shorten, recordPrompts = true }: Variation = {},
): Promise<BaseMessage[]> {
  const middleware = [
    ...(shorten ? [shortening] : []),
    drydockMiddleware({ client: new Client(stage), recordPrompts }),
  ];
  const agent = createAgent({
    name: 'desk',
    model: new ScriptedModel(THINKING_MS),
    tools: deskTools({ ledgers: stage.ledgers, onBody: () => sleep(THINKING_MS / 3) }),
    middleware,
  });
  return (await agent.invoke({ messages: [...history, { role: 'user', content }] }, { configurable: { thread_id } }))
    .messages;
}

/** Runs an example in a process of its own, on its scripted model whatever keys are set. Gives its exit status. */
function example({ url, token, ledgers }: Stage, name: string, ...args: string[]): Promise<number | null> {
  const own = {
    DRYDOCK_URL: url,
    DRYDOCK_TOKEN: token,
    DESK_LEDGERS: ledgers,
    EXPENSES_LEDGER: join(ledgers, 'expenses.jsonl'),
  };
  const env = { ...process.env, ...own, ANTHROPIC_API_KEY: '', DEMO_ANTHROPIC_API_KEY: '' };
  return new Promise((resolve) => {
    const child = execFile(
      process.execPath,
      [join('dist', `example-${name}.js`), ...args],
      { cwd: PACKAGE_ROOT, env },
      () => resolve(child.exitCode),
    );
    process.on('exit', () => child.kill());
  });
}

const crash = (stage: Stage, [thread, question]: Ticket): Promise<unknown> =>
  example(stage, 'desk', '--thread', thread, '--ask', question, '--crash-in', 'refund_order');

const LAMP: Ticket = ['lamp-flickers', 'The lamp in ORD-8120 flickers. I would like a refund.'];
const TABLE: Ticket = ['cracked-table', 'The table in ORD-4400 arrived cracked. I want a full refund.'];
const KETTLE_BY_EMAIL: Ticket = ['kettle-by-email', 'Hello, the kettle in ORD-5150 leaks. Please refund it.'];
const KETTLE_BY_CHAT: Ticket = ['kettle-by-chat', 'hi, can i get a refund for ORD-5150? it leaks'];

const STORIES: ((stage: Stage) => Promise<unknown>)[] = [
  async function replay(stage) {
    const ticket: Ticket = ['chipped-pour-over', 'The dripper in ORD-1042 arrived chipped. Please refund it.'];
    await invoke(stage, ticket);
    await invoke(stage, ticket);
  },
  async function nextTurn(stage) {
    const history = await invoke(stage, ['jacket-too-small', 'Did my payment for ORD-7781 go through?']);
    await invoke(stage, ['jacket-too-small', 'It is too small after all. Can I have a refund?'], { history });
  },
  async function divergence(stage) {
    const ticket: Ticket = ['warped-skillet', 'Please refund ORD-2630, the skillet is warped.'];
    await invoke(stage, ticket);
    await invoke(stage, ticket, { shorten: true });
  },
  async function copiedWrite(stage) {
    await invoke(stage, ['blanket-asked-twice', 'Refund ORD-3050 please, it is the wrong colour.']);
    await invoke(stage, ['blanket-asked-twice', 'Hello? I still want my refund for ORD-3050.']);
  },
  async function heldWrite(stage) {
    await invoke(stage, KETTLE_BY_EMAIL);
    const stopped = await invoke(stage, KETTLE_BY_CHAT).catch((error: unknown) => error);
    if (drydockError(stopped)?.code !== 'write_held')
      throw new Error('the demo’s second refund was not held', { cause: stopped });
  },
  async function finished(stage) {
    await invoke(stage, ['sheets-status', 'What is happening with ORD-9002?'], { recordPrompts: false });
    await finishThread('sheets-status', { client: new Client(stage) });
  },
  async function workflowsAndLoops(stage) {
    const loops = [staticCycle, jumps, selfIteration].map((loop) => loop(() => {}));
    const options = researchApp((query) => sleep(THINKING_MS).then(() => offlineSearch(query)), scriptedAuthor);
    const app = createApp({
      ...options,
      client: new Client(stage),
      workflows: [research, researchAuto, ...loops],
      roles: undefined,
      defaultRole: undefined,
    });
    await Promise.all([
      ...[research, researchAuto].map((workflow) => app.run(workflow, { topic: 'heat pumps' })),
      ...loops.map((loop) => app.run(loop, undefined)),
    ]);
    // It continues whatever is forked from these.
    await startWorker(app);
  },
  (stage) => crash(stage, LAMP),
  (stage) => crash(stage, ['satchel-never-came', 'ORD-3808 never came. Please refund me.']),
];

/** Fills the store, and returns the parked refund's place. */
export async function fill(stage: Stage): Promise<{ run: string; seq: number }> {
  const [stopped] = await Promise.all([
    invoke(stage, TABLE).catch((error: unknown) => error),
    ...STORIES.map((story) => story(stage)),
  ]);
  const { run, seq } = drydockError(stopped)?.facts ?? {};
  if (!run || !seq) throw new Error('the demo’s refund did not park', { cause: stopped });
  return { run, seq };
}

/** What an application does on hearing of a resolve, or on restarting: it invokes the thread again. */
async function invokeAgain(stage: Stage, ticket: Ticket, unless: string[]): Promise<string> {
  const [thread] = ticket;
  for (;;) {
    await sleep(POLL_MS);
    const { status, driver } = JSON.parse(await ask(stage, `/v1/runs/${runIdForThread(thread)}`));
    if (driver === undefined) return `${thread} was closed, so the agent did not go on.`;
    if (driver === 'attached' || unless.includes(status.state)) continue;
    try {
      const steps = (await invoke(stage, ticket)).slice(1);
      const replayed = steps.filter(
        ({ response_metadata }) => (response_metadata as { drydock: { replayed?: true } }).drydock.replayed,
      );
      return `${thread} went on, replaying ${replayed.length} of its ${steps.length} steps: “${steps.at(-1)?.text}”`;
    } catch (error) {
      const refusal = drydockError(error);
      // Told to try once more, the refund parks again.
      if (refusal?.code === 'tool_needs_resolution') continue;
      if (refusal) return `${thread} stopped: ${refusal.message}`;
      throw error;
    }
  }
}

/** Letting a held write be sent adds nothing to its log, so only the console's API shows that a person has decided. */
async function untilDecided(reader: Remote, [thread]: Ticket): Promise<void> {
  while (JSON.parse(await ask(reader, `/api/runs/${runIdForThread(thread)}`)).state === 'parked') await sleep(POLL_MS);
}

/**
 * One crashed run is picked up when its lease lapses, and the other is left stalled. The unconfirmed refund and the held
 * one each wait for a person. `reader` may read the console's API, which the agent's token may not.
 */
export function carryOn(stage: Stage, reader: Remote): Promise<string>[] {
  const expenses = example(stage, 'expenses').then((status) =>
    status === 0
      ? 'The expense agent has run, on its Python MCP server.'
      : 'The expense agent did not run: it needs Python 3 with venv, and the mcp package.',
  );
  const kettle = untilDecided(reader, KETTLE_BY_CHAT).then(() => invokeAgain(stage, KETTLE_BY_CHAT, []));
  return [invokeAgain(stage, LAMP, []), invokeAgain(stage, TABLE, ['needs_reconciliation']), kettle, expenses];
}
