"""What a thread's calls give back. `noloss schema` describes the JSON behind each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Json = Mapping[str, Any]
Kind = Literal["work", "question", "decision", "assumption", "finding", "artifact", "constraint"]
By = Literal["user", "agent", "tool", "system"]


@dataclass(frozen=True)
class Item:
    """Something that can be closed."""

    id: str
    kind: Kind
    text: str
    by: By
    state: Literal["open", "lapsed", "closed", "retracted"]
    inferred: bool
    """Whether it was read out of the assistant's prose."""
    why: str | None

    @classmethod
    def _of(cls, json: Json) -> "Item":
        return cls(
            id=json["id"],
            kind=json["kind"],
            text=json["text"],
            by=json["by"],
            state=json["state"],
            inferred=json["inferred"],
            why=json.get("why"),
        )


@dataclass(frozen=True)
class Match:
    """An event that holds what was searched for."""

    id: str
    by: By
    what: str
    text: str
    """The text around the first match."""
    rewound: bool
    """Whether the user has taken it back."""

    @classmethod
    def _of(cls, json: Json) -> "Match":
        return cls(json["id"], json["by"], json["what"], json["text"], json.get("rewound", False))


@dataclass(frozen=True)
class Violation:
    """One way in which a brief or a seed breaks a rule, R1 to R10."""

    rule: str
    item: str | None
    detail: str

    @classmethod
    def _all(cls, json: Json) -> tuple["Violation", ...]:
        return tuple(cls(it["rule"], it.get("item"), it["detail"]) for it in json["violations"])


@dataclass(frozen=True)
class Verdict:
    """What the gate said. It is true if no rule is broken."""

    ok: bool
    violations: tuple[Violation, ...]
    rules: Mapping[str, str]
    """Each rule: `passed`, `failed`, `not_applicable` or `not_checked`."""

    def __bool__(self) -> bool:
        return self.ok

    @classmethod
    def _of(cls, json: Json) -> "Verdict":
        return cls(json["ok"], Violation._all(json), json["rules"])


@dataclass(frozen=True)
class Attempt:
    """One brief that met the gate."""

    writer: str
    mode: str
    violations: tuple[Violation, ...]


@dataclass(frozen=True)
class LeftOut:
    """Something that a seed doesn't hold."""

    what: str
    bytes: int
    show: str
    """The command that prints it."""


@dataclass(frozen=True)
class Handoff:
    """A thread that was gated for a successor."""

    id: str
    to: str
    status: str
    mode: str
    writer: str
    seed: str = field(repr=False)
    """What the successor reads. It is empty unless the status is `accepted`."""
    bundle: Path | None
    left_out: tuple[LeftOut, ...]
    attempts: tuple[Attempt, ...]
    yielded: tuple[tuple[str, str], ...]
    """Each writer that gave no reply, and why."""
    ask: str | None

    @classmethod
    def _of(cls, json: Json, seed: str) -> "Handoff":
        return cls(
            id=json["id"],
            to=json["to"],
            status=json["status"],
            mode=json["mode"],
            writer=json["writer"],
            seed=seed,
            bundle=json["bundle"] and Path(json["bundle"]),
            left_out=tuple(LeftOut(it["what"], it["bytes"], it["show"]) for it in json["left_out"]),
            attempts=tuple(
                Attempt(it["writer"], it["mode"], Violation._all(it)) for it in json["attempts"]
            ),
            yielded=tuple((it["writer"], it["cause"]) for it in json["yielded"]),
            ask=json["ask"],
        )
