#!/usr/bin/env python3
"""Whole processes side by side, as ratios. docs/benchmarks.md has the set-up and the results."""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inputs import Conversation, write_codex_conversations, write_events
from timing import Cost, compare, disk_megabytes, run

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Bench:
    release: Path
    peers: Path
    long: Path
    short: Path
    scratch: Path
    given_transcript: Path | None
    given_events: Path | None

    @property
    def noloss(self) -> Path:
        return self.release / "noloss"

    @property
    def aid(self) -> Path:
        return self.release / "examples/bench-aid"

    def empty(self, name: str) -> Path:
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        return self.scratch / name

    def conversation(self, megabytes: int) -> Conversation:
        path = self.scratch / f"talk-{megabytes}.jsonl"
        if self.given_transcript and megabytes == 100:
            return Conversation(Path(shutil.copyfile(self.given_transcript, path)))
        return Conversation.repeating(self.long, path, megabytes)

    def call_hook(self, project: Path, talk: Conversation, event: str, **fields: str) -> Cost:
        call = {
            "hook_event_name": event,
            "session_id": talk.last["sessionId"],
            "transcript_path": str(talk.path),
        }
        (self.scratch / "call").write_text(json.dumps(call | fields | {"cwd": str(project)}))
        return run(project, self.noloss, "hook", stdin=self.scratch / "call")

    def printed(self, project: Path, *words: str | Path) -> str:
        """What a command prints as JSON."""
        run(project, self.noloss, "--json", *words, stdout=self.scratch / "printed")
        return (self.scratch / "printed").read_text()

    def hand_off(self, project: Path, transcript: Path) -> Cost:
        return run(
            project, self.noloss, "handoff", "--from", transcript, "--to", "codex", "--no-launch"
        )

    def read_with_peer(self, transcript: Path) -> Cost:
        return run(self.scratch / "peer", self.peers / "chf", transcript, "-o", "out.md")

    def filled(self, name: str, count: int, items: int, batch: Path | None = None) -> Path:
        project = self.empty(name)
        run(
            project,
            self.noloss,
            "append",
            batch or write_events(self.scratch / f"{name}.jsonl", count, items),
        )
        return project


def handoff(bench: Bench) -> None:
    talk = bench.conversation(100)

    def first(transcript: Path) -> Cost:
        return bench.hand_off(bench.empty("project"), transcript)

    def again() -> Cost:
        talk.add_turn()
        return bench.hand_off(bench.scratch / "project", talk.path)

    def peer() -> Cost:
        return bench.read_with_peer(talk.path)

    compare("First handoff of 100 MB, to claude-handoff", 9, lambda: first(talk.path), peer)
    compare("After one more turn, to claude-handoff", 9, again, peer)
    short = bench.short
    compare(
        "A short conversation, to claude-handoff",
        21,
        lambda: first(short),
        lambda: bench.read_with_peer(short),
    )


def gigabyte(bench: Bench) -> None:
    def first(megabytes: int) -> Callable[[], Cost]:
        talk = bench.conversation(megabytes)
        return lambda: bench.hand_off(bench.empty("project"), talk.path)

    compare("First handoff of 1 GB, to 100 MB", 3, first(1000), first(100))


def hook(bench: Bench) -> None:
    def one_turn(megabytes: int) -> Callable[[], Cost]:
        talk, project = bench.conversation(megabytes), bench.empty(f"hook-{megabytes}")
        bench.call_hook(project, talk, "Stop")

        def timed() -> Cost:
            talk.add_turn()
            cost = bench.call_hook(project, talk, "Stop")
            # A hook exits 0 even when it fails, so see that it left nothing to import.
            if json.loads(bench.printed(project, "import", talk.path))["events"]:
                raise SystemExit("the hook did not import the turn")
            return cost

        return timed

    compare("A hook with one new turn at 100 MB, to 1 MB", 21, one_turn(100), one_turn(1))


