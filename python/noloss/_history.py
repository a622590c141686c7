"""A caller's messages, whatever their form, and the shorter history in the same form."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import Any

from noloss import _native

Messages = Sequence[Any] | Mapping[str, Any]
"""A list of messages, or a request body or agent state that holds one."""


class History:
    def __init__(self, messages: Messages) -> None:
        self._messages = messages
        self.native = _native.History(as_json(messages))

    def with_seed(self, seed: str, tail_bytes: int | None) -> Any:
        """The system prompt, the seed and the last turn. The caller's own objects are kept."""
        if not isinstance(self._messages, Mapping):
            return self._shortened(self._messages, seed, tail_bytes)
        name = "messages" if "messages" in self._messages else "input"
        return {**self._messages, name: self._shortened(self._messages[name], seed, tail_bytes)}

    def _shortened(self, messages: Sequence[Any], seed: str, tail_bytes: int | None) -> list[Any]:
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        prompt_end, tail_start = self.native.kept(seed, tail_bytes)
        if any(_is_langchain(message) for message in messages):
            from langchain_core.messages import HumanMessage

            seed_message: Any = HumanMessage(seed)
        else:
            seed_message = json.loads(self.native.seed_message(seed))
        return [*messages[:prompt_end], seed_message, *messages[tail_start:]]


def as_json(messages: Messages) -> str:
    if isinstance(messages, str | bytes):
        raise TypeError("give a list of messages or a request body, not a string")
    whole: object = messages
    if not isinstance(messages, Mapping):
        # To LangChain a bare string is a message of the user's.
        whole = [("user", it) if isinstance(it, str) else it for it in messages]
    try:
        return json.dumps(whole, default=_plain, allow_nan=False)
    except ValueError:
        # JSON has no NaN or infinity, so they become strings.
        return json.dumps(json.loads(json.dumps(whole, default=_plain), parse_constant=str))


def _is_langchain(message: object) -> bool:
    return any(base.__module__.startswith("langchain_core.") for base in type(message).__mro__)


def _plain(value: Any) -> Any:
    """JSON for the objects that SDKs put in histories."""
    if hasattr(value, "model_dump"):
        # A LangChain tool message's artifact is not sent to the model, and can be anything.
        return value.model_dump(exclude={"artifact"}, exclude_none=True, warnings=False)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    return f"[{len(value)} bytes]" if isinstance(value, bytes) else str(value)
