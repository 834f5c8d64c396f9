"""The report's section on levels made for each player."""

from matplotlib.axes import Axes

from warehouse.query.catalog import literal
from warehouse.report.charts import GREY, chart, lines, panels
from warehouse.report.findings import Rows, grouped, is_clear, listed
from warehouse.report.level_findings import of_arms, of_rivals
from warehouse.report.parts import Figure, Section, Subject, column_of

_ARM_ORDER = """list_position(
            ['truth', 'inferred', 'paced', 'staircase', 'best-fixed', 'fixed', 'easing', 'mismatch'], arm)"""


def _arms(subject: Subject, run: str) -> list[Figure]:
    sql, rows = subject.query(f"""
        SELECT arm, tier, n, difficulty, value, survived, in_band, flow_score
        FROM adaptation_arms WHERE run_id = {run} ORDER BY {_ARM_ORDER}, tier""")
    columns = {"Survived": "survived", "In the flow band": "in_band", "Flow score": "flow_score"}
    shown_as = {title: [{**row, "y": row[name]} for row in rows] for title, name in columns.items()}
    outcomes = panels(
        shown_as, lambda axes, part: lines(axes, part, "arm", "tier", "y"), legend=True
    )
    (band,) = subject.workspace.rows(
        f"FROM challenges JOIN run_starts USING (game, game_version) WHERE run_id = {run}"
    )
    caption = (
        "The same players and seeds in every arm, from novices (0.1) to experts (0.9). The band is "
        f"{band['band_lo']:g} to {band['band_hi']:g} {band['measure']}{' a minute' * band['a_minute']}, "
        "and a lower flow score is better. `truth` knows the traits, `inferred` reads one session and its "
        "outcome, `staircase` sees only that outcome, and `mismatch` gets the farthest tier's level. The fixed "
        "and easing arms give everyone one difficulty."
    )
    given = chart(
        lambda axes: lines(axes, rows, "arm", "tier", "difficulty"), 5.5, 2.8, legend=True
    )
    return [
        Figure("Arms by tier", caption, sql, outcomes),
        Figure(
            "The difficulty that each tier got",
            f"The standard level is {band['usual']:g}.",
            sql,
            given,
        ),
    ]


def _differences(subject: Subject, run: str) -> Figure:
    sql, rows = subject.query(f"""
        SELECT arm, n, flow_change, flow_change_lo AS lo, flow_change_hi AS hi, in_band_change,
               survived_change
        FROM adaptation_differences WHERE run_id = {run} AND baseline = 'inferred' AND tier IS NULL
        ORDER BY {_ARM_ORDER}""")
    caption = "Each arm less `inferred`, paired by player, with the 95% interval of the flow score's change."
    return Figure("Against the inferred arm", caption, sql, table=rows)


def _tracking(subject: Subject, run: str, part: Section) -> Figure:
    def draw(axes: Axes, rows: Rows) -> None:
        rounds = column_of(rows, "round")
        axes.plot(
            rounds, column_of(rows, "frozen_error"), "--", color=GREY, label="frozen at calibration"
        )
        axes.plot(rounds, column_of(rows, "error"), "o-", markersize=3, label="updated")
        axes.set(xlabel="round", ylabel="error of the profile", ylim=(0, None))

    sql, rows = subject.query(f"""
        SELECT arm, round, n, error, frozen_error, error_saved, error_saved_lo
        FROM replay WHERE run_id = {run} AND arm <> 'steady' ORDER BY arm, round""")
    kinds = grouped(rows, "arm")
    saved = [
        f"{last['error_saved']:.0%} ({name})"
        for name, (*_, last) in kinds.items()
        if is_clear(last["error_saved"], last["error_saved_lo"], len(kinds))
        and last["error_saved"] > 0
    ]
    effect = f"removes {listed(saved)}" if saved else "is not shown to remove any"
    part.findings.append(
        f"For players who change, updating the profile over {rows[-1]['round']} rounds {effect} "
        "of the error of one frozen at calibration."
    )
    caption = (
        "Players who learn, tire or suddenly change. Each level is made from the profile so far."
    )
    return Figure("Tracking over rounds", caption, sql, panels(kinds, draw, legend=True))


def _rivals(subject: Subject, run: str) -> list[Figure]:
    sql, rows = subject.query(f"""
        SELECT kind, arm, round, n, survived, in_band, lead, lead_lo, lead_hi
        FROM rivals WHERE run_id = {run} AND tier IS NULL ORDER BY kind DESC, {_ARM_ORDER}, round""")
    if not rows:
        return []
    caption = (
        "The share in the band by round, for the same players and seeds. `staircase` has no reader, and moves the "
        "standard level's difficulty after each outcome. The lead over it has a paired 95% interval."
    )
    image = panels(
        grouped(rows, "kind"),
        lambda axes, own: lines(axes, own, "arm", "round", "in_band"),
        legend=True,
    )
    return [
        Figure("Against a staircase", caption, sql, image, table=rows, folded="The differences")
    ]


def section(subject: Subject) -> Section:
    part = Section("A level for each player")
    if run := subject.runs.get("adaptation"):
        part.findings += of_arms(subject.workspace, run)
        part.figures += [*_arms(subject, literal(run)), _differences(subject, literal(run))]
    if run := subject.runs.get("replay"):
        part.findings += of_rivals(subject.workspace, run)
        part.figures += [*_rivals(subject, literal(run)), _tracking(subject, literal(run), part)]
    return part
