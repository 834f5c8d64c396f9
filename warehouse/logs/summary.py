"""What an import did, or would do, and the sentences that tell the user."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from warehouse.report.wording.phrases import counted


@dataclass
class ImportSummary:
    """The result of an import.

    Attributes:
        counts: The counts that the `imports` table stores. It is empty if the log was only described.
        preview: The first few rows, as they would be stored.
        types: The SQL type of each stored column of state, results or attributes.
        first_reject: Where the first bad row is, and what is wrong with it.
        rejects: The file that the bad rows were written to.
        outcomes: The number of sessions whose outcomes are new, if the log gives outcomes.
        attempts: The number of new attempts, if the log is of attempts. `counts` then has its rows as decisions.
        variables: The number of columns, if it is a table of people.
        repeated: How many of the known decisions repeat another row of the log, and not a stored one.
        is_of_evals: Whether the logs are Inspect's. They have counts of their own, and `remarks` says it all.
    """

    counts: dict[str, int]
    preview: list[dict[str, Any]]
    types: dict[str, str]
    first_reject: str | None = None
    rejects: Path | None = None
    outcomes: int | None = None
    attempts: int | None = None
    variables: int | None = None
    repeated: int = 0
    is_of_evals: bool = False
    remarks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def in_words(self, dry_run: bool) -> Iterator[str]:
        if self.is_of_evals:
            yield from self.remarks
            return
        counts = self.counts
        imported = "Would import" if dry_run else "Imported"
        if self.variables:
            people = counted(counts["players"], "person", "people")
            yield f"{imported} {counted(self.variables, 'column')} for {people}."
        elif counts and (counts["decisions"] or self.outcomes is None):
            decisions = counted(counts["decisions"], "decision")
            if self.attempts is not None:
                decisions = counted(self.attempts, "attempt")
            sessions = counted(counts["sessions"], "session")
            yield f"{imported} {decisions} in {sessions} of {counted(counts['players'], 'player')}."
        if self.outcomes is not None:
            yield f"{imported} the outcomes of sessions: {self.outcomes:,}."
        yield from self.remarks
        lacking = "choice" if self.attempts is None else "result"
        left_out = {
            "already imported": counts.get("known", 0) - self.repeated,
            "that repeat another row of the log": self.repeated,
            f"with a missing {lacking}": counts.get("missing"),
            "of forgotten players": counts.get("forgotten"),
            f"that are bad, the first at {self.first_reject}": counts.get("rejected"),
        }
        yield from (f"Left out {count:,} {why}." for why, count in left_out.items() if count)
        if self.rejects:
            yield f"Rejects: {self.rejects}"
