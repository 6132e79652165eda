/** An MCP server that pays a claim and then ends as the claim's `ending` says. Each payment adds a line to the file PAID. */
import { appendFileSync } from 'node:fs';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from '@modelcontextprotocol/sdk/types.js';

const server = new Server({ name: 'payments', version: '1' }, { capabilities: { tools: {} } });
const inputSchema = { type: 'object', required: ['order', 'cents'], properties: { cents: { type: 'integer' } } };
const tools = ['claim', 'keyed'].map((name) => ({ name, inputSchema }));

server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
server.setRequestHandler(CallToolRequestSchema, ({ params: { arguments: input } }) => {
  if (input.cents < 0) throw new McpError(ErrorCode.InvalidParams, 'cents must be positive');
  appendFileSync(process.env.PAID, `${input.cents}\n`);
  if (input.ending === 'internal error') throw new McpError(ErrorCode.InternalError, 'upstream timed out');
  if (input.ending === 'bad output') throw new McpError(ErrorCode.InvalidParams, 'Output validation error: no receipt');
  return { content: [{ type: 'text', text: input.ending ?? 'paid' }], isError: input.ending === 'isError' };
});
await server.connect(new StdioServerTransport());
