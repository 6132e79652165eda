/** The tools of the agent's MCP servers. A server's hints suggest each tool's effect, and the operator's overrides decide. */
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { CallToolResultSchema, ErrorCode, McpError, type Tool } from '@modelcontextprotocol/sdk/types.js';
import type { Effect } from '@/lib/domain/log/events';
import { contentText } from '@/lib/domain/log/model-reply';
import { toJson } from '@/lib/json/print';
import type { CurrentCall, Report } from '@/lib/sdk/calls';
import { messageOf } from '@/lib/sdk/errors';
import { version } from '@/package.json';
import { type AgentFile, badAgent, type McpServerSpec } from './agent-file';
import { keyVariable } from './model';

export interface McpTool {
  name: string;
  description: string | undefined;
  inputSchema: Tool['inputSchema'];
  effect: Effect;
  /** The dotted path of the input field that identifies a write. */
  keyPath: string | undefined;
  /** Throws if no answer came, since the call may then have happened. */
  call(input: Record<string, unknown>, call: CurrentCall): Promise<Report>;
}

export interface McpTools {
  tools: Map<string, McpTool>;
  close(): Promise<void>;
}

const CALL_TIMEOUT_MS = 600_000;

function transportOf(file: AgentFile, { command, args, env, url, bearer_token_env }: McpServerSpec): Transport {
  if (url) {
    const token = bearer_token_env && process.env[bearer_token_env];
    if (bearer_token_env && !token) throw new Error(`the variable ${bearer_token_env} holds no token`);
    return new StreamableHTTPClientTransport(new URL(url), {
      requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} },
    });
  }
  const secrets = [
    keyVariable(file),
    'DRYDOCK_TOKEN',
    'DRYDOCK_ADMIN_TOKEN',
    'DRYDOCK_URL',
    ...file.mcp_servers.map((server) => server.bearer_token_env),
  ];
  const inherited = Object.entries(process.env).filter(([name]) => !secrets.includes(name)) as [string, string][];
  return new StdioClientTransport({ command: command ?? '', args, env: { ...Object.fromEntries(inherited), ...env } });
}

function effectOf({ name, annotations }: Tool, { effect_overrides }: McpServerSpec): Effect {
  if (Object.hasOwn(effect_overrides, name)) return effect_overrides[name] as Effect;
  if (annotations?.readOnlyHint) return 'read';
  return annotations?.idempotentHint ? 'idempotent' : 'write';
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

async function callTool(
  client: Client,
  name: string,
  input: Record<string, unknown>,
  { key, signal }: CurrentCall,
): Promise<Report> {
  // With `retry` the run stops, and makes the call when it is resumed on a new session.
  const noSession = { failure: `${name} was not called, because its server’s session had ended.`, retry: true };
  if (!client.transport) return noSession;
  const params = { name, arguments: input, _meta: { 'drydock/idempotency_key': key } };
  try {
    // Not `client.callTool`, which throws away a result that misses its output schema although the call has happened.
    const result = await client.request({ method: 'tools/call', params }, CallToolResultSchema, {
      signal,
      timeout: CALL_TIMEOUT_MS,
    });
    if (!result.isError) return { value: result };
    const failure = contentText(toJson(result.content)) || 'The tool reported an error.';
    return { failure, declined: saysNotStarted(name, failure) };
  } catch (error) {
    if (error instanceof StreamableHTTPError && error.code === 404 && client.transport?.sessionId) return noSession;
    const answered =
      error instanceof McpError && error.code !== ErrorCode.ConnectionClosed && error.code !== ErrorCode.RequestTimeout;
    if (answered && !signal.aborted) return { failure: error.message, declined: refusedInput(error) };
    throw new Error(`${name} gave no answer: ${messageOf(error)}`);
  }
}

async function toolsOf(client: Client, server: McpServerSpec): Promise<McpTool[]> {
  const listed: Tool[] = [];
  for (let page = await client.listTools(); ; page = await client.listTools({ cursor: page.nextCursor })) {
    listed.push(...page.tools);
    if (!page.nextCursor) break;
  }
  // A misspelt override would leave a write to be retried on its server's word.
  for (const table of ['effect_overrides', 'idempotency_keys'] as const) {
    const unknown = Object.keys(server[table]).find((name) => !listed.some((tool) => tool.name === name));
    if (unknown) throw new Error(`${table} names "${unknown}", which is not one of its tools`);
  }
  return listed.map((tool) => ({
    name: tool.name,
    description: tool.description,
    inputSchema: tool.inputSchema,
    effect: effectOf(tool, server),
    keyPath: Object.hasOwn(server.idempotency_keys, tool.name) ? server.idempotency_keys[tool.name] : undefined,
    call: (input, call) => callTool(client, tool.name, input, call),
  }));
}

export async function connectServers(file: AgentFile): Promise<McpTools> {
  const tools = new Map<string, McpTool>();
  const clients: Client[] = [];
  const close = async (): Promise<void> => void (await Promise.all(clients.map((client) => client.close())));
  for (const [at, server] of file.mcp_servers.entries()) {
    const client = new Client({ name: 'drydock', version });
    clients.push(client);
    try {
      await client.connect(transportOf(file, server)).catch((error) => {
        throw new Error(`it did not start: ${messageOf(error)}`);
      });
      for (const tool of await toolsOf(client, server)) {
        if (tools.has(tool.name)) throw new Error(`another server also has a tool named "${tool.name}"`);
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
