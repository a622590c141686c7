"""Inputs of any size for the benchmarks."""

import itertools
import json
import re
import uuid
from collections.abc import Iterator
from pathlib import Path

UUID = re.compile(r'"[0-9a-f]{8}(-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})"')
CALL_ID = re.compile(r'"((?:toolu|msg|req)_\w+)"')
ITEM_KINDS = ("question", "decision", "assumption", "finding")


class Conversation:
    """A Claude Code transcript, said over and over under new ids until it has the size wanted."""

    def __init__(self, source: Path, path: Path, megabytes: int) -> None:
        self.path = path
        self.last: dict[str, object] = {}
        with path.open("wb") as file:
            for record in self.repeated(source):
                file.write(self.line(record))
                if file.tell() >= megabytes * 1_000_000:
                    break

    def repeated(self, source: Path) -> Iterator[dict[str, object]]:
        for lap in itertools.count():
            with source.open(encoding="utf-8") as lines:
                renamed = (CALL_ID.sub(rf'"\1r{lap}"', UUID.sub(rf'"{lap:08x}\1"', line)) for line in lines)
                for record in map(json.loads, filter(str.strip, renamed)):
                    if "uuid" in record and not record.get("isSidechain"):
                        yield record

    def line(self, record: dict[str, object]) -> bytes:
        self.last = record | {"parentUuid": self.last.get("uuid"), "sessionId": self.path.stem}
        return json.dumps(self.last, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"

    def add_turn(self) -> None:
        shared = {key: self.last.get(key) for key in ("cwd", "timestamp", "version")}
        with self.path.open("ab") as file:
            for role in ("user", "assistant"):
                name = str(uuid.uuid4())
                message = {"role": role, "content": [{"type": "text", "text": f"One more turn, {name}."}]}
                file.write(self.line(shared | {"type": role, "uuid": name, "message": message}))


def write_events(path: Path, count: int, items: int) -> Path:
    """A batch for `noloss append`: messages of 200 bytes, with `items` open items spread among them."""
    with path.open("w") as file:
        for number in range(count):
            place, offset = divmod(number, count // items)
            opened = {"kind": "opened", "item": ITEM_KINDS[place % 4], "text": f"Point {number}"}
            said = {"kind": "message", "text": f"Reply {number} ".ljust(200, "x").replace("xxxxxx", "words ")}
            print(json.dumps(said if offset else opened), file=file)
    return path
