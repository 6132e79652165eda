/** What an agent file's agent sends to the Messages API and to MCP servers, and makes of their answers. */
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { InMemoryEventStore } from '@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { preparePython } from '@/examples/expenses/python';
import { streamOf } from '@/examples/expenses/scripted-model';
import { resumeAgent, runAgent } from '@/lib/sdk/agent';
import { Client } from '@/lib/sdk/client';
import { freePort } from '@/test/postgres';
import { scratchDir } from '@/test/store';
import { useServer } from '@/test/use-server';

const server = useServer('postgres');
const USAGE = { input_tokens: 1, output_tokens: 1 };
const SCHEMA = 'output_schema = { type = "object" }';
const says = (words, stop_reason = 'end_turn') => ({ content: [{ type: 'text', text: words }], stop_reason });
const calls = (name, input = {}, stop_reason = 'tool_use') => ({
  content: [{ type: 'tool_use', id: randomUUID(), name, input }],
  stop_reason,
});
const get = async (path) => server.request('GET', path);

async function listen(handle) {
  const http = createServer(handle).listen(0, '127.0.0.1');
  await once(http, 'listening');
  onTestFinished(() => http.close().closeAllConnections());
  return { http, url: `http://127.0.0.1:${http.address().port}` };
}

/** The model gives `replies` in turn. One that is a function is called first, and one that is a string is sent as it is. */
async function agentOf(replies, top = '', tables = '') {
  const bodies = [];
  const { url } = await listen(async (request, response) => {
    bodies.push(await text(request));
    const next = replies[bodies.length - 1] ?? says('Done.');
    const reply = typeof next === 'function' ? await next() : next;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(typeof reply === 'string' ? reply : streamOf({ role: 'assistant', usage: USAGE, ...reply }));
  });
  const options = {
    agent: join(scratchDir(), 'agent.toml'),
    client: new Client({ url: server.url, token: server.token }),
  };
  writeFileSync(options.agent, `model = "m"\n${top}\n[llm]\nbase_url = "${url}"\n${tables}`);
  let id;
  return {
    bodies,
    run: () => runAgent({ ...options, input: 'Go', onStart: (run) => (id = run) }),
    resume: () => resumeAgent(id, options),
    state: async () => (await get(`/api/runs/${id}`)).json.state,
    log: async () => (await get(`/v1/client-runs/${id}/log`)).text,
    /** What the model was last shown of a tool's result. */
    shown: () => JSON.parse(bodies.at(-1)).messages.at(-1).content[0].content,
  };
}

/** An HTTP server on the MCP SDK. `unknown` is its answer to a session that it does not have. */
async function mcpOf(tools, { unknown = [404, 'Session not found'], ...options } = {}) {
  const [sessions, made] = [new Map(), []];
  const { http, url } = await listen(async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return response.writeHead(unknown[0]).end(unknown[1]);
    if (id) return sessions.get(id).handleRequest(request, response);
    const onsessioninitialized = (session) => sessions.set(session, transport);
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized,
      ...options,
    });
    const mcp = new Server({ name: 'test', version: '1' }, { capabilities: { tools: {} } });
    mcp.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: Object.entries(tools).map(([name, { run: _run, ...tool }]) => ({
        name,
        inputSchema: { type: 'object' },
        ...tool,
      })),
    }));
    mcp.setRequestHandler(
      CallToolRequestSchema,
      ({ params: { name } }, extra) => made.push(name) && (tools[name].run?.(extra) ?? { content: [] }),
    );
    await mcp.connect(transport);
    return transport.handleRequest(request, response);
  });
  return { http, sessions, made, table: `[[mcp_servers]]\nurl = "${url}"` };
}

