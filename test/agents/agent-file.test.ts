import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { serveModel } from '@/examples/expenses/scripted-model';
import { resumeAgent, runAgent } from '@/lib/sdk/agent';
import { readAgentFile } from '@/lib/sdk/agent/agent-file';
import { Client } from '@/lib/sdk/client';
import { caseOf } from '@/test/payments';
import { freePort } from '@/test/postgres';
import { runCli } from '@/test/server';
import { scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';

const server = useServer('postgres');
let model, conversation;

/** The input is the list of calls to make, one a turn. */
beforeAll(async () => {
  model = await serveModel(0, (messages) => {
    conversation = messages;
    const [name, input = {}] = JSON.parse(messages[0].content)[(messages.length - 1) / 2] ?? [];
    return [name ? { type: 'tool_use', id: `toolu_${messages.length}`, name, input } : { type: 'text', text: 'Done.' }];
  });
});
afterAll(() => model.close());
afterEach(() => vi.unstubAllEnvs());

const results = () => conversation.filter((_, at) => at > 0 && at % 2 === 0).map(({ content: [result] }) => result);
const log = async (id) => (await server.request('GET', `/v1/client-runs/${id}/log`)).text;

function agentWith(top = '', tables = '', llm = `base_url = "${model.url}"`) {
  const dir = scratchDir();
  const [agent, calls] = [join(dir, 'agent.toml'), join(dir, 'calls')];
  const tools = `[[mcp_servers]]\ncommand = "${process.execPath}"\nargs = ["test/agents/tools-server.mjs"]\nenv = { CALLS = "${calls}" }`;
  writeFileSync(agent, `model = "m"\n${top}\n[llm]\n${llm}\n${tables.replace('TOOLS', tools)}`);
  const options = { agent, client: new Client({ url: server.url, token: server.token }) };
  return {
    agent,
    calls: () => readFileSync(calls, 'utf8').trimEnd().split('\n'),
    run: (input, onStart?) => runAgent({ ...options, input, onStart }),
    resume: (id, input?) => resumeAgent(id, { ...options, input }),
  };
}

test('runs on the filesystem server from npm, with effects from its hints and a key that holds across runs', async () => {
  const dir = scratchDir();
  const path = join(dir, 'note.txt');
  const { run } = agentWith(
    '',
    `[[mcp_servers]]\ncommand = "node_modules/.bin/mcp-server-filesystem"\nargs = ["${dir}"]\neffect_overrides = { write_file = "write" }\nidempotency_keys = { write_file = "path" }`,
  );
  const steps = [
    ['write_file', { path, content: 'first' }],
    ['read_text_file', { path }],
    ['create_directory', { path: join(dir, 'sub') }],
    ['write_file', {}],
    ['invented'],
  ];
  const first = await run(steps);
  expect((await log(first.run)).match(/(?<="effect":")\w+/g)).toEqual(['write', 'read', 'idempotent']);
  expect(results().map(({ is_error }) => is_error)).toEqual([undefined, undefined, undefined, true, true]);

  writeFileSync(path, 'edited since');
  expect(await log((await run(steps)).run)).toContain(`"deduplicated_from":{"run_id":"${first.run}"`);
  expect(results()[1].content).toEqual([{ type: 'text', text: 'edited since' }]);
});

test.each([
  ['flaky_write', 'flaky_write ended with an error: down'],
  ['dying_write', 'dying_write gave no answer'],
])('a read is tried three times, and %s is tried once and parks', async (write, message) => {
  const { run, calls } = agentWith('', 'TOOLS');
  let id;
  await expect(run([['flaky_read'], [write], ['environment']], (started) => (id = started))).rejects.toThrow(message);
  expect(calls()).toEqual(['flaky_read', 'flaky_read', 'flaky_read', write]);
  expect((await server.request('GET', `/api/runs/${id}`)).json.state).toBe('parked');
});

test.each([
  ['steps = 1', 'steps', { steps: 5 }],
  ['tokens = 1', 'tokens', { tokens: 100_000 }],
  ['cost_usd = 0.000001', 'cost_usd', { cost_usd: 1 }],
  ['wall_time_seconds = 0', 'wall_time', { wall_time_seconds: 60 }],
])('with %s it parks, and goes on once extended', async (budget, kind, extend) => {
  const { run, resume } = agentWith('', `[budgets]\n${budget}\n[pricing]\ninput_per_mtok = 5\noutput_per_mtok = 25.0`);
  const parked = await run([['invented']]);
  expect(parked.event.payload.budget.kind).toBe(kind);
  expect((await resume(parked.run)).event.kind).toBe('BudgetExceeded');
  await expect(resume(parked.run, { extend: { hours: 1 } })).rejects.toThrow('$.extend');
  expect((await resume(parked.run, { extend })).event.kind).toBe('RunCompleted');
  const { cost, budgets } = (await server.request('GET', `/api/runs/${parked.run}`)).json;
  expect([cost > 0, budgets[0].observed < budgets[0].limit]).toEqual([true, true]);
});

test('an extension must cover what is already spent, and the wait for it is not spent time', async () => {
  const { run, resume } = agentWith('', '[budgets]\ntokens = 1\nwall_time_seconds = 1.5');
  const parked = await run([['invented'], ['invented']]);
  await expect(resume(parked.run, { extend: { tokens: 1 } })).rejects.toThrow('$.extend.tokens');
  await new Promise((resolve) => setTimeout(resolve, 1500));
  expect((await resume(parked.run, { extend: { tokens: 100_000 } })).event.kind).toBe('RunCompleted');
});

test('a tool can suspend the run for an answer, or put it to sleep', async () => {
  const { run, resume, calls } = agentWith('', 'TOOLS');
  const { run: id, event } = await run([['ask'], ['nap']]);
  expect(event.payload.reason).toBe('Ship it?');
  await caseOf(server, id, 6).act('answer', { input: 'true' });
  expect([(await resume(id)).event.kind, results()[0].content, calls()]).toEqual([
    'SleepStarted',
    'true',
    ['ask', 'nap'],
  ]);
});

test('an answer must fit the output schema', async () => {
  const { run } = agentWith('output_schema = { type = "object", required = ["total"] }');
  const { event } = await run([
    ['salvor_answer', { sum: 1 }],
    ['salvor_answer', { total: 1 }],
  ]);
  expect([event.payload.output.text, results()[0].content]).toEqual([
    '{"total":1}',
    expect.stringContaining('$.total is required'),
  ]);
});

test('a changed agent does not resume, and says what changed; its name and address may change', async () => {
  const { run: id } = await agentWith('', '[budgets]\nsteps = 0\nTOOLS').run([]);
  const changed = agentWith(
    'system_prompt = "Be brief."',
    '[budgets]\nsteps = 0\nTOOLS\neffect_overrides = { ask = "read" }',
  );
  await expect(changed.resume(id)).rejects.toThrow(/agent\.toml: .*tool ask changed, system_prompt was added/);
  expect(
    (
      await agentWith('name = "New"', '[budgets]\nsteps = 0')
        .resume(id)
        .catch((error) => error)
    ).message,
  ).not.toMatch(/name|llm/);
});

test.each([
  ['api_key', { authorization: 'Bearer sk-secret' }],
  ['oauth', { authorization: 'Bearer sk-secret', 'anthropic-beta': 'oauth-2025-04-20' }],
])('an %s goes to the model, and to no log, message or tool', async (kind, expected) => {
  vi.stubEnv('TEST_KEY', 'sk-secret');
  const llm = (url) => `base_url = "${url}"\napi_key_env = "TEST_KEY"\napi_key_kind = "${kind}"`;
  const { run: id } = await agentWith('record_prompts = true', 'TOOLS', llm(model.url)).run([['environment']]);
  expect(await log(id)).toMatch(/request_body.*CALLS/);
  expect(await log(id)).not.toContain('sk-secret');

  let headers;
  const port = await freePort();
  const echoing = createServer((request, response) => {
    headers = request.headers;
    response.writeHead(401).end('bad key sk-secret');
  }).listen(port, '127.0.0.1');
  await expect(agentWith('', '', llm(`http://127.0.0.1:${port}`)).run([])).rejects.toThrow('401 bad key [the API key]');
  expect(headers).toMatchObject(expected);
  echoing.close();
});

test.each([
  ['modle = "m"', '', '$.modle is not a known key'],
  ['', '[budgets]\nsteps = 1.5', '$.budgets.steps must be a whole number'],
  ['', '[budgets]\ncost_usd = 1', '$.budgets.cost_usd needs a [pricing] table'],
  ['', '[[wasm_tools]]\npath = "a"', '$.wasm_tools is not supported'],
  ['', '[[mcp_servers]]\nargs = []', '$.mcp_servers[0] needs exactly one of'],
  ['', 'TOOLS\neffect_overrides = { aks = "write" }', 'effect_overrides names "aks"'],
  ['', '[[mcp_servers]]\ncommand = "no-such-program"', 'mcp_servers[0] (no-such-program): it did not start'],
  ['system_prompt_path = "absent.md"', '', 'system_prompt_path: ENOENT'],
  ['name = unquoted', '', 'line 2'],
])('%j %j is refused, naming the file and %j', async (top, tables, cause) => {
  const { message } = await agentWith(top, tables)
    .run([])
    .catch((error) => error);
  expect(message).toMatch(/agent\.toml: /);
  expect(message).toContain(cause);
});

test('a file saved on Windows is the same agent', () => {
  const { agent } = agentWith('system_prompt = """\nOne.\nTwo."""');
  const before = readAgentFile(agent);
  writeFileSync(agent, `\ufeff${readFileSync(agent, 'utf8').replaceAll('\n', '\r\n')}`);
  expect(readAgentFile(agent)).toEqual(before);
});

test('`run` prints the id first and exits 0 when parked; a missing key starts no run', async () => {
  const run = ({ agent }) =>
    runCli(['run', '--agent', agent, '--input', '[]'], { DRYDOCK_URL: server.url, DRYDOCK_TOKEN: server.token });
  expect(await run(agentWith('', '[budgets]\nsteps = 0'))).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^run [\da-f-]{36}\nparked: over its steps budget/),
  });
  expect(await run(agentWith('', '', 'api_key_env = "ABSENT_KEY"'))).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('ABSENT_KEY holds no API key'),
  });
});
