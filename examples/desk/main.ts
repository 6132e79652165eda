/** A support desk on LangChain, made durable by one middleware. `examples/desk/README.md` has its flags. */
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { BaseMessage } from '@langchain/core/messages';
import { Client, drydockError, finishThread, type Marker, runIdForThread } from 'drydock';
import { drydockMiddleware } from 'drydock/langchain';
import { createAgent } from 'langchain';
import { chooseModel, ScriptedModel } from './model';
import { deskTools } from './tools';

const EXIT = { usage: 2, refused: 3, needsResolution: 4, crashed: 9 };

const text = { type: 'string' } as const;
const { values: flags } = parseArgs({
  options: { server: text, thread: text, ask: text, 'crash-in': text, 'slow-tool': text, finish: { type: 'boolean' } },
});
const { thread, ask = '' } = flags;
if (!thread) {
  console.error(
    'Usage: desk --thread ID (--ask TEXT | --finish) [--server URL] [--crash-in TOOL] [--slow-tool TOOL=SECONDS]',
  );
  process.exit(EXIT.usage);
}

const say = (line: string): void => console.log(`[desk] ${line}`);
const oneLine = (words: string): string => words.replace(/\s+/g, ' ').trim();
const [slowTool, slowSeconds = '5'] = flags['slow-tool']?.split('=') ?? [];
const { model, label } = await chooseModel();
const counts = { bodies: 0, forks: 0 };

const tools = deskTools({
  ledgers: process.env.DESK_LEDGERS ?? tmpdir(),
  say,
  async onBody(name) {
    counts.bodies++;
    if (name !== slowTool) return;
    say(`SLOW TOOL: ${name} is holding the thread for ${slowSeconds}s`);
    await sleep(Number(slowSeconds) * 1000);
  },
  onPaid(name) {
    if (name !== flags['crash-in']) return;
    say(`crashing inside ${name}, after the money moved and before Drydock heard`);
    process.exit(EXIT.crashed);
  },
});

function markerOf({ response_metadata }: BaseMessage): string {
  const marker = (response_metadata as { drydock: Marker }).drydock;
  if ('forked' in marker) return `forked@${marker.forked.at}`;
  return `${'replayed' in marker ? 'replayed' : 'live'}@${marker.seq}`;
}

function printCounts(markers: string): void {
  console.log(`MODEL CALLS: ${model instanceof ScriptedModel ? model.calls : 'unavailable (real provider)'}`);
  console.log(`TOOL BODIES: ${counts.bodies}\nMARKERS: ${markers}\nFORKS: ${counts.forks}`);
}

function onFork({ at }: { at: number }): void {
  counts.forks++;
  say(`FORK at seq ${at}: this question is not the one that the thread began with`);
}

console.log(`RUN: ${runIdForThread(thread)}\nTHREAD: ${thread}`);
try {
  const client = new Client({ url: flags.server });
  if (flags.finish) {
    const { run, seq } = await finishThread(thread, { client });
    console.log(`FINISHED: run=${run} seq=${seq}`);
  } else {
    say(`model: ${label}`);
    const agent = createAgent({ name: 'desk', model, tools, middleware: [drydockMiddleware({ client, onFork })] });
    const { messages } = await agent.invoke(
      { messages: [{ role: 'user', content: ask }] },
      { configurable: { thread_id: thread } },
    );
    printCounts(
      messages
        .filter(({ type }) => type === 'ai')
        .map(markerOf)
        .join(),
    );
    console.log(`ANSWER: ${oneLine(messages.at(-1)?.text ?? '')}`);
  }
} catch (error) {
  const refusal = drydockError(error);
  if (!refusal) throw error;
  printCounts('unavailable (invoke refused)');
  const { code, message, facts } = refusal;
  const parked = code === 'tool_needs_resolution' || code === 'write_held';
  console.log(
    parked
      ? `NEEDS RESOLUTION: ${JSON.stringify(facts)}\n[desk] ${oneLine(message)}`
      : `REFUSED ${code}: ${oneLine(message)}`,
  );
  if (facts.lapsesInSeconds) console.log(`LAPSES IN: ${facts.lapsesInSeconds}`);
  process.exitCode = parked ? EXIT.needsResolution : EXIT.refused;
}
