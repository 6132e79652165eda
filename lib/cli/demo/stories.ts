/** What happens in the demo's last hours, and while it runs. Every run is an example really running, and each crash is a process really dying. */
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type BaseMessage, createAgent, createMiddleware, ToolMessage } from 'langchain';
import { ScriptedModel } from '@/examples/desk/model';
import type { Refund } from '@/examples/desk/shop';
import { deskTools } from '@/examples/desk/tools';
import { research, researchApp, researchAuto, scriptedAuthor } from '@/examples/research/research';
import { ask } from '@/lib/cli/remote';
import type { ErrorCode } from '@/lib/sdk/errors';
import type { Remote } from '@/lib/sdk/http';
import { drydockError, drydockMiddleware, finishThread, runIdForThread } from '@/lib/sdk/langchain';
import { type App, createApp, startWorker } from '@/lib/sdk/workflow';
import type { Place } from '@/lib/server/ledger/place';
import { PACKAGE_ROOT } from '@/lib/server/platform/package-root';
import { HOUR, MINUTE, SECOND, type Story, scene } from './calendar';
import { refundRecall } from './outage';
import type { Stage } from './stage';

const POLL_MS = 500;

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
  { client, calendar, ledgers }: Stage,
  [thread_id, content]: Ticket,
  { history = [], shorten, recordPrompts = true }: Variation = {},
): Promise<BaseMessage[]> {
  const middleware = [
    ...(shorten ? [shortening] : []),
    drydockMiddleware({ client, recordPrompts }),
    createMiddleware({
      name: 'Think',
      wrapModelCall: (request, handler) => calendar.pass(700, 1800).then(() => handler(request)),
    }),
  ];
  const agent = createAgent({
    name: 'desk',
    model: new ScriptedModel(),
    tools: deskTools({ ledgers, onBody: () => calendar.pass(120, 600) }),
    middleware,
  });
  return (await agent.invoke({ messages: [...history, { role: 'user', content }] }, { configurable: { thread_id } }))
    .messages;
}

