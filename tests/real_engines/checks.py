"""What noloss must do with every real engine. Each check gets a new machine and a new model."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from engines import Engine
from machine import Machine, command_lines, require, wait_until
from model import Answer, Model

FIRST = "Start on the invoices."
RULE = "Never touch the billing tables"
FILE_CONTENT = "This file must not be attached"
# The answer that is awaited on a terminal. It is one letter, since an interface may draw a word in pieces.
SIGN = "Ж"
SUMMARY = "A summary that forgets every rule"


def _take_notes(machine: Machine) -> list[str]:
    """Opens two items, one of which names a file in the ways that would attach it. Gives their ids."""
    machine.write(machine.project / "private.txt", FILE_CONTENT)
    machine.noloss("note", "constraint", RULE)
    machine.noloss("note", "work", "Leave @private.txt and $private as they are, 日本語 too")
    return [item["id"] for item in machine.noloss("items")]


def _work_elsewhere(machine: Machine) -> None:
    """Hands the thread to another conversation, in which the user adds RULE."""
    seed = Path(machine.noloss("handoff", "--to", "elsewhere")["seed"]).read_text()
    said = {"type": "user", "sessionId": "elsewhere", "timestamp": datetime.now(UTC).isoformat()}
    rows = [
        said | {"uuid": text[:9], "message": {"role": "user", "content": text}}
        for text in (seed, RULE)
    ]
    machine.write(machine.home / "elsewhere.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    machine.noloss("import", str(machine.home / "elsewhere.jsonl"))


def _deliveries(machine: Machine) -> list[str]:
    return [handoff["delivery"] for handoff in machine.noloss("handoffs")]


def _require_items(request: str, ids: list[str]) -> None:
    require(ids and all(each in request for each in ids), "the model's request lacks an open item")
    require(FILE_CONTENT not in request, "the seed attached a file")


def _require_private(lines: set[bytes], engine: Engine) -> None:
    require(
        any(engine.name.encode() in line and b"handoff" not in line for line in lines),
        "no engine was seen",
    )
    require(not any(RULE.encode() in line for line in lines), "a process's arguments held the seed")


def headless_launch(engine: Engine, machine: Machine, model: Model) -> None:
    ids = _take_notes(machine)
    with command_lines() as lines:
        machine.noloss("handoff", "--to", engine.name, "--launch")
    require(model.turns, "the model was not asked")
    _require_items(model.turns[0], ids)
    _require_private(lines, engine)
    require(_deliveries(machine) == ["delivered"], "there is no receipt")


def terminal_launch(engine: Engine, machine: Machine, model: Model) -> None:
    model.answer = Answer(SIGN)
    ids = _take_notes(machine)
    with (
        command_lines() as lines,
        machine.on_terminal("noloss", "handoff", "--to", engine.name, "--yes"),
    ):
        wait_until(lambda: model.turns and SIGN in machine.output, "the model's answer")
    _require_items(model.turns[0], ids)
    _require_private(lines, engine)
    require(_deliveries(machine) == ["delivered"], "there is no receipt")


def compaction(engine: Engine, machine: Machine, model: Model) -> None:
    machine.noloss("install", engine.name)
    # An engine keeps a summary only if it is shorter than what it replaces.
    model.answer = Answer(" ".join(f"Invoice {number} is paid." for number in range(1000)))
    engine.say(machine, FIRST)
    ids = _take_notes(machine)
    # Some engines refuse a summary that lacks their own template's tag or heading.
    model.answer = Answer(f"<state_snapshot>\n## Objective\n{SUMMARY}\n</state_snapshot>")
    engine.compact_and_say(machine, "Carry on.")
    after = [turn for turn in model.turns if SUMMARY in turn]
    require(after, "the engine did not compact")
    _require_items(after[0], ids)
    engine.say(machine, "And the next step.", resume=True)
    _require_items(model.turns[-1], ids)
    machine.noloss("import")
    require(_deliveries(machine) == ["delivered"], f"the deliveries are {_deliveries(machine)}")


def catch_up_by_hook(engine: Engine, machine: Machine, model: Model) -> None:
    machine.noloss("install", engine.name)
    engine.say(machine, FIRST)
    _work_elsewhere(machine)
    for prompt in ("I am back.", "And the next step."):
        engine.say(machine, prompt, resume=True)
        require(RULE in model.turns[-1], "the model's request lacks what was said elsewhere")
    machine.noloss("import", engine.name)
    require(_deliveries(machine)[1:] == ["delivered"], f"the deliveries are {_deliveries(machine)}")


def _require_caught_up(machine: Machine, model: Model) -> None:
    require(
        FIRST in model.turns[-1] and RULE in model.turns[-1],
        "the request lacks the history or the new rule",
    )
    require(
        model.turns[-1].count(FIRST) == model.turns[0].count(FIRST),
        "the catch-up repeated the history",
    )
    require(len(machine.noloss("sessions")) == 1, "a conversation was added")
    require(_deliveries(machine) == ["delivered"] * 2, f"the deliveries are {_deliveries(machine)}")


def headless_back(engine: Engine, machine: Machine, model: Model) -> None:
    machine.noloss("install", engine.name)
    engine.say(machine, FIRST)
    _work_elsewhere(machine)
    machine.noloss("back", "--launch")
    _require_caught_up(machine, model)


def terminal_back(engine: Engine, machine: Machine, model: Model) -> None:
    engine.say(machine, FIRST)
    _work_elsewhere(machine)
    model.answer = Answer(SIGN)
    with machine.on_terminal("noloss", "back", "--yes"):
        wait_until(lambda: SIGN in machine.output, "the model's answer")
    _require_caught_up(machine, model)


CHECKS: list[Callable[[Engine, Machine, Model], None]] = [
    headless_launch,
    terminal_launch,
    compaction,
    catch_up_by_hook,
    headless_back,
    terminal_back,
]
