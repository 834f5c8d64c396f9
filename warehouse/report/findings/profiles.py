"""One player's profile, as the tables and sentences that `playtell profile` prints."""

from warehouse.query.results import Result, Table
from warehouse.query.workspace import Workspace
from warehouse.report.rows import Row, Rows
from warehouse.report.wording.numbers import fill
from warehouse.report.wording.phrases import (
    counted,
    listed,
    measure_name,
    model_name,
    tendency_name,
)

_BAR_WIDTH = 21  # characters. An odd number gives it a middle.
_MOST_ROWS = 10  # in each table of tendencies
_MOST_INTERCEPTS_NAMED = 5
_MOST_SLOPES_NAMED = 2


def _table_with_cautions(rows: Rows, columns: list[str]) -> Table:
    shown = [{name: row[name] for name in columns} for row in rows]
    if any(row["caution"] for row in rows):
        for one, row in zip(shown, rows, strict=True):
            one["caution"] = row["caution"] or ""
    return Table(shown)


def _of_further_play(rows: Rows, precision: float) -> list[str]:
    """What it would take to know each trait to within `precision`."""
    known = [row["trait"] for row in rows if row["seconds_needed"] == 0]
    needed = [fill("{seconds_needed:,.0f} s for {trait}", r) for r in rows if r["seconds_needed"]]
    sentences = []
    if known:
        sentences.append(f"The estimate is already within ±{precision:g} for {listed(known)}.")
    if needed:
        sentences.append(f"To reach ±{precision:g}, further play would take {listed(needed)}.")
    sentences += [
        f"For {row['trait']}, ±{precision:g} is out of reach: an error that every session repeats "
        f"leaves about ±{row['best_precision']:.2g}."
        for row in rows
        if row["seconds_needed"] is None
    ]
    return sentences


def with_evidence(rows: Rows, precision: float) -> Result:
    """A profile that was read from measures, with what further play would add to it."""
    first, sentences = rows[0], []
    if first["unfamiliar"]:
        sentences.append(
            f"The out-of-distribution flag is raised for {counted(first['unfamiliar'], 'session')}. "
            "Such play is unlike any that the reader was trained on, so it counts for little."
        )
    sentences += _of_further_play(rows, precision)
    if first["next_level"]:
        sentences.append(f"The most informative level to play next is {first['next_level']}.")
    table = _table_with_cautions(rows, ["trait", "estimate", "lo", "hi", "sessions", "evidence"])
    return Result(table, *sentences, main=Table(rows))


def _bar(row: Row) -> str:
    """The estimate and its interval, drawn on a line that spans everyone's."""
    if row["estimate"] is None or row["everyone_hi"] == row["everyone_lo"]:
        return ""

    def place(column: str) -> int:
        value = row["estimate"] if row[column] is None else row[column]
        share = (value - row["everyone_lo"]) / (row["everyone_hi"] - row["everyone_lo"])
        return round((_BAR_WIDTH - 1) * share)

    cells = ["=" if place("lo") <= i <= place("hi") else "." for i in range(_BAR_WIDTH)]
    return "".join("o" if i == place("estimate") else cell for i, cell in enumerate(cells))


def _standing(row: Row) -> str:
    if row["above_lo"] is None:
        return ""
    lo, hi = f"{row['above_lo']:.0%}", f"{row['above_hi']:.0%}"
    if (lo, hi) == ("0%", "100%"):
        return "rank unknown"
    return f"above {lo} of others" if lo == hi else f"above {lo} to {hi} of others"


def _of_fit(fit: Row) -> str:
    sentence = (
        f"Under {model_name(fit['policy'])}, this player's choices have a log loss of "
        f"{fit['log_loss']:.3f}, against {fit['chance_log_loss']:.3f} for a uniform guess."
    )
    if fit["flagged"]:
        return f"{sentence} That model misfits them in the check “{fit['statistic']}”."
    if fit["near_even"]:
        return f"{sentence} That is no better than chance."
    return sentence


def distances_from_typical(workspace: Workspace, game: str, player: str) -> Rows:
    """One player's rows of `_distinctive_tendencies`."""
    sql = "FROM _distinctive_tendencies WHERE game = ? AND player_id = ?"
    return workspace.rows(sql, [game, player])


class _Distances:
    """Looks up how far each of a player's tendencies lies from the typical player's."""

    def __init__(self, rows: Rows) -> None:
        self._rows = {self._key(row): row for row in rows}

    @staticmethod
    def _key(row: Row) -> tuple[str | None, ...]:
        return tuple(row.get(name) for name in ("response", "kind", "option"))

    def _of(self, tendency: Row) -> Row:
        return self._rows.get(self._key(tendency), {"distance": 0.0, "stands_out": False})

    def farthest_first(self, tendencies: Rows) -> Rows:
        # Rounding keeps the two options of a yes or no, which are equally far, in their order.
        return sorted(tendencies, key=lambda row: -round(self._of(row)["distance"], 6))

    def standing_out(self, tendencies: Rows) -> Rows:
        return [row for row in tendencies if self._of(row)["stands_out"]]


def _of_intercept(row: Row) -> str:
    return fill(
        "This player stands out in {name}, which they did at {taken} of {offered} offers. "
        "Given the offers that everyone met, they would do so {adjusted:.0%} of the time, "
        "and a typical player {typical:.0%}.",
        row | {"name": measure_name(row)},
    )


def _of_slope(row: Row) -> str:
    return fill(
        "This player stands out in {name}. Their random slope is {weight:any} in log odds, "
        "and a typical player's is {typical:any}.",
        row | {"name": tendency_name(row)},
    )


def among_others(
    traits: Rows, fits: Rows, intercepts: Rows, slopes: Rows, distances: Rows
) -> Result:
    """A profile that was read from choices, with each model's fit and the player's tendencies."""
    far = _Distances(distances)
    ranked_intercepts, ranked_slopes = far.farthest_first(intercepts), far.farthest_first(slopes)
    standouts = [
        *map(_of_intercept, far.standing_out(ranked_intercepts)[:_MOST_INTERCEPTS_NAMED]),
        *map(_of_slope, far.standing_out(ranked_slopes)[:_MOST_SLOPES_NAMED]),
    ]
    if intercepts and not standouts:
        standouts = ["No tendency of this player is shown to differ from the typical player's."]
    placed = [row | {"among everyone": _bar(row), "note": _standing(row)} for row in traits]
    columns = ["reader_id", "trait", "estimate", "lo", "hi", "sessions", "among everyone", "note"]
    parts: list[Table | str] = [
        *standouts,
        _table_with_cautions(placed, columns),
        *map(_of_fit, fits),
        Table(ranked_intercepts[:_MOST_ROWS]),
        Table(ranked_slopes[:_MOST_ROWS]),
    ]
    left_out = len(intercepts[_MOST_ROWS:]) + len(slopes[_MOST_ROWS:])
    if left_out:
        parts.append(
            f"These are the most distinctive tendencies. --format json gives {left_out:,} more."
        )
    return Result(*parts, main=Table(traits or intercepts))
