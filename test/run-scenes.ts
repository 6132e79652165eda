/** Runs for the console's tests and benchmark to look at, all recorded over `/v1`. */
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ask } from '@/lib/cli/remote';
import type { Remote } from '@/lib/sdk/http';
import { refundDesk } from '@/test/refund-desk/agent';
import { invoke, type ScriptedAgent } from '@/test/scripted-agent';

const DESK = join(import.meta.dirname, 'refund-desk', 'tools');
const takesAnything = (name, effect) =>
  `name = "${name}"\neffect = "${effect}"\ntrust_completion = true\ninput_schema = {}\noutput_schema = {}\n`;

/** The refund desk's tools, and a read and a write that take and return anything. The write can be declined. */
export const SCENE_TOOLS = {
  ...Object.fromEntries(readdirSync(DESK).map((file) => [file, readFileSync(join(DESK, file), 'utf8')])),
  'fetch.toml': takesAnything('fetch', 'read'),
  'send.toml': `${takesAnything('send', 'write')}declined = ["said no"]\n`,
};

/** One invoke of the refund desk. */
export function askDesk(remote: Remote, thread: string, question: string, changes: Partial<ScriptedAgent> = {}) {
  return invoke(remote, { ...refundDesk(), ...changes }, thread, question);
}

/** The same question twice. The second time the model is shown less of the order, and so refunds nothing. */
export async function divergedRun(remote: Remote, thread: string, recordPrompts = true) {
  const question = 'Please refund ORD-2630.';
  await askDesk(remote, thread, question, { recordPrompts });
  const { run } = await askDesk(remote, thread, question, {
    recordPrompts,
    beforeModel: (messages) =>
      messages.map((message) =>
        message.role === 'tool' ? { ...message, content: { ...message.content, status: 'unknown' } } : message,
      ),
  });
  return run;
}

/** Turn 2 refunds $42. It is sent again, the model is shown another total, and that try refunds $21. */
export async function divergedRetry(remote: Remote, thread: string) {
  const { messages } = await askDesk(remote, thread, 'Where is ORD-5126?');
  const lookup_order = ({ order_id }) => ({ order_id, status: 'paid', item: 'Mug', total_cents: 4200 });
  const desk = refundDesk({ lookup_order });
  const halved = (sent) =>
    sent.map((message, at) =>
      at > messages.length && message.name === 'lookup_order'
        ? { ...message, content: { ...message.content, total_cents: 2100 } }
        : message,
    );
  const question = `Please refund ORD-${7000 + thread.length}.`;
  await invoke(remote, desk, thread, question, messages);
  return invoke(remote, { ...desk, beforeModel: halved }, thread, question, messages);
}

/** A run driven request by request. Payloads are JSON text, so they reach the server exactly as written. */
export async function startRun(remote: Remote, name: string, head = {}) {
  const id = randomUUID();
  const open = async () => JSON.parse(await ask(remote, '/v1/client-runs', JSON.stringify({ run_id: id }))).drive_token;
  let token = await open();
  const post = (route, body) => ask(remote, `/v1/client-runs/${id}/${route}`, body, { 'x-drive-token': token });
  let length = 0;

  function append(events) {
    const envelopes = events.map((event) => ({
      run_id: id,
      seq: length++,
      schema_version: 1,
      recorded_at: '1970-01-01T00:00:00Z',
      event,
    }));
    return post('events', JSON.stringify({ events: envelopes }));
  }

  await append([{ kind: 'RunStarted', payload: { agent_def_hash: 'scene', input: { thread_id: name }, ...head } }]);
  return {
    id,
    /** Events that are a row each, until the log holds `total`. */
    async fillTo(total) {
      while (length < total) {
        const nodes = Array.from({ length: Math.min(1000, total - length) }, (_, at) => `node-${length + at}`);
        await append(nodes.map((node) => ({ kind: 'NodeEntered', payload: { node } })));
      }
    },
    async begin(tool, input = '{}') {
      await post('client-tool-intent', `{"seq":${length++},"tool":"${tool}","input":${input}}`);
    },
    async complete(output = '{}') {
      await post('client-tool-completion', `{"seq":${length++ - 1},"output":${output}}`);
    },
    async fail(message) {
      await post('client-tool-completion', JSON.stringify({ seq: length++ - 1, error: { message } }));
    },
    async call(tool, input?, output?) {
      await this.begin(tool, input);
      await this.complete(output);
    },
    async think(response, intent = {}) {
      await post('client-model-intent', JSON.stringify({ seq: length++, request_hash: `sha256:${length}`, ...intent }));
      const usage = { input_tokens: 10, output_tokens: 2 };
      await post('client-model-completion', JSON.stringify({ seq: length++ - 1, response, usage }));
    },
    release: () => post('release', '{}'),
    /** Begins another attempt and replays the run's first call, so that the next call starts a path. */
    async forkAfter(tool, input) {
      await this.release();
      token = await open();
      await post('client-tool-intent', `{"seq":1,"tool":"${tool}","input":${input}}`);
    },
  };
}