def compactions(bench: Bench) -> None:
    for megabytes in (100, 3):
        whole, project = bench.conversation(megabytes), bench.empty(f"compactions-{megabytes}")
        size, growing = whole.path.stat().st_size, bench.empty("growing") / whole.path.name
        growing.parent.mkdir()
        with whole.path.open("rb") as source, growing.open("wb", buffering=0) as sink:
            whole.path = growing
            for number in range(1, 101):
                sink.write(b"".join(source.readlines(max(1, size * number // 100 - source.tell()))))
                bench.call_hook(project, whole, "PreCompact", trigger="auto")
                bench.call_hook(project, whole, "SessionStart", source="compact")
        if len(json.loads(bench.printed(project, "handoffs"))) < 100:
            raise SystemExit("the hook did not hand off at each compaction")
        total, ledger = (
            disk_megabytes(project.glob(files)) for files in (".noloss/**/*", ".noloss/ledger.db*")
        )
        work = f"Disk after 100 compactions of {megabytes} MB, to the ledger's"
        print(f"| {work} | {total:.3g} MB | {ledger:.3g} MB | {total / ledger:.3g} |", flush=True)


def finding(bench: Bench) -> None:
    def among(unrelated: int) -> Callable[[], Cost]:
        project = bench.empty(f"finding-{unrelated}")
        others = [bench.scratch / f"other-{number % 50}" for number in range(unrelated)]
        write_codex_conversations(project / "home", [project, *others])
        if len(json.loads(bench.printed(project, "items"))) != 1:
            raise SystemExit("`items` did not find the project's conversation")
        return lambda: run(project, bench.noloss, "items")

    compare("`items` among 5,000 unrelated conversations, to none", 21, among(5_000), among(0))


def verify(bench: Bench) -> None:
    project = bench.filled("million", 1_000_000, 10_000, bench.given_events)
    peer = (bench.peers / "python", HERE / "vibey_peer.py")
    run(project, bench.noloss, "export", stdout=project / "export")
    run(project, bench.noloss, "brief", stdout=project / "brief")
    run(project, *peer, "convert", "export")
    ours = partial(run, project, bench.noloss, "verify", "--brief", "brief", "--ledger", "export")
    compare(
        "`verify` of 1,000,000 events, to vibey-engine",
        3,
        ours,
        partial(run, project, *peer, "verify"),
    )


def append(bench: Bench) -> None:
    project, rows = bench.filled("batch", 200_000, 2_000), bench.scratch / "rows"
    run(project, bench.noloss, "export", stdout=rows)
    compare(
        "`append` of 200,000 events, to bare rusqlite",
        15,
        lambda: run(bench.empty("ours"), bench.noloss, "append", bench.scratch / "batch.jsonl"),
        lambda: run(bench.empty("bare"), bench.aid, "insert", "bare.db", stdin=rows),
    )


def growth(bench: Bench) -> None:
    large, small = bench.filled("large", 1_000_000, 100), bench.filled("small", 1_000, 100)
    one = write_events(bench.scratch / "one.jsonl", 1, 1)
    for name, words in (("`items`", ("items",)), ("One `append`", ("append", one))):
        at_large, at_small = (
            partial(run, project, bench.noloss, *words) for project in (large, small)
        )
        compare(f"{name} at 1,000,000 events, to 1,000", 21, at_large, at_small)


def audit(bench: Bench) -> None:
    def over(handoffs: int) -> Callable[[], Cost]:
        project = bench.empty(f"audit-{handoffs}")
        run(project, bench.aid, "handoffs", ".noloss/ledger.db", str(handoffs))
        return lambda: run(project, bench.noloss, "audit")

    compare("`audit` of 100,000 handoffs, to 10,000", 7, over(100_000), over(10_000))


def main() -> None:
    in_order = (handoff, compactions, finding, verify, gigabyte, hook, append, growth, audit)
    sections = {section.__name__: section for section in in_order}
    sample = HERE.parent / "samples/claude-at-its-limit.jsonl"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; by default all")
    parser.add_argument(
        "--release", type=Path, default=HERE.parent / "target/release", help="the build to time"
    )
    parser.add_argument(
        "--peers", type=Path, required=True, help="the bin folder of a venv that has both peers"
    )
    parser.add_argument(
        "--long", type=Path, default=sample, help="a Claude Code transcript, repeated to each size"
    )
    parser.add_argument("--short", type=Path, default=sample, help="one that is timed as it is")
    parser.add_argument(
        "--transcript", type=Path, help="a transcript of 100 MB, in place of the repeated one"
    )
    parser.add_argument(
        "--events",
        type=Path,
        help="1,000,000 lines for `append`, in place of those made for `verify`",
    )
    given = parser.parse_args()
    if unknown := set(given.sections) - set(sections):
        parser.error(f"there is no section {unknown.pop()}")
    print("| Work | noloss | Compared with | Ratio |\n|---|---|---|---|")
    for name in given.sections or sections:
        with tempfile.TemporaryDirectory() as scratch:
            paths = (given.release, given.peers, given.long, given.short, Path(scratch))
            release, peers, long, short, folder = (path.resolve() for path in paths)
            events = given.events and given.events.resolve()
            sections[name](Bench(release, peers, long, short, folder, given.transcript, events))


if __name__ == "__main__":
    main()
