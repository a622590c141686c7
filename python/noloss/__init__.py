"""Hand off or compact an agent's conversation, and prove that nothing open was lost.

    thread = noloss.Thread("ticket-1182")
    history = thread.compact(history)

`noloss.agents` and `noloss.langchain` do that inside the OpenAI Agents SDK and LangChain.
"""

import importlib
from types import ModuleType

from noloss._errors import Error, Parked
from noloss._native import VERSION as __version__
from noloss._results import Attempt, Handoff, Item, LeftOut, Match, Verdict, Violation
from noloss._thread import Options, Thread
from noloss._writers import Writer

__all__ = [
    "Attempt",
    "Error",
    "Handoff",
    "Item",
    "LeftOut",
    "Match",
    "Options",
    "Parked",
    "Thread",
    "Verdict",
    "Violation",
    "Writer",
    "__version__",
]


def __getattr__(name: str) -> ModuleType:
    # An adapter imports its framework, so it is loaded only when it is used.
    if name in ("agents", "langchain"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
