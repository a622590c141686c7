"""noloss in LangChain: a middleware that goes where `SummarizationMiddleware` does.

agent = create_agent(model, tools, middleware=[CompactionMiddleware()])
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal
from uuid import uuid4

from langchain.agents.middleware import AgentMiddleware, AgentState
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AnyMessage, BaseMessage, RemoveMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.runtime import Runtime

from noloss import _tools
from noloss._results import Kind
from noloss._thread import Options, Path, Thread

__all__ = ["CompactionMiddleware", "Trigger"]

Trigger = tuple[Literal["messages", "tokens"], int]
"""How many messages, or about how many tokens, set off a compaction. The seed is not counted."""

# The field in which a seed, or a call of a tool, names its thread.
_THREAD = "noloss_thread"


class CompactionMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Replaces a long history with a gated seed and the last turn, and asks no model.

    Without a `thread`, each conversation gets its own in `db`, named by its `thread_id`. With
    `tools`, the agent can note and close items, and read what a seed left out. If the gate fails,
    the run ends with `noloss.Parked`, and the state is left as it was.
    """

    def __init__(
        self,
        thread: Thread | None = None,
        *,
        db: Path | None = None,
        options: Options | None = None,
        trigger: Trigger | Sequence[Trigger] = ("tokens", 25_000),
        token_counter: Callable[[Iterable[BaseMessage]], int] = count_tokens_approximately,
        tools: bool = False,
    ) -> None:
        super().__init__()
        self._thread, self._db, self._options = thread, db, options
        self._counters: dict[str, Callable[[list[AnyMessage]], int]] = {
            "messages": len,
            "tokens": token_counter,
        }
        given: Any = [trigger] if isinstance(trigger[0], str) else trigger
        self._triggers: list[Trigger] = list(given)
        if any(unit not in self._counters or size < 1 for unit, size in self._triggers):
            raise ValueError(f'a trigger is ("messages", N) or ("tokens", N), not {trigger!r}')
        self.tools = self._make_tools() if tools else []

    def before_model(self, state: AgentState[Any], runtime: Runtime[Any]) -> dict[str, Any] | None:
        messages = state["messages"]
        if not self._is_due(messages):
            return None
        thread = self.thread_of(messages)
        return _replacing(messages, thread.compact(messages), thread)

    async def abefore_model(
        self, state: AgentState[Any], runtime: Runtime[Any]
    ) -> dict[str, Any] | None:
        messages = state["messages"]
        if not self._is_due(messages):
            return None
        thread = self.thread_of(messages)
        return _replacing(messages, await thread.acompact(messages), thread)

    def thread_of(self, messages: Sequence[AnyMessage]) -> Thread:
        """The thread of the conversation that is running."""
        if self._thread:
            return self._thread
        config = get_config().get("configurable", {})
        # An agent that a tool runs inherits the `thread_id` of another conversation.
        callers = config.get("checkpoint_ns", "").split("|")[:-1]
        is_delegate = any(caller.startswith("tools:") for caller in callers)
        names = [
            None if is_delegate else config.get("thread_id"),
            *(it.additional_kwargs.get(_THREAD) for it in messages),
            *(it.response_metadata.get(_THREAD) for it in messages),
            # Conversations can share a message and its id, so no name is made from one.
            uuid4(),
        ]
        name = next(name for name in names if name is not None)
        if messages and getattr(messages[-1], "tool_calls", None):
            # A tool asks, and no seed may hold the name yet, so the call's own message keeps it.
            name = messages[-1].response_metadata.setdefault(_THREAD, str(name))
        return Thread(_tools.thread_name(name), self._db, options=self._options)

    def _is_due(self, messages: list[AnyMessage]) -> bool:
        said = [message for message in messages if _THREAD not in message.additional_kwargs]
        return any(self._counters[unit](said) >= size for unit, size in self._triggers)

    def _make_tools(self) -> list[BaseTool]:
        def thread(runtime: ToolRuntime) -> Thread:
            return self.thread_of(runtime.state["messages"])

        @tool(description=_tools.NOTE)
        def noloss_note(runtime: ToolRuntime, kind: Kind, text: str, why: str | None = None) -> str:
            return _tools.note(thread(runtime), kind, text, why)

        @tool(description=_tools.CLOSE)
        def noloss_close(runtime: ToolRuntime, id: str, how: str | None = None) -> str:
            return _tools.close(thread(runtime), id, how)

        @tool(description=_tools.ITEMS)
        def noloss_items(runtime: ToolRuntime) -> str:
            return _tools.items(thread(runtime))

        @tool(description=_tools.SEARCH)
        def noloss_search(runtime: ToolRuntime, text: str) -> str:
            return _tools.search(thread(runtime), text)

        @tool(description=_tools.SHOW)
        def noloss_show(runtime: ToolRuntime, id: str, offset: int = 0) -> str:
            return _tools.show(thread(runtime), id, offset)

        return [noloss_note, noloss_close, noloss_items, noloss_search, noloss_show]


def _replacing(old: list[AnyMessage], short: list[AnyMessage], thread: Thread) -> dict[str, Any]:
    kept = {id(message) for message in old}
    for seed in (message for message in short if id(message) not in kept):
        seed.additional_kwargs[_THREAD] = thread.name
    return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), *short]}
