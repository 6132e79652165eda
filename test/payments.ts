/** Tools that move money, and a driver that speaks `/v1` one request at a time. */
import { randomUUID } from 'node:crypto';
import { LANGCHAIN_AGENT } from '@/lib/domain/log/events';
import type { TestServer } from './server';

export const payment = (name, more, money = '') => `
name = "${name}"
effect = "write"
require_equal = ["order", "cents"]
${more}
input_schema = { type = "object", required = ["order", "cents"] }

[output_schema]
type = "object"
required = ["order", "cents", "receipt", "status"]
properties.order = { type = "string" }
properties.cents = { type = "integer", title = "Amount" }
properties.receipt = { type = "string", pattern = "^re_" }
properties.status = { enum = ["succeeded"] }

[console]
summary = "{cents} refund for {order}"
money = { fields = ["cents"], unit = "minor", currency = "USD"${money} }
provider = "the bank"
link = "https://bank.example/orders/{order}"
provider_id = "receipt"
subject = "order"
`;
const open = (name, effect, more = 'trust_completion = true') =>
  `name = "${name}"\neffect = "${effect}"\n${more}\ninput_schema = {}\noutput_schema = {}\n`;

const TRUSTED = 'trust_completion = true';
const RETRIED = `${TRUSTED}\non_crash = "retry"`;
/** Most tests refund the same order again and again on one server, which would otherwise be held. */
const REPEATS = 'on_repeat = "allow"';

export const PAYMENT_TOOLS = {
  'pay.toml': payment('pay', `${RETRIED}\n${REPEATS}`),
  'pay-once.toml': payment('pay_once', `${TRUSTED}\n${REPEATS}\nidempotency_key = ["order"]`),
  'pay-cash.toml': payment('pay_cash', `${TRUSTED}\n${REPEATS}`),
  'pay-large.toml': payment('pay_large', REPEATS, ', approval_above = 500_000'),
  'pay-strict.toml': payment('pay_strict', REPEATS, ', approval_above = 0, approval_override = false'),
  /** As an operator would declare it, with every default. */
  'refund.toml': payment('refund', `${TRUSTED}\ndeclined = ["^card_declined"]`, ', approval_above = 500_000'),
  'balance.toml': open('balance', 'read'),
  'notify.toml': open('notify', 'write', `${RETRIED}\n${REPEATS}`),
  'post.toml': open('post', 'write', ''),
};

export const paid = (input, receipt = 're_1') => ({ ...input, receipt, status: 'succeeded' });

/** Opens a run, starting it if it is new. `seq` then moves as the stock client's cursor does. */
export async function drive(
  server: TestServer,
  { id = randomUUID(), name = 'thread', thread = true, labels = undefined, token = server.token } = {},
) {
  const opened = await server.request('POST', '/v1/client-runs', { body: { run_id: id }, token });
  if (opened.status >= 300) throw new Error(opened.text);
  const post = (route, body?) =>
    server.request('POST', `/v1/client-runs/${id}/${route}`, {
      body,
      token,
      headers: { 'x-drive-token': opened.json.drive_token },
    });
  const run = {
    id,
    log: opened.json.log,
    seq: 1,
    post,
    append(kind, payload, seq = run.seq++) {
      return post('events', {
        events: [{ run_id: id, seq, schema_version: 1, recorded_at: '1970-01-01T00:00:00Z', event: { kind, payload } }],
      });
    },
    /** Jumps to the log's end, as a new turn does. */
    fork: () => Object.assign(run, { seq: run.log.length }),
    async intent(family, body) {
      run.seq += 2;
      return post(`client-${family}-intent`, { seq: run.seq - 2, ...body });
    },
    begin: (tool, input) => run.intent('tool', { tool, input }),
    complete: (output) => post('client-tool-completion', { seq: run.seq - 2, output }),
    fail: (message = 'declined') => post('client-tool-completion', { seq: run.seq - 2, error: { message } }),
    /** Gives the intent's answer. The call is completed with `output` unless it was settled. */
    async call(tool, input, output = paid(input)) {
      const { json } = await run.begin(tool, input);
      if (!json.settled) await run.complete(output);
      return json;
    },
    /** A model call whose reply asks for a tool or, given `answer`, for none. */
    async model(request_hash, answer?) {
      const { json } = await run.intent('model', { request_hash });
      const response = {
        type: 'ai',
        data: { content: answer ?? '', tool_calls: answer ? [] : [{ name: 'tool', args: {} }] },
      };
      if (!json.settled)
        await post('client-model-completion', {
          seq: run.seq - 2,
          response,
          usage: { input_tokens: 9, output_tokens: 1 },
        });
      return json;
    },
    release: () => post('release'),
    events: async () => (await server.request('GET', `/v1/client-runs/${id}/log`)).json.log.map(({ event }) => event),
    state: async () => (await server.request('GET', `/api/runs/${id}`)).json.state,
    resolve: (output, as = {}) => server.request('POST', `/v1/runs/${id}/resolve`, { body: { output }, ...as }),
  };
  if (run.log.length === 0)
    await run.append(
      'RunStarted',
      { agent_def_hash: thread ? LANGCHAIN_AGENT : 'plain', input: { thread_id: name }, labels },
      0,
    );
  return run;
}

/** A thread that has stopped at an unconfirmed write, at seq 3. */
export async function park(server: TestServer, input = { order: 'ORD-4400', cents: 240000 }, tool = 'pay_large') {
  const run = await drive(server, { name: `orders-${input.order.slice(4)}` });
  await run.model('first');
  await run.begin(tool, input);
  await run.release();
  return Object.assign(run, { input });
}

/** Reads and acts on a case as the console does. An action is made from a fresh view, or `from` an earlier one. */
export function caseOf(server: TestServer, id: string, seq: number, as = {}) {
  const path = `/api/runs/${id}/cases/${seq}`;
  const view = async () => (await server.request('GET', path, as)).json;
  const act = async (verb, body = {}, from = undefined) => {
    const { headHash: expectedHead, seen } = from ?? (await view());
    return server.request('POST', `${path}/${verb}`, {
      ...as,
      body: { requestId: randomUUID(), expectedHead, seen, evidence: 'the bank', ...body },
    });
  };
  return { view, act, confirm: (output, more = {}) => act('resolve', { output: JSON.stringify(output), ...more }) };
}

/** Each inbox item of this run, as `group:seq`. */
export async function inboxOf(server: TestServer, id: string) {
  const { groups } = (await server.request('GET', '/api/inbox')).json;
  return groups.flatMap(({ group, items }) =>
    items.filter(({ runId }) => runId === id).map(({ seq }) => `${group}:${seq}`),
  );
}
