"""The exceptions."""

from noloss._results import Handoff, Violation


class Error(Exception):
    """A call could not run. `code` is the word that the command line gives the same cause."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message, code)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[0])


class Parked(Error):
    """A handoff did not pass the gate. It has no seed, and waits for a person."""

    def __init__(self, handoff: Handoff, diagnosis: str) -> None:
        remedy = f"`noloss answer {handoff.ask}` settles it" if handoff.ask else handoff.status
        super().__init__(f"handoff {handoff.id} did not pass: {diagnosis} ({remedy})", "parked")
        self.handoff = handoff
        self.diagnosis = diagnosis

    @property
    def violations(self) -> tuple[Violation, ...]:
        """What the last attempt that broke a rule broke."""
        broken = [attempt.violations for attempt in self.handoff.attempts if attempt.violations]
        return broken[-1] if broken else ()

    def __reduce__(self) -> tuple[type["Parked"], tuple[Handoff, str]]:
        # Process pools pickle the exceptions of their workers.
        return type(self), (self.handoff, self.diagnosis)
