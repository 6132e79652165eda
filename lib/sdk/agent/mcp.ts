/** The tools of the agent's MCP servers. A server's hints suggest each tool's effect, and the operator's overrides decide. */
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import type { Effect } from '@/lib/domain/log/events';
import { contentText } from '@/lib/domain/log/model-reply';
import { parseJson } from '@/lib/json/parse';
import { toJson } from '@/lib/json/print';
import { itemsOf, type Json, member, stringOf } from '@/lib/json/value';
import type { CurrentCall, Report } from '@/lib/sdk/calls';
import { messageOf } from '@/lib/sdk/errors';
import { version } from '@/package.json';
import { type AgentFile, badAgent, type McpServerSpec } from './agent-file';
import { EXACT, httpTransport, StdioTransport } from './mcp-transports';
import { keyVariable } from './model';
import { clipped, recordedResult } from './tool-result';

export interface McpTool {
  name: string;
  description: string | undefined;
  inputSchema: Json;
  effect: Effect;
  /** The dotted path of the input field that identifies a write. */
  keyPath: string | undefined;
  /** Throws if no answer came, since the call may then have happened. */
  call(input: Json, call: CurrentCall): Promise<Report>;
}

export interface McpTools {
  tools: Map<string, McpTool>;
  close(): Promise<void>;
}

/** Of an error's text. */
const LONGEST_FAILURE = 20_000;

/** The SDK's own schemas refuse a whole list for one unusual tool, and a result that has happened for one unusual block. */
const exactResult = z.looseObject({ [EXACT]: z.string() }).transform((result) => parseJson(result[EXACT]));

function transportOf(file: AgentFile, { command, args, env, url, bearer_token_env }: McpServerSpec): Transport {
  if (url) {
    const token = bearer_token_env && process.env[bearer_token_env];
    if (bearer_token_env && !token) throw new Error(`the variable ${bearer_token_env} holds no token`);
    return httpTransport(url, token ? { authorization: `Bearer ${token}` } : {});
  }
  const secrets = [
    keyVariable(file),
    'DRYDOCK_TOKEN',
    'DRYDOCK_ADMIN_TOKEN',
    'DRYDOCK_URL',
    ...file.mcp_servers.map((server) => server.bearer_token_env),
  ];
  const inherited = Object.entries(process.env).filter(([name]) => !secrets.includes(name)) as [string, string][];
  return new StdioTransport({ command: command ?? '', args, env: { ...Object.fromEntries(inherited), ...env } });
}

function effectOf(name: string, hints: Json | undefined, { effect_overrides }: McpServerSpec): Effect {
  if (Object.hasOwn(effect_overrides, name)) return effect_overrides[name] as Effect;
  if (member(hints, 'readOnlyHint')?.text === 'true') return 'read';
  return member(hints, 'idempotentHint')?.text === 'true' ? 'idempotent' : 'write';
}

/** How the protocol's own SDKs word a call that they turned away before its tool began. */
function saysNotStarted(name: string, text: string): boolean {
  const words = text.replace(/^(MCP error -\d+: )+/, '');
  const openings = ['Input validation error:', `Invalid arguments for tool ${name}:`, `Unknown tool: ${name}`];
  return (
    openings.some((opening) => words.startsWith(opening)) ||
    [`Tool ${name} not found`, `Tool ${name} disabled`].includes(words)
  );
}

/** Some servers use the code for bad input also for an output that misses its schema, when the tool has already run. */
function refusedInput({ code, message }: McpError): boolean {
  return code === ErrorCode.MethodNotFound || (code === ErrorCode.InvalidParams && !/output|structured/i.test(message));
}

/** The server turned the request away for want of a session. The protocol says 404, and its SDKs' servers also say 400. */
function sessionHasEnded(error: unknown, { transport }: Client): boolean {
  if (!(error instanceof StreamableHTTPError) || !transport?.sessionId) return false;
  return error.code === 404 || (error.code === 400 && /session|not initialized/i.test(error.message));
}

/** No connection was made, or the server did not let the request in. */
function neverArrived(error: unknown): boolean {
  if (error instanceof StreamableHTTPError) return error.code === 401 || error.code === 403;
  const { code = '' } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
  return ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'].includes(code);
}

/** One server, with a new session whenever the last has ended. */
class Connection {
  #client: Client | undefined;

  constructor(
    private readonly file: AgentFile,
    private readonly server: McpServerSpec,
  ) {}

