"""One line of work, in a ledger."""

import asyncio
import json
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar, cast, overload

from noloss import _native
from noloss._errors import Parked
from noloss._history import History, Messages, as_json
from noloss._results import By, Handoff, Item, Kind, Match, Verdict
from noloss._writers import Writer, Writers

Message = TypeVar("Message")
Result = TypeVar("Result")
Path = str | os.PathLike[str]

# A gate waits for its writers, which may need the loop's own executor, so it must not fill that.
_WORKERS = ThreadPoolExecutor(32, "noloss")


async def _in_worker(work: Callable[..., Result], *args: object) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_WORKERS, work, *args)


@dataclass(frozen=True, kw_only=True)
class Options:
    """How a thread is handed off and compacted. What is `None` comes from `noloss.toml`."""

    writers: Sequence[Writer] = ()
    """They may draft the brief, in this order. With none, no model is asked."""
    writer_timeout: float | None = None
    max_bytes: int | None = None
    """The seed's budget. Open items and the user's words are never cut to meet it."""
    window_bytes: int | None = None
    """The most that a seed may be."""
    tail_bytes: int | None = None
    """How much of the last turn a compaction keeps beside the seed."""
    phase: str | None = None
    """The phase of the work, for the audit."""
    git_state: bool = False
    """Whether a seed says how the project's git checkout stands, as a coding agent needs."""


