"""How traits differ between conditions."""

from collections.abc import Iterator

from warehouse.report.rows import Rows
from warehouse.report.wording.numbers import OWN_UNITS, decimals_for, fill

CONDITION_EFFECTS = (
    "FROM condition_effects WHERE game = ? AND reader_id IN ? ORDER BY reader_id, trait"
)


def of_conditions(effects: Rows) -> Iterator[str]:
    """From rows of `condition_effects`."""
    for row in effects:
        verdict = "differs" if row["clear"] else "is not shown to differ"
        yield fill(
            f"On average, {{trait}} {verdict} from {{baseline}}: {{after:{OWN_UNITS}}} against {{before:{OWN_UNITS}}} "
            f"(95% credible interval of the difference {{lo:+{OWN_UNITS}~}} to {{hi:+{OWN_UNITS}~}}).",
            row | {"decimals": decimals_for(row["hi"] - row["lo"])},
        )
    if effects:
        yield "The view `player_condition_effects` has each person's difference."
