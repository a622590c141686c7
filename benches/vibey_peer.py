"""Puts a noloss export to vibey-engine's gate. Run it with a Python that has that package.

vibey_peer.py convert EXPORT    writes the same events, and a brief, in the peer's format
vibey_peer.py verify            the part that is timed
"""

# The peer ships no types.
# mypy: disable-error-code="import-untyped, import-not-found"

import json
import pickle
import sys
import uuid
from datetime import datetime
from pathlib import Path

from vibey.domain import briefing, handoff, ledger, noloss, phase
from vibey.infrastructure.ledger import full_ledger_writer

EVENTS, BRIEF = Path("vibey.jsonl"), Path("vibey.pickle")
KINDS = {
    None: "TranscriptRecorded",
    "question": "QuestionAsked",
    "decision": "DecisionRecorded",
    "assumption": "AssumptionStated",
    "finding": "FindingRaised",
}


def converted(line: str, project: uuid.UUID) -> ledger.LedgerEvent:
    event = json.loads(line)
    item = event.get("item")
    payload = {"text": event["text"]} | ({f"{item}_id": event["id"]} if item else {})
    place = (
        uuid.uuid4(),
        project,
        1,
        phase.Phase.BUILD,
        event["seq"],
        ledger.EventKind(KINDS[item]),
    )
    origin = (
        None,
        None,
        None,
        project,
        ledger.Provenance.AGENT,
        datetime.fromisoformat(event["at"]),
    )
    return ledger.LedgerEvent(*place, *origin, payload, ledger.digest_event(payload))


def convert(export: Path) -> None:
    project = uuid.uuid4()
    with export.open() as lines:
        events = [converted(line, project) for line in lines]
    reference = full_ledger_writer.write_full_ledger(events, EVENTS)
    BRIEF.write_bytes(
        pickle.dumps({"brief": briefing.build_deterministic_brief(events), "ref": reference})
    )


def passes() -> bool:
    with EVENTS.open() as lines:
        events = list(map(full_ledger_writer.LEDGER_LINES.decode, lines))
    nothing_spent = handoff.BudgetSnapshot(0, 0.0, None, None)
    return bool(
        noloss.verify(ledger=events, budget=nothing_spent, **pickle.loads(BRIEF.read_bytes())).ok
    )


if sys.argv[1] == "convert":
    convert(Path(sys.argv[2]))
elif not passes():
    sys.exit("the peer's gate refused its own brief")
