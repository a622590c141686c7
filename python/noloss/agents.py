"""noloss in the OpenAI Agents SDK: gated handoffs, a session that compacts, and tools.

triage = Agent(..., handoffs=[handoff(billing, input_filter=input_filter(thread))])
await Runner.run(triage, "…", session=Session(thread))
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

import agents
from agents import (
    FunctionTool,
    HandoffInputData,
    HandoffOutputItem,
    ItemHelpers,
    RunContextWrapper,
    SessionSettings,
    SQLiteSession,
    ToolApprovalItem,
    TResponseInputItem,
    function_tool,
)

from noloss import _tools
from noloss._history import History
from noloss._results import Kind
from noloss._thread import Thread

__all__ = ["Session", "ThreadSource", "input_filter", "tools"]

ThreadSource = Thread | Callable[[RunContextWrapper[Any]], Thread]
"""A thread, or a function that gives each run's, for an agent that serves many conversations."""

# Stores differ in which fields of an item they keep, so a seed is known by its text.
_SEED_OPENING = "[noloss seed "


def input_filter(thread: ThreadSource) -> Callable[[HandoffInputData], Awaitable[HandoffInputData]]:
    """A handoff's `input_filter`. The next agent gets a gated seed and the last turn.

    If the gate fails, the run ends with `noloss.Parked`.
    """

    async def gate(data: HandoffInputData) -> HandoffInputData:
        own = _thread_of(thread, data.run_context)
        earlier = data.input_history
        history = ItemHelpers.input_to_new_input_list(
            earlier if isinstance(earlier, str) else list(earlier)
        )
        made = [
            (item, item.to_input_item())
            for item in (*data.pre_handoff_items, *data.new_items)
            if not isinstance(item, ToolApprovalItem)
        ]
        history += [as_input for _, as_input in made]
        targets = [it.target_agent.name for it, _ in made if isinstance(it, HandoffOutputItem)]
        handoff = await own.ahandoff(targets[-1] if targets else "the next agent", history)
        short = await asyncio.to_thread(
            lambda: History(history).with_seed(handoff.seed, own.options.tail_bytes)
        )
        # This run's items stay items. As input they would be in `to_input_list()` twice.
        item_of = {id(as_input): item for item, as_input in made}
        kept = {id(item_of[id(it)]) for it in short if id(it) in item_of}
        # `new_items` stay as they are, so that a session still stores them.
        return data.clone(
            input_history=tuple(it for it in short if id(it) not in item_of),
            pre_handoff_items=tuple(it for it in data.pre_handoff_items if id(it) in kept),
            input_items=tuple(it for it in data.new_items if id(it) in kept),
        )

    return gate


class Session:
    """A session whose history is compacted through the gate once it passes `max_bytes`.

    It only ever appends to `store`, which is in memory unless one is given: the seed and the last
    turn go after the items that they replace, and reading starts at the newest seed.
    """

    def __init__(
        self, thread: Thread, store: agents.Session | None = None, *, max_bytes: int = 100_000
    ) -> None:
        self.thread = thread
        self.store = SQLiteSession(thread.name) if store is None else store
        self.max_bytes = max_bytes
        self.session_id = self.store.session_id
        self.session_settings: SessionSettings | None = None

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The history from the newest seed on. With a `limit`, the seed still comes first."""
        seed, rest = await self._since_seed()
        return seed + (rest if limit is None else rest[max(len(rest) - limit, 0) :])

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Stores items. Between two turns, a long history is compacted."""
        # In the middle of a turn the runner may still take items back. A turn that ends in a
        # tool's output is known to be over only when the next begins.
        if items and items[0].get("role") == "user":
            before = await self.store.get_items(1)
            if before and "role" not in before[0]:
                await self._compact_if_long()
        await self.store.add_items(items)
        if items and items[-1].get("role") == "assistant":
            await self._compact_if_long()

    async def pop_item(self) -> TResponseInputItem | None:
        """Takes back the newest item, unless only the seed is left."""
        seed, rest = await self._since_seed()
        if not rest:
            return None
        # The seed also holds the message that stands first after it.
        is_in_seed = bool(seed) and len(rest) == 1 and rest[0].get("role") == "user"
        if rest[-1].get("role") == "user":
            await asyncio.to_thread(self.thread.take_back, seed + rest)
        elif seed:
            # Once its reply is gone, the thread couldn't tell the message from a new one.
            await asyncio.to_thread(self.thread.record, seed + rest)
        popped = await self.store.pop_item()
        if is_in_seed:
            await self.store.add_items(await self.thread.acompact(seed))
        return popped

    async def clear_session(self) -> None:
        """Empties the history, and keeps what was said out of later seeds."""
        await self.store.clear_session()
        await asyncio.to_thread(self.thread.forget_conversation)

    async def _compact_if_long(self) -> None:
        seed, rest = await self._since_seed()
        if len(json.dumps(rest, default=str)) > self.max_bytes:
            await self.store.add_items(await self.thread.acompact(seed + rest))

    async def _since_seed(self) -> tuple[list[TResponseInputItem], list[TResponseInputItem]]:
        """The newest seed with the system prompt before it, and then the items after them."""
        limit = 256
        while True:
            items = await self.store.get_items(limit)
            is_all = len(items) < limit
            end = await self._end_of_seed(items)
            start = max(end - 1, 0)
            while start and items[start - 1].get("role") in ("system", "developer"):
                start -= 1
            if start or is_all:
                return items[start:end], items[end:]
            limit *= 4

    async def _end_of_seed(self, items: list[TResponseInputItem]) -> int:
        """The index after the newest of this session's seeds, or 0."""
        for index in reversed(range(len(items))):
            text = items[index].get("content")
            if (
                items[index].get("role") == "user"
                and isinstance(text, str)
                and text.startswith(_SEED_OPENING)
                # A user may type or paste something like a seed, and must lose no history by it.
                and await asyncio.to_thread(self._is_own_seed, text)
            ):
                return index + 1
        return 0

    def _is_own_seed(self, text: str) -> bool:
        id = text.removeprefix(_SEED_OPENING).partition(" ")[0]
        return self.thread._native.is_own_seed(id, text)


def tools(thread: ThreadSource) -> list[FunctionTool]:
    """Tools with which an agent notes and closes items, and reads what a seed left out."""
    Context = RunContextWrapper[Any]

    async def run(context: Context, tool: Callable[..., str], *args: object) -> str:
        return await asyncio.to_thread(tool, _thread_of(thread, context), *args)

    @function_tool(description_override=_tools.NOTE)
    async def noloss_note(context: Context, kind: Kind, text: str, why: str | None = None) -> str:
        return await run(context, _tools.note, kind, text, why)

    @function_tool(description_override=_tools.CLOSE)
    async def noloss_close(context: Context, id: str, how: str | None = None) -> str:
        return await run(context, _tools.close, id, how)

    @function_tool(description_override=_tools.ITEMS)
    async def noloss_items(context: Context) -> str:
        return await run(context, _tools.items)

    @function_tool(description_override=_tools.SEARCH)
    async def noloss_search(context: Context, text: str) -> str:
        return await run(context, _tools.search, text)

    @function_tool(description_override=_tools.SHOW)
    async def noloss_show(context: Context, id: str, offset: int = 0) -> str:
        return await run(context, _tools.show, id, offset)

    return [noloss_note, noloss_close, noloss_items, noloss_search, noloss_show]


def _thread_of(source: ThreadSource, context: RunContextWrapper[Any] | None) -> Thread:
    if isinstance(source, Thread):
        return source
    return source(context or RunContextWrapper(None))
