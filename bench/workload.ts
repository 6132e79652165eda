/** Refund conversations over `/v1`, the same for any server that speaks the protocol. */
import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { LANGCHAIN_AGENT } from '@/lib/domain/log/events';
import { Client, Recorder } from '@/lib/sdk';

const declare = (name, effect, more) =>
  `name = "${name}"\neffect = "${effect}"\n${more}\ninput_schema = { type = "object", required = ["order"] }\noutput_schema = { type = "object", required = ["order"] }\n`;

export const WORKLOAD_TOOLS = {
  'find.toml': declare('find', 'read', 'trust_completion = true'),
  'refund.toml': declare(
    'refund',
    'write',
    'trust_completion = true\nrequire_equal = ["order"]\nidempotency_key = ["order"]',
  ),
  'wire.toml': declare('wire', 'write', 'trust_completion = false'),
};

const VOCABULARY =
  'the a was for and kettle boots arrived cracked wrong size colour returned label warehouse receipt store credit sorry'.split(
    ' ',
  );
const prose = (words) =>
  Array.from({ length: words }, () => VOCABULARY[Math.floor(Math.random() * VOCABULARY.length)]).join(' ');

/** A second refund of one order would be held, so the number is long enough never to come up twice. */
const newOrder = () => `ORD-${randomInt(2 ** 48 - 1)}`;

const USAGE = { input_tokens: 700, output_tokens: 50 };
const replyFor = (order, tool?) => ({
  type: 'ai',
  data: { content: prose(45), tool_calls: tool ? [{ name: tool, args: { order }, id: 'call_1' }] : [] },
});

export const EVENTS_PER_CONVERSATION = 11;

/** `onAnswer` hears how long each request took. */
export function connect({ url, token }: { url: string; token?: string }, onAnswer = (_ms: number) => {}) {
  const pool = new Pool(url);
  const orders = [];
  const authorization = token ? { authorization: `Bearer ${token}` } : {};

  /** Through undici's lowest layer, because the load shares its cores with the server. */
  const send = (path, body?, headers = {}) =>
    new Promise<Record<string, never>>((resolve, reject) => {
      const chunks = [];
      const began = performance.now();
      let status = 0;
      pool.dispatch(
        {
          path,
          method: body ? 'POST' : 'GET',
          headers: { ...authorization, ...headers },
          body: body && JSON.stringify(body),
        },
        {
          onConnect() {},
          onError: reject,
          onHeaders(code) {
            status = code;
            return true;
          },
          onData: (chunk) => chunks.push(chunk) > 0,
          onComplete() {
            onAnswer(performance.now() - began);
            const text = Buffer.concat(chunks).toString();
            if (status < 300) resolve(JSON.parse(text));
            else reject(new Error(`${path}: ${status} ${text}`));
          },
        },
      );
    });

  async function thread() {
    const id = randomUUID();
    const order = newOrder();
    const intents = [];
    let headers;
    let length = 0;
    const post = (route, body = {}) => send(`/v1/client-runs/${id}/${route}`, body, headers);
    const open = async () => {
      headers = { 'x-drive-token': (await send('/v1/client-runs', { run_id: id })).drive_token };
    };
    const append = (events) =>
      post('events', {
        events: events.map((event) => ({
          run_id: id,
          seq: length++,
          schema_version: 1,
          recorded_at: '1970-01-01T00:00:00Z',
          event,
        })),
      });
    async function call(family, intent, completion?) {
      const seq = length;
      length += 2;
      intents.push([`client-${family}-intent`, { seq, ...intent }]);
      await post(...intents.at(-1));
      if (completion) await post(`client-${family}-completion`, { seq, ...completion });
    }
    const model = (tool?) =>
      call('model', { request_hash: randomUUID() }, { response: replyFor(order, tool), usage: USAGE });
    const tool = (name) =>
      call(
        'tool',
        { tool: name, input: { order, cents: 1999 } },
        name === 'wire' ? undefined : { output: { order, id: randomUUID() } },
      );

    await open();
    await append([
      { kind: 'RunStarted', payload: { agent_def_hash: LANGCHAIN_AGENT, input: { thread_id: `thread-${order}` } } },
    ]);
    return {
      id,
      order,
      model,
      tool,
      release: () => post('release'),
      async addCalls(events) {
        while (length < events) await (length % 4 === 1 ? model('find') : tool('find'));
      },
      /** In batches, since a peer takes minutes to record this many calls. */
      async pad(events) {
        const filler = () => ({ kind: 'NodeSkipped', payload: { node: 'filler', reason: prose(60) } });
        while (length < events) await append(Array.from({ length: Math.min(1000, events - length) }, filler));
      },
      async replay() {
        await open();
        for (const intent of intents) await post(...intent);
        await post('release');
      },
    };
  }

  async function conversation() {
    const run = await thread();
    for (const name of ['find', 'refund']) {
      await run.model(name);
      await run.tool(name);
    }
    await run.model();
    await run.release();
    orders.push(run.order);
  }

  /** The same events through Drydock's SDK, which only Drydock speaks. */
  async function sdkConversation(client) {
    const order = newOrder();
    const head = { agent_def_hash: LANGCHAIN_AGENT, input: { thread_id: `thread-${order}` } };
    const run = await Recorder.open(client, randomUUID(), { head, onFork() {} });
    const model = (tool?) =>
      run.model({ hash: randomUUID() }, async () => ({ value: replyFor(order, tool), usage: USAGE }));
    for (const name of ['find', 'refund']) {
      await model(name);
      await run.tool({ name, input: { order, cents: 1999 } }, async () => ({ value: { order, id: randomUUID() } }));
    }
    await model();
    await run.release({ answered: true });
    orders.push(order);
  }

  /** Agents hold conversations side by side while `more` says so. Each has a connection of its own. */
  async function converse(agents, more, onSdk = false) {
    const agent = async () => {
      const client = onSdk && new Client({ url, token });
      while (more()) await (client ? sdkConversation(client) : conversation());
    };
    await Promise.all(Array.from({ length: agents }, agent));
  }

  function addConversations(count) {
    let left = count;
    return converse(32, () => left-- > 0);
  }

  /** Of Drydock alone: resolves once search finds 20 conversations spread over all that were held, the last included. */
  async function untilIndexed() {
    for (let nth = 1; nth <= 20; nth++) {
      const order = orders[Math.ceil((nth * orders.length) / 20) - 1];
      while ((await send(`/v1/runs?q=${order}`)).runs.length === 0) await sleep(100);
    }
  }

  return { send, orders, thread, converse, addConversations, untilIndexed };
}
