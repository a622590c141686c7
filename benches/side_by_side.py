#!/usr/bin/env python3
"""Whole processes side by side, as ratios. docs/benchmarks.md has the set-up and the results."""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from inputs import Conversation, write_events
from timing import Cost, compare, run

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Bench:
    release: Path
    peers: Path
    long: Path
    short: Path
    scratch: Path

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
        return Conversation(self.long, self.scratch / f"talk-{megabytes}.jsonl", megabytes)

    def hand_off(self, project: Path, transcript: Path) -> Cost:
        return run(project, self.noloss, "handoff", "--from", transcript, "--to", "codex", "--no-launch")

    def read_with_peer(self, transcript: Path) -> Cost:
        return run(self.scratch / "peer", self.peers / "chf", transcript, "-o", "out.md")

    def filled(self, name: str, count: int, items: int) -> Path:
        project = self.empty(name)
        run(project, self.noloss, "append", write_events(self.scratch / f"{name}.jsonl", count, items))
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
    compare("A short conversation, to claude-handoff", 21, lambda: first(short), lambda: bench.read_with_peer(short))


def gigabyte(bench: Bench) -> None:
    def first(megabytes: int) -> Callable[[], Cost]:
        talk = bench.conversation(megabytes)
        return lambda: bench.hand_off(bench.empty("project"), talk.path)

    compare("First handoff of 1 GB, to 100 MB", 3, first(1000), first(100))


def hook(bench: Bench) -> None:
    def one_turn(megabytes: int) -> Callable[[], Cost]:
        talk, project, call = bench.conversation(megabytes), bench.empty(f"hook-{megabytes}"), bench.scratch / f"call-{megabytes}"
        stop = {"hook_event_name": "Stop", "session_id": talk.path.stem, "transcript_path": str(talk.path), "cwd": str(project)}
        call.write_text(json.dumps(stop))
        run(project, bench.noloss, "hook", stdin=call)

        def timed() -> Cost:
            talk.add_turn()
            cost = run(project, bench.noloss, "hook", stdin=call)
            # A hook exits 0 even when it fails, so see that it left nothing to import.
            run(project, bench.noloss, "--json", "import", talk.path, stdout=project / "left")
            if json.loads((project / "left").read_text())["events"]:
                raise SystemExit("the hook did not import the turn")
            return cost

        return timed

    compare("A hook with one new turn at 100 MB, to 1 MB", 21, one_turn(100), one_turn(1))


def verify(bench: Bench) -> None:
    project, peer = bench.filled("million", 1_000_000, 10_000), (bench.peers / "python", HERE / "vibey_peer.py")
    run(project, bench.noloss, "export", stdout=project / "export")
    run(project, bench.noloss, "brief", stdout=project / "brief")
    run(project, *peer, "convert", "export")
    ours = (bench.noloss, "verify", "--brief", "brief", "--ledger", "export")
    compare("`verify` of 1,000,000 events, to vibey-engine", 3, lambda: run(project, *ours), lambda: run(project, *peer, "verify"))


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
        command = (bench.noloss, *words)
        compare(f"{name} at 1,000,000 events, to 1,000", 21, lambda: run(large, *command), lambda: run(small, *command))


def audit(bench: Bench) -> None:
    def over(handoffs: int) -> Callable[[], Cost]:
        project = bench.empty(f"audit-{handoffs}")
        run(project, bench.aid, "handoffs", ".noloss/ledger.db", str(handoffs))
        return lambda: run(project, bench.noloss, "audit")

    compare("`audit` of 100,000 handoffs, to 10,000", 7, over(100_000), over(10_000))


def main() -> None:
    sections = {section.__name__: section for section in (handoff, gigabyte, hook, verify, append, growth, audit)}
    sample = HERE.parent / "samples/claude-at-its-limit.jsonl"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; by default all")
    parser.add_argument("--release", type=Path, default=HERE.parent / "target/release", help="the build to time")
    parser.add_argument("--peers", type=Path, required=True, help="the bin folder of a venv that has both peers")
    parser.add_argument("--long", type=Path, default=sample, help="a Claude Code transcript, repeated to each size")
    parser.add_argument("--short", type=Path, default=sample, help="one that is timed as it is")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(sections):
        parser.error(f"there is no section {unknown.pop()}")
    print("| Work | noloss | Compared with | Ratio of times |\n|---|---|---|---|")
    for name in given.sections or sections:
        with tempfile.TemporaryDirectory() as scratch:
            paths = (given.release, given.peers, given.long, given.short, Path(scratch))
            sections[name](Bench(*(path.resolve() for path in paths)))


if __name__ == "__main__":
    main()