class Thread:
    """A conversation's ledger. It can be shared between threads, and never holds the GIL for long.

    `db` is a SQLite file or a `postgres://` URL; the default is `NOLOSS_DB`, else the project's.
    `folder` is where the project, its `noloss.toml` and relative paths are looked for.
    """

    def __init__(
        self,
        name: str,
        db: Path | None = None,
        *,
        folder: Path = ".",
        options: Options | None = None,
    ) -> None:
        self.name = name
        self.options = options or Options()
        ledger = None if db is None else os.fspath(db)
        self._native = _native.Thread(name, ledger, folder, dict(os.environ))

    def __repr__(self) -> str:
        return f"Thread({self.name!r})"

    def note(
        self,
        kind: Kind,
        text: str,
        *,
        why: str | None = None,
        refs: Sequence[str] = (),
        supersedes: str | None = None,
        by: By | None = None,
    ) -> Item:
        """Opens an item, or gives the open one that says the same. It is the user's by default."""
        opened = self._native.note(kind, text, why, list(refs), supersedes, by)
        return Item._of(json.loads(self._native.show(opened))["now"])

    def close(self, id: str, note: str | None = None, *, by: By | None = None) -> None:
        """Closes an item. `note` says how it was settled. Only the user closes the user's."""
        self._native.close([id], note, by)

    def reopen(self, id: str, *, by: By | None = None) -> None:
        """Opens a closed or lapsed item again."""
        self._native.reopen([id], by)

    def items(self, *, all: bool = False) -> list[Item]:
        """The open items, oldest first. With `all`, the closed and lapsed ones too."""
        return [Item._of(item) for item in json.loads(self._native.items(all))]

    def search(self, text: str) -> list[Match]:
        """The events that hold `text`, in either case, even from before a compaction."""
        return [Match._of(match) for match in json.loads(self._native.search(text))]

    def show(self, id: str) -> str:
        """The whole text of an item, a message or a tool's output."""
        event = json.loads(self._native.show(id))
        return cast(str, event.get("whole_text", event.get("text", "")))

    def record(self, messages: Messages) -> int:
        """Takes in what is new in a history, and gives the number of events that it added."""
        return self._native.record(History(messages).native)

    def handoff(
        self,
        to: str,
        messages: Messages | None = None,
        *,
        writers: Sequence[Writer] | None = None,
        note: str | None = None,
        reason: str | None = None,
        key: str | None = None,
        out: Path | None = None,
    ) -> Handoff:
        """Records `messages` and gates the thread for a successor. Raises `Parked` if it fails.

        `note` is one more message of the user's. The same `key` again gives the first handoff.
        `out` is a folder for a bundle that verifies with no ledger.
        """
        return self._handoff(to, messages, self._writers(writers), note, reason, key, out)

    async def ahandoff(
        self,
        to: str,
        messages: Messages | None = None,
        *,
        writers: Sequence[Writer] | None = None,
        note: str | None = None,
        reason: str | None = None,
        key: str | None = None,
        out: Path | None = None,
    ) -> Handoff:
        """`handoff`, without blocking the event loop."""
        asked = self._writers(writers, asyncio.get_running_loop())
        return await _in_worker(self._handoff, to, messages, asked, note, reason, key, out)

    @overload
    def compact(self, messages: Sequence[Message]) -> list[Message]: ...
    @overload
    def compact(self, messages: Mapping[str, Any]) -> dict[str, Any]: ...
    def compact(self, messages: Messages) -> Any:
        """A shorter history in the same form: its system prompt, a seed, and the last turn.

        No tool call is parted from its result. Raises `Parked` if the seed fails the gate.
        """
        return self._compact(messages, self._writers(None))

    @overload
    async def acompact(self, messages: Sequence[Message]) -> list[Message]: ...
    @overload
    async def acompact(self, messages: Mapping[str, Any]) -> dict[str, Any]: ...
    async def acompact(self, messages: Messages) -> Any:
        """`compact`, without blocking the event loop."""
        writers = self._writers(None, asyncio.get_running_loop())
        return await _in_worker(self._compact, messages, writers)

    def brief(self) -> dict[str, Any]:
        """The floor brief, which lists every open item."""
        return cast(dict[str, Any], json.loads(self._native.brief()))

    def verify(self, subject: Handoff | str | Mapping[str, Any]) -> Verdict:
        """Checks a handoff (or its id) from the ledger alone, or a brief against the thread."""
        if isinstance(subject, Mapping):
            return Verdict._of(json.loads(self._native.verify_brief(json.dumps(dict(subject)))))
        id = subject if isinstance(subject, str) else subject.id
        return Verdict._of(json.loads(self._native.verify_handoff(id)))

    def take_back(self, messages: Messages) -> None:
        """Keeps the user's last message in a history, and what followed, out of later seeds."""
        self._native.take_back(as_json(messages))

    def forget_conversation(self) -> None:
        """Keeps all that was said so far out of later seeds. The user's own notes stay.

        The ledger still holds it; `noloss erase` removes it for good.
        """
        self._native.forget_conversation()

    def _writers(
        self, given: Sequence[Writer] | None, loop: asyncio.AbstractEventLoop | None = None
    ) -> Writers:
        return Writers(self.options.writers if given is None else given, loop)

    def _handoff(
        self,
        to: str,
        messages: Messages | None,
        writers: Writers,
        note: str | None = None,
        reason: str | None = None,
        key: str | None = None,
        out: Path | None = None,
    ) -> Handoff:
        history = None if messages is None else History(messages).native
        given = {"to": to, "note": note, "reason": reason, "key": key, "out": out}
        return self._gate(lambda request: self._native.handoff(history, request), writers, given)

    def _compact(self, messages: Messages, writers: Writers) -> Any:
        history = History(messages)
        given = dict.fromkeys(("to", "note", "reason", "key", "out"))
        handoff = self._gate(lambda it: self._native.compact(history.native, it), writers, given)
        return history.with_seed(handoff.seed, self.options.tail_bytes)

    def _gate(
        self, gate: Callable[[dict[str, Any]], str], writers: Writers, given: Mapping[str, Any]
    ) -> Handoff:
        try:
            result = json.loads(gate({**given, "writers": writers.native, "options": self.options}))
        finally:
            if writers.interrupt:
                raise writers.interrupt
        if result["status"] == "accepted":
            return Handoff._of(result, self._native.seed(result["id"]))
        diagnosis = self._native.diagnosis(result["ask"]) if result["ask"] else ""
        raise Parked(Handoff._of(result, ""), diagnosis)
