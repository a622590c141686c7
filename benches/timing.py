"""Times whole processes in turn, so that both sides of a ratio meet the same machine."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Word = str | Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:.0f} MB"


def run(folder: Path, *command: Word, stdin: Word = os.devnull, stdout: Word = os.devnull) -> Cost:
    """Runs a command in the project `folder`, with a home of its own. A failure ends it all."""
    (folder / ".noloss").mkdir(parents=True, exist_ok=True)
    (folder / "home").mkdir(exist_ok=True)
    environment = {"HOME": str(folder / "home"), "PATH": os.environ["PATH"]}
    # Otherwise a durable write would pay for flushing the inputs that were just made.
    os.sync()
    with (
        open(stdin, "rb") as source,
        open(stdout, "wb") as sink,
        open(folder / "stderr", "wb") as errors,
    ):
        began = time.perf_counter()
        child = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=source, stdout=sink, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
    if status != 0:
        raise SystemExit(f"{command} failed: {(folder / 'stderr').read_text()}")
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6)


def disk_megabytes(paths: Iterable[Path]) -> float:
    """The blocks that these files and folders take."""
    return sum(path.stat().st_blocks for path in paths) * 512 / 1e6


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs)
    )


def compare(work: str, rounds: int, ours: Callable[[], Cost], other: Callable[[], Cost]) -> None:
    """Prints a row: each side's median time and peak memory, and the median ratio and its range."""
    pairs = [(ours(), other()) for _ in range(rounds)]
    first, second = map(median, zip(*pairs, strict=True))
    ratios = [one.seconds / two.seconds for one, two in pairs]
    spread = f"{min(ratios):.2g} to {max(ratios):.2g}"
    print(
        f"| {work} | {first} | {second} | {statistics.median(ratios):.3g} ({spread}) |", flush=True
    )
