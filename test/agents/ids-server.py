"""An MCP server in a language whose integers have no limit. Given a port, it speaks HTTP."""

import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("ids", log_level="WARNING")


@server.tool()
def refund(order: int) -> dict[str, int]:
    return {"refund": order + 2}


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
