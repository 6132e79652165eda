"""A LangChain agent on Salvor's stock middleware, which pays through a provider over HTTP and gives up after a moment.

"TOOL ORDER" calls that tool, and anything else is only answered. It prints the answer, or why the invoke stopped.
"""

import os
import sys
from typing import Any

import httpx
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from salvor import Client
from salvor.langchain import SalvorMiddleware, current_tool_call, salvor_error

provider, thread, *questions = sys.argv[1:]


def pay(order: str, cents: int) -> str:
    return httpx.post(provider, json={"order": order, "key": current_tool_call().key}, timeout=0.5).text


class ScriptedModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: Any, **__: Any) -> BaseChatModel:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        last = messages[-1]
        name, *order = last.text.split()
        asks = last.type == "human" and order
        calls = [{"name": name, "args": {"order": order[0], "cents": 500}, "id": "call"}] if asks else []
        return ChatResult(generations=[ChatGeneration(message=AIMessage(f"after {last.text}", tool_calls=calls))])


tools = [StructuredTool.from_function(pay, name=name, description="Pay.") for name in ("refund", "resent")]
for question in questions:
    recorder = SalvorMiddleware(Client(os.environ["DRYDOCK_URL"], os.environ["DRYDOCK_TOKEN"]), on_fork=lambda _: None)
    retries = [ToolRetryMiddleware(initial_delay=0)] if os.environ.get("RETRY") else []
    agent = create_agent(ScriptedModel(), tools, middleware=[*retries, recorder])
    try:
        print(agent.invoke({"messages": [("human", question)]}, {"configurable": {"thread_id": thread}})["messages"][-1].text)
    except Exception as error:
        print("stopped:", getattr(salvor_error(error), "code", type(error).__name__))