  async #open(): Promise<Client> {
    if (this.#client?.transport) return this.#client;
    this.#client = new Client({ name: 'drydock', version });
    await this.#client.connect(transportOf(this.file, this.server)).catch(async (error) => {
      await this.close();
      throw new Error(`it did not start: ${messageOf(error)}`);
    });
    return this.#client;
  }

  async close(): Promise<void> {
    const client = this.#client;
    this.#client = undefined;
    await client?.close();
  }

  async #call(name: string, input: Json, call: CurrentCall, mayRenew = true): Promise<Report> {
    // With `retry` the run stops, and makes the call when it is resumed.
    const notCalled = (error: unknown): Report => ({
      failure: `${name} was not called: ${messageOf(error)}.`,
      retry: true,
    });
    const client = await this.#open().catch(notCalled);
    if (!(client instanceof Client)) return client;
    const { key } = call;
    // The SDK would leave a listener on the run's own signal for every call.
    const signal = AbortSignal.any([call.signal]);
    const params = { name, [EXACT]: input.text, _meta: { 'drydock/idempotency_key': key } };
    try {
      const timeout = this.server.timeout_seconds * 1000;
      const result = await client.request({ method: 'tools/call', params }, exactResult, { signal, timeout });
      if (member(result, 'isError')?.text !== 'true') return { value: recordedResult(result) };
      const text = contentText(member(result, 'content')) || member(result, 'structuredContent')?.text;
      const failure = clipped(text ?? 'The tool reported an error.', LONGEST_FAILURE);
      return { failure, declined: saysNotStarted(name, failure) };
    } catch (error) {
      if (sessionHasEnded(error, client)) {
        await this.close();
        return mayRenew ? this.#call(name, input, call, false) : notCalled(error);
      }
      if (neverArrived(error)) return notCalled(error);
      const answered =
        error instanceof McpError &&
        error.code !== ErrorCode.ConnectionClosed &&
        error.code !== ErrorCode.RequestTimeout;
      if (answered && !signal.aborted)
        return { failure: clipped(error.message, LONGEST_FAILURE), declined: refusedInput(error) };
      throw new Error(`${name} gave no answer: ${messageOf(error)}`);
    }
  }

  async tools(): Promise<McpTool[]> {
    const { server } = this;
    const client = await this.#open();
    const listed = new Map<string, Json>();
    let cursor: string | undefined;
    do {
      const page = await client.request({ method: 'tools/list', params: { cursor } }, exactResult);
      for (const tool of itemsOf(member(page, 'tools'))) listed.set(stringOf(member(tool, 'name')) ?? '', tool);
      cursor = stringOf(member(page, 'nextCursor'));
    } while (cursor);
    // A misspelt name would leave a write to be retried on its server's word, or offered after all.
    const { effect_overrides, idempotency_keys, exclude_tools } = server;
    const named = {
      effect_overrides: Object.keys(effect_overrides),
      idempotency_keys: Object.keys(idempotency_keys),
      exclude_tools,
    };
    for (const [key, names] of Object.entries(named)) {
      const unknown = names.find((name) => !listed.has(name));
      if (unknown) throw new Error(`${key} names "${unknown}", which is not one of its tools`);
    }
    for (const name of exclude_tools) listed.delete(name);
    return Array.from(listed, ([name, tool]) => ({
      name,
      description: stringOf(member(tool, 'description')),
      inputSchema: member(tool, 'inputSchema') ?? toJson({}),
      effect: effectOf(name, member(tool, 'annotations'), server),
      keyPath: Object.hasOwn(idempotency_keys, name) ? idempotency_keys[name] : undefined,
      call: (input, call) => this.#call(name, input, call),
    }));
  }
}

export async function connectServers(file: AgentFile): Promise<McpTools> {
  const tools = new Map<string, McpTool>();
  const connections: Connection[] = [];
  const close = async (): Promise<void> => void (await Promise.all(connections.map((one) => one.close())));
  for (const [at, server] of file.mcp_servers.entries()) {
    const connection = new Connection(file, server);
    connections.push(connection);
    try {
      for (const tool of await connection.tools()) {
        if (tools.has(tool.name))
          throw new Error(`another server also has a tool named "${tool.name}": list one in exclude_tools`);
        tools.set(tool.name, tool);
      }
    } catch (error) {
      await close();
      throw badAgent(
        file,
        `mcp_servers[${at}] (${server.command ?? new URL(server.url ?? '').host}): ${messageOf(error)}`,
      );
    }
  }
  return { tools, close };
}
