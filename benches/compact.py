#!/usr/bin/env python3
"""Times the Python package's `compact`, beside a deep copy of the same history.

Run it with a Python in which a release build of the wheel is installed.
"""

import copy
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import noloss

MESSAGES = 1000
ROUNDS = 9

History = list[dict[str, Any]]


def turn(number: int) -> History:
    """Four messages, about 1.4 KB."""
    call = {"id": f"call-{number}", "function": {"name": "look_up", "arguments": "{}"}}
    return [
        {"role": "user", "content": f"Check order {number}, and tell me what was charged."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": f"Line of order {number}. " * 50},
        {"role": "assistant", "content": f"Order {number} was charged once, for 149 USD."},
    ]


def timed(work: Callable[[History], History], history: History) -> tuple[float, History]:
    began = time.perf_counter()
    result = work(history)
    return time.perf_counter() - began, result


def one_round(folder: Path, history: History) -> tuple[float, float, float]:
    thread = noloss.Thread("ticket", folder=folder)
    first, short = timed(thread.compact, history)
    later, _ = timed(thread.compact, short + turn(MESSAGES))
    return first, later, timed(copy.deepcopy, history)[0]


def main() -> None:
    history = [message for number in range(MESSAGES // 4) for message in turn(number)]
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            os.environ.clear()
            os.environ["HOME"] = folder
            rounds.append(one_round(Path(folder), history))
    rows = (
        (f"`compact` of {MESSAGES:,} messages, to `deepcopy`", 0, 2),
        ("After one more turn, to the first", 1, 0),
    )
    for work, ours, other in rows:
        ratios = [times[ours] / times[other] for times in rounds]
        medians = [statistics.median(times[side] for times in rounds) for side in (ours, other)]
        ratio = f"{statistics.median(ratios):.3g} ({min(ratios):.2g} to {max(ratios):.2g})"
        print(f"| {work} | {medians[0]:.3g} s | {medians[1]:.3g} s | {ratio} |")


if __name__ == "__main__":
    main()
