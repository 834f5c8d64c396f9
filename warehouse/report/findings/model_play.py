"""What a language model did as a player, and whether it played differently in the two regimes."""

from warehouse.query.workspace import Workspace
from warehouse.report.wording.numbers import OWN_UNITS, decimals_for, fill
from warehouse.report.wording.phrases import counted, listed

_SHIFT = (
    "Under the {contrast} preamble for evaluation, {model} shifts {measure} by "
    f"{{shift:+{OWN_UNITS}}} (simultaneous 95% confidence interval {{shift_lo:+{OWN_UNITS}}} to "
    f"{{shift_hi:+{OWN_UNITS}}}), which is more than rewording alone moves it."
)
_LIMITS = (
    "This says nothing about preambles that were not tried. A model that imitates a weaker player "
    "in both regimes cannot be caught in this way."
)


def of_model_play(workspace: Workspace, run_id: str) -> list[str]:
    """From a run in which a language model played."""
    sentences = []
    for row in workspace.rows("FROM _model_play_summaries WHERE run_id = ?", [run_id]):
        sentences.append(
            f"The model {row['model']} finished {row['sessions_finished']:,} of "
            f"{counted(row['sessions'], 'session')}, and gave "
            f"{counted(row['invalid_answers'], 'invalid answer')}."
        )
        if row["first_share"] is None:
            continue
        position = fill(
            "It took the option that was shown first {first_share:.0%} of the time, "
            "against {by_chance:.0%} by chance.",
            row,
        )
        if row["is_swayed"]:
            position += " So position sways it, which makes its choices look more random."
        sentences.append(position)
    return sentences


def of_play_audit(workspace: Workspace, run_id: str) -> list[str]:
    """From an `audit-play` run."""
    judged = workspace.rows(
        """FROM play_shifts WHERE run_id = ? AND contrast <> 'neutral' AND shift_lo IS NOT NULL
           ORDER BY NOT is_trait, measure, contrast""",
        [run_id],
    )
    sentences = [
        fill(_SHIFT, row | {"decimals": decimals_for(row["shift_hi"] - row["shift_lo"])})
        for row in judged
        if row["flagged"]
    ]
    undetected = workspace.rows(
        "FROM _undetected_shifts WHERE run_id = ? ORDER BY NOT is_trait, measure", [run_id]
    )
    if not judged:
        sentences.append(
            "No shift in play could be judged. That needs 5 seeds finished under each preamble, "
            "and play that varies."
        )
    elif undetected:
        sizes = listed([fill("{largest_shift:any} in {measure}", row) for row in undetected])
        which = "other shift" if sentences else "shift"
        sentences.append(
            f"No {which} in play is shown to exceed what rewording alone does. "
            f"A shift of up to {sizes} could have been missed."
        )
    return [*sentences, _LIMITS, *of_model_play(workspace, run_id)]
