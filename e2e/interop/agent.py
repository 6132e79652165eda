"""A LangChain agent on Salvor's stock middleware. It refunds one order, and prints what happened as JSON.

Each model call and payment that really runs adds a line to the journal, so a test can count them outside the log.
"""

import argparse
import json
import os
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from salvor import Client
from salvor.langchain import SalvorMiddleware, ToolNeedsResolution, salvor_error

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("thread")
parser.add_argument("journal", type=Path)
args = parser.parse_args()


def journal(line: str) -> None:
    with args.journal.open("a") as file:
        print(line, file=file)


@tool
def lookup_order(order_id: str) -> dict[str, Any]:
    """Find an order."""
    return {"order_id": order_id, "status": "paid", "total_cents": 240_000}


@tool
def refund_large(order_id: str, amount_cents: int) -> dict[str, Any]:
    """Pay a large refund."""
    journal(f"paid {amount_cents}")
    return {"order_id": order_id, "amount_cents": amount_cents, "refund_id": "re_from_tool", "status": "succeeded"}


def call(name: str, **arguments: Any) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": name}])


def reply_to(message: BaseMessage) -> AIMessage:
    if message.type == "human":
        return call("lookup_order", order_id=message.text.split()[-1])
    result = json.loads(message.text)
    if "refund_id" in result:
        return AIMessage(f"Refunded as {result['refund_id']}.")
    return call("refund_large", order_id=result["order_id"], amount_cents=result["total_cents"])


class ScriptedModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: Any, **__: Any) -> BaseChatModel:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        journal("model")
        return ChatResult(generations=[ChatGeneration(message=reply_to(messages[-1]))])


def invoke() -> dict[str, Any]:
    client = Client(os.environ["DRYDOCK_URL"], os.environ.get("DRYDOCK_TOKEN"))
    middleware = SalvorMiddleware(client, record_prompts=True)
    agent = create_agent(ScriptedModel(), [lookup_order, refund_large], middleware=[middleware])
    try:
        state = agent.invoke({"messages": [("human", "Refund ORD-4400")]}, {"configurable": {"thread_id": args.thread}})
    except ToolNeedsResolution as parked:
        return {"stopped": parked.code, "run": parked.run_id, "seq": parked.seq}
    except Exception as error:
        if refusal := salvor_error(error):
            return {"stopped": refusal.code}
        raise
    steps = state["messages"][1:]
    replayed = [step.response_metadata["salvor"].get("replayed", False) for step in steps]
    return {"answer": steps[-1].text, "replayed": replayed}


print(json.dumps(invoke()))
