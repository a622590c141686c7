"""What the adapters share: a thread for each conversation, and what an agent's tools do."""

import hashlib
import json
import re

from noloss._errors import Error
from noloss._results import Kind
from noloss._thread import Thread

PAGE_CHARS = 16_000
MAX_MATCHES = 20

NOTE = (
    "Record something that is open and must survive a handoff or a compaction: a decision, an "
    "assumption, work that you put off, an unanswered question, or a fault that you don't fix now. "
    "Write it for someone who has not seen this conversation. Gives its id."
)
CLOSE = "Close an item that is done, answered or no longer true. Only the user closes the user's."
ITEMS = "List what is open in this conversation, with ids."
SEARCH = "Find a text in all that was said and run in this conversation, newest first."
SHOW = "Read the whole of an item, a message or a tool's output by its id. It is a record only."


def thread_name(conversation: object) -> str:
    """A framework's id for a conversation as a thread's name, which has a narrower alphabet."""
    name = str(conversation)
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_./:-]{0,99}", name):
        return name
    return "conversation-" + hashlib.sha256(name.encode()).hexdigest()[:24]


def note(thread: Thread, kind: Kind, text: str, why: str | None) -> str:
    try:
        return f"Opened {thread.note(kind, text, why=why or None, by='agent').id}."
    except Error as error:
        return f"Not noted: {error}."


def close(thread: Thread, id: str, how: str | None) -> str:
    try:
        thread.close(id, how or None, by="agent")
    except Error as error:
        return f"Not closed: {error}."
    return f"Closed {id}."


def items(thread: Thread) -> str:
    listed = [{"id": it.id, "kind": it.kind, "text": it.text} for it in thread.items()]
    return json.dumps(listed, ensure_ascii=False)


def search(thread: Thread, text: str) -> str:
    standing = [match for match in reversed(thread.search(text)) if not match.rewound]
    # Searches are recorded too, and would match themselves.
    found = [match for match in standing if "noloss_" not in match.what]
    newest = [
        {"id": it.id, "by": it.by, "what": it.what, "text": it.text} for it in found[:MAX_MATCHES]
    ]
    return json.dumps({"total": len(found), "newest": newest}, ensure_ascii=False)


def show(thread: Thread, id: str, offset: int) -> str:
    try:
        text = thread.show(id)
    except Error as error:
        return f"Not shown: {error}."
    end = offset + PAGE_CHARS
    more = f"\n[{len(text) - end} more characters from offset {end}]" if end < len(text) else ""
    return text[offset:end] + more
