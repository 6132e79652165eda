/** An MCP server whose tools misbehave on purpose. It counts its calls in the file named by CALLS. */
import { appendFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const server = new McpServer({ name: 'awkward', version: '1' });
const says = (text, more) => ({ content: [{ type: 'text', text }], ...more });

const TOOLS = {
  flaky_read: [{ readOnlyHint: true }, () => says('down', { isError: true })],
  flaky_write: [{}, () => says('down', { isError: true })],
  dying_write: [{}, () => process.exit(1)],
  environment: [{ readOnlyHint: true }, () => says(JSON.stringify(process.env))],
  ask: [
    {},
    () => says('asked', { _meta: { salvor: { suspend: { reason: 'Ship it?', input_schema: { type: 'boolean' } } } } }),
  ],
  nap: [{}, () => says('rested', { _meta: { salvor: { sleep_until: '2999-01-01T00:00:00Z' } } })],
};

for (const [name, [annotations, answer]] of Object.entries(TOOLS)) {
  server.registerTool(name, { annotations }, () => {
    appendFileSync(process.env.CALLS, `${name}\n`);
    return answer();
  });
}
await server.connect(new StdioServerTransport());
