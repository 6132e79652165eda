/** What happens at the demo's refund desk. Every run is really driven over `/v1`. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ask, type Remote } from '@/lib/cli/remote';
import { refundDesk } from './refund-desk';
import { Crash, finishThread, invoke, runIdOf, type ScriptedAgent } from './scripted-agent';

const THINKING_MS = 180;
const POLL_MS = 500;

const desk = (tools?: ScriptedAgent['tools']): ScriptedAgent => refundDesk(tools, THINKING_MS);

function crash(): never {
  throw new Crash();
}

/** The same request arrives twice, and the second is answered from the log. */
async function replay(remote: Remote): Promise<void> {
  const request = [
    remote,
    desk(),
    'chipped-pour-over',
    'The dripper in ORD-1042 arrived chipped. Please refund it.',
  ] as const;
  await invoke(...request);
  await invoke(...request);
}

async function nextTurn(remote: Remote): Promise<void> {
  const { messages } = await invoke(remote, desk(), 'jacket-too-small', 'Did my payment for ORD-2177 go through?');
  await invoke(remote, desk(), 'jacket-too-small', 'It is too small after all. Can I have a refund?', messages);
}

/** The same request again, after the application began to shorten tool results. Only the recorded prompts show why. */
async function divergence(remote: Remote): Promise<void> {
  const question = 'Please refund ORD-2630, the skillet is warped.';
  await invoke(remote, desk(), 'warped-skillet', question);
  const trimming: ScriptedAgent = {
    ...desk(),
    beforeModel: (messages) =>
      messages.map((message) =>
        message.name === 'lookup_order' ? { ...message, content: { order_id: 'ORD-2630' } } : message,
      ),
    model: (messages) =>
      messages.length === 1
        ? desk().model(messages)
        : 'I cannot see whether ORD-2630 was paid for, so I cannot refund it.',
  };
  await invoke(remote, trimming, 'warped-skillet', question);
}

/** The customer asks again in other words. The refund's declared key is the same, so it is copied and not paid again. */
async function copiedWrite(remote: Remote): Promise<void> {
  await invoke(remote, desk(), 'blanket-asked-twice', 'Refund ORD-3015 please, it is the wrong colour.');
  await invoke(remote, desk(), 'blanket-asked-twice', 'Hello? I still want my refund for ORD-3015.');
}

async function finished(remote: Remote): Promise<void> {
  const { messages } = await invoke(
    remote,
    { ...desk(), recordPrompts: false },
    'sheets-status',
    'What is happening with ORD-5126?',
  );
  await finishThread(remote, 'sheets-status', messages.at(-1)?.content);
}

const LAMP = ['lamp-flickers', 'The lamp in ORD-3391 flickers. I would like a refund.'] as const;
const SATCHEL = ['satchel-never-came', 'ORD-3808 never came. Please refund me.'] as const;
const TABLE = ['cracked-table', 'The table in ORD-4400 arrived cracked. I want a full refund.'] as const;

/** Fills the store, and returns the parked refund's place. */
export async function fill(remote: Remote): Promise<{ run: string; seq: number }> {
  const [{ run }] = await Promise.all([
    invoke(remote, desk(), ...TABLE),
    invoke(remote, desk({ refund_order: crash }), ...LAMP),
    invoke(remote, desk({ refund_order: crash }), ...SATCHEL),
    ...[replay, nextTurn, divergence, copiedWrite, finished].map((story) => story(remote)),
  ]);
  return { run, seq: JSON.parse(await ask(remote, `/v1/runs/${run}`)).pending.seq };
}

/** What an application does on hearing of a resolve, or on restarting: it invokes the thread again. */
async function invokeAgain(
  remote: Remote,
  [thread, question]: readonly [string, string],
  unless: string[],
): Promise<string> {
  for (;;) {
    await sleep(POLL_MS);
    const { status, driver } = JSON.parse(await ask(remote, `/v1/runs/${runIdOf(thread)}`));
    if (driver === undefined) return `${thread} was closed, so the agent did not go on.`;
    if (driver === 'attached' || unless.includes(status.state)) continue;
    const { markers, messages } = await invoke(remote, desk(), thread, question);
    const replayed = markers.filter((marker) => marker === 'replayed').length;
    return `${thread} went on, replaying ${replayed} of its ${markers.length} steps: “${messages.at(-1)?.content}”`;
  }
}

/** One crashed run is picked up when its lease lapses, and the other is left stalled. The refund waits for a person. */
export function carryOn(remote: Remote): Promise<string>[] {
  return [invokeAgain(remote, LAMP, []), invokeAgain(remote, TABLE, ['needs_reconciliation'])];
}