/** Runs an example in a process of its own, on its scripted model whatever keys are set. Gives its exit status. */
function example({ agents: { url, token }, ledgers }: Stage, name: string, ...args: string[]): Promise<number | null> {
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
const SATCHEL: Ticket = ['satchel-never-came', 'ORD-3808 never came. Please refund me.'];
const TABLE: Ticket = ['cracked-table', 'The table in ORD-4400 arrived cracked. I want a full refund.'];
const KETTLE_BY_EMAIL: Ticket = ['kettle-by-email', 'Hello, the kettle in ORD-5150 leaks. Please refund it.'];
const KETTLE_BY_CHAT: Ticket = ['kettle-by-chat', 'hi, can i get a refund for ORD-5150? it leaks'];

/** How long before the demo starts the first of these stories does. */
export const TODAY_MS = 3 * HOUR;

const FINDINGS: Record<string, string> = {
  overview:
    'A heat pump moves heat instead of making it, so it gives about three units of heat for each unit of electricity.',
  risks:
    'Output falls in very cold weather, and a unit that is badly sized, or fitted in a draughty house, costs more to run.',
  'recent developments':
    'Newer models use propane as their refrigerant, and run hot enough to keep a home’s old radiators.',
};

/** The examples' workflows. */
function workflows({ client, calendar }: Stage): { story: Story; app: App } {
  async function search(query: string): Promise<string> {
    await calendar.pass(300, 700);
    return Object.entries(FINDINGS).find(([angle]) => query.endsWith(angle))?.[1] ?? 'Nothing was found.';
  }
  const app = createApp({
    ...researchApp(search, scriptedAuthor),
    client,
    workflows: [research, researchAuto],
    roles: undefined,
    defaultRole: undefined,
  });
  async function* story(): Story {
    for (const workflow of [research, researchAuto]) {
      yield 17 * MINUTE;
      await app.run(workflow, { topic: 'heat pumps' });
    }
  }
  return { story: story(), app };
}

/** The case that a thread stops at, and the provider's id for its refund if it was paid. */
type Stop = Place & { refundId?: string };

async function stopping(stage: Stage, ticket: Ticket, code: ErrorCode): Promise<Stop> {
  const stopped = await invoke(stage, ticket).catch((error: unknown) => error);
  const stop = drydockError(stopped);
  if (stop?.code !== code) throw new Error(`the demo’s ${ticket[0]} did not stop with ${code}`, { cause: stopped });
  const { run, seq, output } = stop.facts;
  return { runId: run, seq, refundId: (output as Refund | undefined)?.refund_id } as Stop;
}

async function* replay(stage: Stage): Story {
  const ticket: Ticket = ['chipped-pour-over', 'The dripper in ORD-1042 arrived chipped. Please refund it.'];
  await invoke(stage, ticket);
  yield 40 * SECOND;
  await invoke(stage, ticket);
}

async function* nextTurn(stage: Stage): Story {
  const history = await invoke(stage, ['jacket-too-small', 'Did my payment for ORD-7781 go through?']);
  yield 6 * MINUTE;
  await invoke(stage, ['jacket-too-small', 'It is too small after all. Can I have a refund?'], { history });
}

async function* divergence(stage: Stage): Story {
  const ticket: Ticket = ['warped-skillet', 'Please refund ORD-2630, the skillet is warped.'];
  await invoke(stage, ticket);
  yield 2 * MINUTE;
  await invoke(stage, ticket, { shorten: true });
}

async function* copiedWrite(stage: Stage): Story {
  await invoke(stage, ['blanket-asked-twice', 'Refund ORD-3050 please, it is the wrong colour.']);
  yield 9 * MINUTE;
  await invoke(stage, ['blanket-asked-twice', 'Hello? I still want my refund for ORD-3050.']);
}

async function* heldWrite(stage: Stage): Story {
  await invoke(stage, KETTLE_BY_EMAIL);
  yield 52 * MINUTE;
  await stopping(stage, KETTLE_BY_CHAT, 'write_held');
}

async function* finished(stage: Stage): Story {
  await invoke(stage, ['sheets-status', 'What is happening with ORD-9002?'], { recordPrompts: false });
  yield 5 * MINUTE;
  await finishThread('sheets-status', { client: stage.client });
}

/** Lives through all that is on the calendar and these stories too, and returns the parked refund. */
export async function liveUntilNow(stage: Stage): Promise<Stop> {
  const [examples, recall] = [workflows(stage), refundRecall(stage)];
  let parked: Stop | undefined;
  const largeRefund = scene(async () => {
    parked = await stopping(stage, TABLE, 'tool_needs_resolution');
  });
  const byMinutesAgo: [number, Story][] = [
    [175, examples.story],
    [128, finished(stage)],
    [109, replay(stage)],
    [87, nextTurn(stage)],
    [71, heldWrite(stage)],
    [58, recall.story],
    [46, divergence(stage)],
    [37, copiedWrite(stage)],
    [12, largeRefund],
  ];
  for (const [minutes, story] of byMinutesAgo) stage.calendar.add(Date.now() - minutes * MINUTE, story);
  await stage.calendar.live();
  await Promise.all([
    // The first continues whatever is forked from the examples.
    ...[examples, recall].map(({ app }) => startWorker(app)),
    ...[LAMP, SATCHEL].map((ticket) => crash(stage, ticket)),
  ]);
  return parked as Stop;
}

/** What an application does on hearing of a resolve, or on restarting: it invokes the thread again. */
async function invokeAgain(stage: Stage, ticket: Ticket, unless: string[]): Promise<string> {
  const [thread] = ticket;
  for (;;) {
    await sleep(POLL_MS);
    const { status, driver } = JSON.parse(await ask(stage.agents, `/v1/runs/${runIdForThread(thread)}`));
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
 * one each wait for a person.
 */
export function carryOn(stage: Stage): Promise<string>[] {
  const expenses = example(stage, 'expenses').then((status) =>
    status === 0
      ? 'The expense agent has run, on its Python MCP server.'
      : 'The expense agent did not run: it needs Python 3 with venv, and the mcp package.',
  );
  const kettle = untilDecided(stage.operator, KETTLE_BY_CHAT).then(() => invokeAgain(stage, KETTLE_BY_CHAT, []));
  return [invokeAgain(stage, LAMP, []), invokeAgain(stage, TABLE, ['needs_reconciliation']), kettle, expenses];
}
