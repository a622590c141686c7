"""Inputs of any size for the benchmarks."""

import itertools
import json
import os
import re
import uuid
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

UUID = re.compile(r'"[0-9a-f]{8}(-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})"')
CALL_ID = re.compile(r'"((?:toolu|msg|req)_\w+)"')
ITEM_KINDS = ("question", "decision", "assumption", "finding")
START = datetime(2026, 1, 1, tzinfo=UTC)

Record = dict[str, object]


def json_line(record: Record) -> bytes:
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def stamp(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z")


class Conversation:
    """A Claude Code transcript that can be given more turns."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as lines:
            self.last: Record = json.loads(deque(lines, maxlen=1)[0])

    @classmethod
    def repeating(cls, source: Path, path: Path, megabytes: int) -> "Conversation":
        """Repeats `source` as one chain, under new ids and times, until it has the size wanted."""
        parent = None
        with path.open("wb") as file:
            for number, record in enumerate(repeated(source)):
                at = stamp(START + timedelta(seconds=number))
                file.write(
                    json_line(
                        record | {"parentUuid": parent, "sessionId": path.stem, "timestamp": at}
                    )
                )
                parent = record["uuid"]
                if file.tell() >= megabytes * 1_000_000:
                    break
        return cls(path)

    def add_turn(self) -> None:
        shared = {key: self.last.get(key) for key in ("cwd", "sessionId", "timestamp", "version")}
        with self.path.open("ab") as file:
            for role in ("user", "assistant"):
                name = str(uuid.uuid4())
                message = {
                    "role": role,
                    "content": [{"type": "text", "text": f"One more turn, {name}."}],
                }
                self.last = shared | {
                    "type": role,
                    "uuid": name,
                    "parentUuid": self.last["uuid"],
                    "message": message,
                }
                file.write(json_line(self.last))


def repeated(source: Path) -> Iterator[Record]:
    for lap in itertools.count():
        with source.open(encoding="utf-8") as lines:
            renamed = (
                CALL_ID.sub(rf'"\1r{lap}"', UUID.sub(rf'"{lap:08x}\1"', line)) for line in lines
            )
            for record in map(json.loads, filter(str.strip, renamed)):
                if "uuid" in record and not record.get("isSidechain"):
                    yield record


def write_events(path: Path, count: int, items: int) -> Path:
    """A batch for `noloss append`: messages of 200 bytes, with `items` open items among them."""
    with path.open("w") as file:
        for number in range(count):
            place, offset = divmod(number, count // items)
            opened = {"kind": "opened", "item": ITEM_KINDS[place % 4], "text": f"Point {number}"}
            said = {
                "kind": "message",
                "text": f"Reply {number} ".ljust(200, "x").replace("xxxxxx", "words "),
            }
            print(json.dumps(said if offset else opened), file=file)
    return path


def write_codex_conversations(home: Path, folders: list[Path]) -> None:
    """One short Codex conversation for each folder, an hour apart, each with one open step."""
    for number, folder in enumerate(folders):
        at, session = START + timedelta(hours=number), uuid.UUID(int=number + 1, version=4)
        # Codex puts its whole system prompt on the line that names the folder.
        meta = {
            "id": str(session),
            "timestamp": stamp(at),
            "cwd": str(folder),
            "instructions": "Be brief. " * 2000,
        }
        said = {"type": "UserMessage", "content": [{"type": "text", "text": "Add receipts."}]}
        plan = json.dumps({"plan": [{"step": "Render them", "status": "pending"}]})
        payloads = [
            ("session_meta", meta),
            ("event_msg", {"type": "item_completed", "item": said}),
            (
                "response_item",
                {
                    "type": "function_call",
                    "call_id": "c1",
                    "name": "update_plan",
                    "arguments": plan,
                },
            ),
            (
                "response_item",
                {"type": "function_call_output", "call_id": "c1", "output": "Plan updated"},
            ),
        ]
        name = f"rollout-{at:%Y-%m-%dT%H-%M-%S}-{session}.jsonl"
        path = home / f".codex/sessions/{at:%Y/%m/%d}" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            b"".join(
                json_line({"timestamp": stamp(at), "type": a, "payload": b}) for a, b in payloads
            )
        )
        for written in (path, path.parent):
            os.utime(written, (at.timestamp(), at.timestamp()))