describe('a model', () => {
  test.each([
    ['refuses', [says('No.', 'refusal')], '', 'stopped for refusal', 1],
    ['refuses, under a schema', [says('No.', 'refusal')], SCHEMA, 'stopped for refusal', 1],
    ['is cut off', [says('The total is', 'max_tokens')], '', 'Raise max_response_tokens', 1],
    ['runs out of context', [says('The', 'model_context_window_exceeded')], '', 'context_window', 1],
    ['is cut off in every call', Array(9).fill(calls('pay', '{"cents":1', 'max_tokens')), '', 'cut off', 3],
    ['never gives its answer', [], SCHEMA, 'replied 3 times without calling', 3],
  ])('that %s fails the run', async (_how, replies, top, error, asked) => {
    const { run, bodies } = await agentOf(replies, top);
    expect([(await run()).event, bodies.length]).toMatchObject([
      { kind: 'RunFailed', payload: { error: expect.stringContaining(error) } },
      asked,
    ]);
  });

  test('is streamed, has room to think, and is reminded of the answer instead of being forced', async () => {
    const { run, bodies } = await agentOf(
      [says('It is 7.'), calls('salvor_answer', '{"id":9007199254740993}')],
      SCHEMA,
    );
    expect((await run()).event.payload.output.text).toBe('{"id":9007199254740993}');
    expect(JSON.parse(bodies[0])).toMatchObject({ stream: true, max_tokens: 32_000 });
    expect(bodies[0]).not.toContain('tool_choice');
  });

  test('has its cached tokens counted', async () => {
    const usage = { ...USAGE, cache_read_input_tokens: 900, cache_creation_input_tokens: 98 };
    const { run } = await agentOf([{ ...calls('invented'), usage }], '', '[budgets]\ntokens = 500');
    expect((await run()).event.payload.observed.text).toBe('1000.0');
  });

  test.each([
    ['ends early', (whole) => whole.slice(0, whole.indexOf('event: message_delta'))],
    [
      'ends in an error',
      (whole) =>
        whole.replace(/event: message_delta.*/s, 'event: error\ndata: {"error":{"type":"overloaded_error"}}\n\n'),
    ],
    ['holds broken JSON', (whole) => whole.replace('1}"', '1"')],
  ])('whose stream %s has no call made, and is asked again on a resume', async (_how, damage) => {
    const { table, made } = await mcpOf({ pay: {} });
    const { run, resume } = await agentOf(
      [damage(streamOf({ ...calls('pay', { cents: 1 }), usage: USAGE }))],
      '',
      table,
    );
    await expect(run()).rejects.toThrow('The model call failed');
    expect([(await resume()).event.kind, made]).toEqual(['RunCompleted', []]);
  });
});

test.each(['stdio', 'HTTP'])(
  'a long integer keeps its digits from model to tool to log and back, over %s',
  async (transport) => {
    const [python, script, port] = [preparePython(), 'test/agents/ids-server.py', await freePort()];
    const url = `http://127.0.0.1:${port}/mcp`;
    if (transport === 'HTTP') {
      const child = spawn(python, [script, `${port}`], { stdio: 'ignore' });
      onTestFinished(() => void child.kill('SIGKILL'));
      await expect.poll(() => fetch(url, { method: 'PUT' }).then(Boolean, () => false), { timeout: 50_000 }).toBe(true);
    }
    const table = transport === 'HTTP' ? `url = "${url}"` : `command = "${python}"\nargs = ["${script}"]`;
    const { run, log, bodies } = await agentOf(
      [calls('refund', '{"order":9007199254740993}')],
      '',
      `[[mcp_servers]]\n${table}`,
    );
    await run();
    expect(await log()).toMatch(
      /"tool":"refund","input":{"order":9007199254740993}.*"structuredContent":{"refund":9007199254740995}/,
    );
    expect(bodies[1]).toMatch(/"input":{"order":9007199254740993}.*9007199254740995/);
  },
);

