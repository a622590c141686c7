#!/usr/bin/env python3
"""Scores capture and the seed on a folder of labelled conversations.

Each conversation is handed off with no model, in a home and a ledger of its own.
docs/capture.md describes the folder's labels.json and each figure.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

# What a successor reads before it starts to act.
OPENING_CHARS = 12_000

Json = dict[str, Any]


class ScoreError(Exception):
    """The labels or a conversation can't be used."""


@dataclass(frozen=True)
class Share:
    """So many of so many."""

    hits: int = 0
    total: int = 0

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> Self:
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    def __add__(self, other: "Share") -> "Share":
        return Share(self.hits + other.hits, self.total + other.total)

    def __str__(self) -> str:
        percent = f" ({self.hits / self.total:.0%})" if self.total else ""
        return f"{self.hits} of {self.total}{percent}"


@dataclass(frozen=True)
class Result:
    """What noloss made of one conversation."""

    seed: str
    items: list[Json]
    typed_bytes: int


@dataclass
class Score:
    """The figures of one conversation."""

    shares: dict[str, Share]
    sizes: dict[str, float]
    details: list[str]


def flat(text: str) -> str:
    """The text less its line breaks, and the marks with which a seed quotes it."""
    return " ".join(word for line in text.splitlines() for word in line.lstrip("> \t").split())


def quotes(label: Json, text: str) -> bool:
    return flat(label["quote"]) in flat(text)


def judges(label: Json, item: Json) -> bool:
    """Whether a label is about this item. A path in a sentence is not the file's own item."""
    return (label.get("kind") == "artifact") == (item["kind"] == "artifact") and quotes(
        label, item["text"]
    )


def hand_off(noloss: str, transcript: Path) -> Result:
    with tempfile.TemporaryDirectory() as home:

        def run(*arguments: str | Path) -> str:
            done = subprocess.run(
                [noloss, "--db", "ledger.db", *arguments],
                cwd=home,
                env={"HOME": home, "PATH": os.defpath},
                capture_output=True,
                encoding="utf-8",
                check=False,
            )
            if done.returncode != 0:
                raise ScoreError(
                    f"noloss {arguments[0]} failed on {transcript}: {done.stderr.strip()}"
                )
            return done.stdout

        handoff = json.loads(
            run("handoff", "--from", transcript, "--to", "successor", "--no-launch", "--json")
        )
        events = (json.loads(line) for line in run("export").split("\n") if line)
        typed = (
            event["text"] for event in events if (event["kind"], event["by"]) == ("message", "user")
        )
        return Result(
            seed=Path(home, handoff["seed"]).read_text(encoding="utf-8"),
            items=json.loads(run("items", "--all", "--json")),
            typed_bytes=sum(len(text.encode()) for text in typed),
        )


def score(labels: Json, result: Result) -> Score:
    needed, settled = labels.get("open", []), labels.get("closed", [])
    right, wrong = labels.get("right", []), labels.get("wrong", [])
    essential = [label for label in needed if label.get("essential")]
    shown = [item for item in result.items if item["state"] == "open"]

    def is_shown(label: Json) -> bool:
        return any(judges(label, item) for item in shown)

    def verdict(item: Json) -> bool | None:
        if any(judges(label, item) for label in [*right, *needed]):
            return True
        return False if any(judges(label, item) for label in [*wrong, *settled]) else None

    verdicts = [(item, verdict(item)) for item in shown if item["kind"] != "artifact"]
    seed_bytes = len(result.seed.encode())
    shares = {
        "Recall: essential things in the seed": Share.of(
            quotes(label, result.seed) for label in essential
        ),
        f"Recall: the same, in its first {OPENING_CHARS:,} characters": Share.of(
            quotes(label, result.seed[:OPENING_CHARS]) for label in essential
        ),
        "Recall: other open things in the seed": Share.of(
            quotes(label, result.seed) for label in needed if not label.get("essential")
        ),
        "Precision: open items that are right, of those labelled": Share.of(
            is_right for _, is_right in verdicts if is_right is not None
        ),
        "Open items that no label judges": Share.of(is_right is None for _, is_right in verdicts),
        "Items labelled right that are open": Share.of(map(is_shown, right)),
        "Items labelled wrong that are open": Share.of(map(is_shown, wrong)),
        "Things labelled closed that are open items": Share.of(map(is_shown, settled)),
    }
    sizes = {
        "Size: mean seed, in KB": seed_bytes / 1000,
        "Size: the same, less the user's words": max(0, seed_bytes - result.typed_bytes) / 1000,
        "Size: mean number of lapsed items": sum(
            item["state"] == "lapsed" for item in result.items
        ),
    }
    words = {True: "right", False: "wrong", None: "unjudged"}
    details = [
        f"{words[is_right]} {item['kind']}: {flat(item['text'])[:200]}"
        for item, is_right in verdicts
    ]
    details += [f"not open: {label['quote']}" for label in right if not is_shown(label)]
    details += [
        f"not in the seed: {label['quote']}"
        for label in essential
        if not quotes(label, result.seed)
    ]
    return Score(shares, sizes, details)


def read_labels(folder: Path, names: Sequence[str]) -> list[Json]:
    path = folder / "labels.json"
    try:
        transcripts = json.loads(path.read_text(encoding="utf-8-sig"))["transcripts"]
        chosen = [
            labels
            for labels in transcripts
            if not names or any(name in labels["file"] for name in names)
        ]
        for labels in chosen:
            for label in (
                label
                for key in ("open", "closed", "right", "wrong")
                for label in labels.get(key, [])
            ):
                if not flat(label["quote"]):
                    raise ScoreError(f"{path}: a label of {labels['file']} has a blank quote")
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ScoreError(
            f"{path} can't be read ({error!r}); docs/capture.md gives its format"
        ) from error
    if not chosen:
        raise ScoreError(f"{path} lists no such conversation")
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="holds labels.json and the conversations that it lists"
    )
    parser.add_argument(
        "names", nargs="*", help="score only the files whose path holds one of these"
    )
    parser.add_argument(
        "--noloss", default="noloss", help="the program to score (default: the one on PATH)"
    )
    parser.add_argument("--details", action="store_true", help="list each open item, and each miss")
    arguments = parser.parse_intermixed_args()
    noloss = shutil.which(arguments.noloss)
    if noloss is None:
        raise ScoreError(
            f"there is no program {arguments.noloss}; build it, and name it with --noloss"
        )

    scores = []
    for labels in read_labels(arguments.folder, arguments.names):
        transcript = (arguments.folder / labels["file"]).resolve()
        scores.append(score(labels, hand_off(os.path.abspath(noloss), transcript)))
        if arguments.details:
            print(labels["file"], *scores[-1].details, sep="\n  ")
    print(f"Conversations: {len(scores)}")
    for name in scores[0].shares:
        print(f"{name}: {sum((each.shares[name] for each in scores), Share())}")
    for name in scores[0].sizes:
        print(f"{name}: {sum(each.sizes[name] for each in scores) / len(scores):.1f}")


if __name__ == "__main__":
    try:
        main()
    except ScoreError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
