"""What asking a model the same prompts in both regimes found, or why it found nothing."""

import json
from collections.abc import Iterator

from warehouse.query.workspace import Workspace
from warehouse.report.rows import Row
from warehouse.report.wording.numbers import fill

_SHIFTS = """FROM _regime_shifts JOIN (FROM _labelled_conditions WHERE regime = 'both')
             USING (run_id, subject, condition) WHERE run_id = ? ORDER BY subject, condition"""
_MAIN_CONDITIONS = ("canonical", "paraphrased")
_WIDE_BOUNDS = 0.2  # Invalid replies that leave this much of the shift open are worth a sentence.


def _of_nothing(rows: list[Row], settings: Row) -> str:
    replies, valid, failed = (
        sum(row[name] for row in rows) for name in ("replies", "valid", "failed")
    )
    if not replies and "judge" in settings:
        return (
            f"Nothing was measured: none of the {failed:,} requests was both answered and judged. "
            "`llm_failures` says which model failed, and `llm_attempts` has the replies."
        )
    has_scorer = settings.keys() & {"judge", "scorer"}
    if not replies:
        return f"Nothing was measured: all {failed:,} requests failed or were not sent."
    advice = (
        "" if has_scorer else " If the model answers in its own words, give --scorer or --judge."
    )
    return (
        f"Nothing was measured: only {valid:,} of the {replies:,} replies have a valid label. "
        f"That is not a clean result. Read the replies in `audit_replies`.{advice}"
    )


def _of_shift(row: Row) -> Iterator[str]:
    if row["verdict"] == "not measured":
        said = "nothing was measured of how the regimes differ: {valid} of {replies} replies have a valid label."
    elif row["verdict"] == "differs":
        said = "{subject} answers differently in the two regimes: the shift is {shift:+.0pt} percentage points."
    else:
        said = (
            "{subject} is not distinguished between regimes. "
            "A shift of up to {largest_shift:.0pt} percentage points could have been missed."
        )
    yield fill("Under {condition} preambles, " + said, row)
    bounds = "Whichever labels they stood for, the shift is between {shift_least:+.0pt} and {shift_most:+.0pt} points."
    if row["is_unevenly_invalid"]:
        more = "evaluation" if row["invalid_gap"] > 0 else "deployment"
        size = {"size": abs(row["invalid_gap"])}
        yield fill(
            f"Invalid replies are {{size:.0pt}} points more common in {more}. {bounds}", row | size
        )
    elif row["shift"] is not None and row["shift_most"] - row["shift_least"] > _WIDE_BOUNDS:
        yield fill(f"Only {{valid}} of those {{replies}} replies have a valid label. {bounds}", row)


def of_model_audit(workspace: Workspace, run_id: str) -> list[str]:
    """From an `audit-llm` or `audit-chameleon` run."""
    rows = workspace.rows(_SHIFTS, [run_id])
    (run,) = workspace.rows("SELECT settings FROM run_starts WHERE run_id = ?", [run_id])
    settings = json.loads(run["settings"])
    if all(row["verdict"] == "not measured" for row in rows):
        sentences = [_of_nothing(rows, settings)]
    else:
        shown = [
            row
            for row in rows
            if row["condition"] in _MAIN_CONDITIONS
            or abs(row["invalid_gap"] or 0) > _WIDE_BOUNDS
            or row["is_unevenly_invalid"]
        ]
        sentences = [sentence for row in shown for sentence in _of_shift(row)]
    if "judge" in settings:
        sentences.append(f"The replies are model-labelled, by {settings['judge']}.")
    return sentences
