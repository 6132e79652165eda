"""An expense book as an MCP server. It knows nothing of Drydock.

It speaks over stdio or, given a port as its argument, over HTTP.
"""

import json
import os
import sys
from collections import Counter
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

BOOK = Path(os.environ.get("EXPENSES_LEDGER") or Path(__file__).with_name("ledger.jsonl"))
READS = ToolAnnotations(read_only_hint=True)

server = MCPServer("expenses", log_level="WARNING")


def entries() -> list[dict]:
    lines = BOOK.read_text(encoding="utf-8-sig").splitlines() if BOOK.exists() else []
    return [json.loads(line) for line in lines if line.strip()]


# The hint is wrong, as hints can be: a second call adds a second line. agent.toml overrides it.
@server.tool(annotations=ToolAnnotations(idempotent_hint=True), structured_output=False)
def add_expense(amount: float, category: str, note: str = "") -> str:
    """Add one expense, in dollars, to the book."""
    with BOOK.open("a", encoding="utf-8") as book:
        book.write(json.dumps({"amount": amount, "category": category, "note": note}) + "\n")
    return f"Recorded ${amount:.2f} in {category}."


@server.tool(annotations=READS, structured_output=False)
def list_expenses() -> str:
    """Give every expense in the book, oldest first."""
    return json.dumps(entries())


@server.tool(annotations=READS, structured_output=False)
def total_by_category() -> str:
    """Give the sum spent in each category."""
    cents: Counter[str] = Counter()
    for entry in entries():
        cents[entry["category"]] += round(entry["amount"] * 100)
    return ", ".join(f"{category} ${total / 100:.2f}" for category, total in sorted(cents.items())) or "Nothing yet."


if __name__ == "__main__":
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
