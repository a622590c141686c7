"""Writers, which draft a brief in place of the floor brief."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

Draft = str | Mapping[str, Any]
Function = Callable[[dict[str, Any]], Draft | Awaitable[Draft]]
Writer = str | Function
"""An engine's name, a URL, a command line, or a function from the request to a draft."""


class Writers:
    """Writers as the extension module takes them, and the interrupt that one of them met."""

    def __init__(self, writers: Sequence[Writer], loop: asyncio.AbstractEventLoop | None) -> None:
        self._loop = loop
        self.interrupt: BaseException | None = None
        self.native = [it if isinstance(it, str) else self._named(it) for it in writers]

    def _named(self, function: Function) -> tuple[str, Callable[[str], str]]:
        def ask(request: str) -> str:
            try:
                draft = function(json.loads(request))
                if inspect.isawaitable(draft):
                    draft = self._wait_for(draft)
            except (KeyboardInterrupt, SystemExit) as interrupt:
                self.interrupt = interrupt
                raise
            return draft if isinstance(draft, str) else json.dumps(draft)

        return getattr(function, "__name__", type(function).__name__), ask

    def _wait_for(self, draft: Awaitable[Draft]) -> Draft:
        async def awaited() -> Draft:
            return await draft

        if self._loop is None:
            return asyncio.run(awaited())
        # An async client belongs to the loop on which it was made.
        return asyncio.run_coroutine_threadsafe(awaited(), self._loop).result()
