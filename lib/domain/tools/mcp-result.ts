/** The output schema of a tool on an MCP server. The resolve form turns its `content` into one box of text. */
export const MCP_RESULT_SCHEMA = {
  type: 'object',
  required: ['content'],
  properties: {
    content: {
      type: 'array',
      format: 'mcp-content',
      title: 'The tool’s reply',
      description: 'What the tool would have told the agent. The model reads it as written.',
    },
  },
};