describe('an MCP server’s', () => {
  test('tools are offered under names and schemas that the API takes, less those excluded', async () => {
    const by = (field) => ({
      properties: { kind: { const: field }, [field]: { type: 'string' } },
      required: ['kind', field],
    });
    const { table, made } = await mcpOf({
      'orders.find': { inputSchema: { anyOf: [by('id'), { $ref: '#/$defs/email' }], $defs: { email: by('email') } } },
      'a.b': {},
      a_b: {},
      drop: {},
    });
    const replies = [
      calls('orders_find', { kind: 'id' }),
      calls('orders_find', { kind: 'id', id: '1' }),
      calls('drop'),
    ];
    const { run, bodies, log } = await agentOf(replies, '', `${table}\nexclude_tools = ["drop"]`);
    await run();
    const { tools } = JSON.parse(bodies[0]);
    expect(tools.map(({ name }) => name)).toEqual(['orders_find', expect.stringMatching(/^a_b_\w{8}$/), 'a_b']);
    expect(tools[0].input_schema).toEqual({
      type: 'object',
      $defs: { email: by('email') },
      properties: {
        kind: { anyOf: [{ const: 'id' }, { const: 'email' }] },
        id: { type: 'string' },
        email: { type: 'string' },
      },
      required: ['kind'],
    });
    expect([made, await log()]).toEqual([['orders.find'], expect.stringContaining('"tool":"orders.find"')]);
    await expect((await agentOf([], '', `${table}\nexclude_tools = ["dorp"]`)).run()).rejects.toThrow(
      'exclude_tools names "dorp"',
    );
  });

  const said = (words) => ({ type: 'text', text: words });
  const [sound, pdf] = ['RIFF', '%PDF-1.7'].map((start) => Buffer.from(start.padEnd(300_000)).toString('base64'));
  const audio = { type: 'audio', mimeType: 'audio/wav', data: sound };
  const notShown = said('[Not shown: audio/wav, 300000 bytes]');

  test.each([
    [
      'structured data',
      { content: [said('Found.')], structuredContent: { id: 7 } },
      [said('Found.'), said('{"id":7}')],
    ],
    [
      'structured data that repeats its text',
      { content: [said('{ "id": 7 }')], structuredContent: { id: 7 } },
      [said('{ "id": 7 }')],
    ],
    [
      'sound',
      { content: [audio], structuredContent: { name: 'a', sound } },
      [notShown, said('{"name":"a","sound":"[the file above]"}')],
    ],
    [
      'a PDF',
      { content: [{ type: 'resource', resource: { uri: 'file:///a.pdf', mimeType: 'application/pdf', blob: pdf } }] },
      [{ type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: pdf } }],
    ],
  ])('result with %s reaches the model', async (_what, result, blocks) => {
    const { table } = await mcpOf({ find: { run: () => result } }, { enableJsonResponse: true });
    const { run, shown } = await agentOf([calls('find')], '', table);
    await run();
    expect(shown()).toEqual(blocks);
  });

  test('result of 9 MB is cut short, and the run goes on', async () => {
    const dir = scratchDir();
    const path = join(dir, 'large.txt');
    writeFileSync(path, 'x'.repeat(9_000_000));
    const table = `[[mcp_servers]]\ncommand = "node_modules/.bin/mcp-server-filesystem"\nargs = ["${dir}"]`;
    const { run, shown } = await agentOf([calls('read_text_file', { path })], 'max_result_chars = 1000', table);
    expect((await run()).event.kind).toBe('RunCompleted');
    expect(shown()).toEqual([said(expect.stringMatching(/^x{999}…\n\[Cut short/))]);
  });

  test.each([
    [404, 'Session not found'],
    [400, 'Bad Request: No valid session ID provided'],
  ])('session that has ended with %i is renewed, and the write is made once', async (...unknown) => {
    const { table, made, sessions } = await mcpOf({ pay: {} }, { unknown });
    const { run } = await agentOf([() => [sessions.clear(), calls('pay')][1]], '', table);
    expect([(await run()).event.kind, made]).toEqual(['RunCompleted', ['pay']]);
  });

  test('absence before a write parks nothing, and the write is made on a resume', async () => {
    const { table, made, http } = await mcpOf({ pay: {} });
    const { port } = http.address();
    async function stopThenPay() {
      http.close().closeAllConnections();
      // Until then, a request could still go out on a connection that was open.
      const refused = () => fetch(`http://127.0.0.1:${port}`).catch(({ cause }) => cause.code);
      while ((await refused()) !== 'ECONNREFUSED');
      return calls('pay');
    }
    const { run, resume, state } = await agentOf([stopThenPay], '', table);
    await expect(run()).rejects.toThrow('pay was not called');
    expect(await state()).toBe('stalled');
    await once(http.listen(port, '127.0.0.1'), 'listening');
    expect([(await resume()).event.kind, made]).toEqual(['RunCompleted', ['pay']]);
  });

  test.each([
    ['a plain stream', {}],
    ['a stream that can be taken up again', { eventStore: new InMemoryEventStore(), retryInterval: 10 }],
  ])('death during a write, on %s, parks it without waiting for the timeout', async (_how, options) => {
    async function die({ sendRequest }) {
      // The agent's answer shows that it is reading the stream.
      await sendRequest({ method: 'ping' }, z.object({}));
      http.close().closeAllConnections();
      await new Promise(() => {});
    }
    const { table, http } = await mcpOf({ pay: { run: die } }, options);
    const { run, state } = await agentOf([calls('pay')], '', table);
    await expect(run()).rejects.toThrow('pay gave no answer');
    expect(await state()).toBe('parked');
  });

  test('stream that it closes on purpose is taken up again', async () => {
    const run = ({ closeSSEStream }) => [closeSSEStream(), sleep(300, { content: [said('Paid.')] })][1];
    const { table } = await mcpOf({ pay: { run } }, { eventStore: new InMemoryEventStore(), retryInterval: 10 });
    const agent = await agentOf([calls('pay')], '', table);
    await agent.run();
    expect(agent.shown()).toEqual([said('Paid.')]);
  });

  test('silence ends a call at its timeout_seconds', async () => {
    const { table } = await mcpOf({ pay: { run: () => new Promise(() => {}) } });
    await expect((await agentOf([calls('pay')], '', `${table}\ntimeout_seconds = 0.05`)).run()).rejects.toThrow(
      'timed out',
    );
  });
});
