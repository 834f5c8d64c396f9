"""The report's section on levels made for each player."""

from matplotlib.axes import Axes

from warehouse.query.catalog import literal
from warehouse.report.charts import GREY, chart, lines, panels
from warehouse.report.findings import Rows, grouped, is_clear, listed
from warehouse.report.parts import Figure, Section, Subject, column_of, shown

_ARM_ORDER = (
    "list_position(['truth', 'inferred', 'best-fixed', 'fixed', 'easing', 'mismatch'], arm)"
)


def _arms(subject: Subject, run: str) -> list[Figure]:
    sql, rows = subject.query(f"""
        SELECT arm, tier, n, difficulty, hits_a_minute, survived, in_band, flow_score
        FROM adaptation_arms WHERE run_id = {run} ORDER BY {_ARM_ORDER}, tier""")
    columns = {"Survived": "survived", "In the flow band": "in_band", "Flow score": "flow_score"}
    shown_as = {title: [{**row, "y": row[name]} for row in rows] for title, name in columns.items()}
    outcomes = panels(
        shown_as, lambda axes, part: lines(axes, part, "arm", "tier", "y"), legend=True
    )
    caption = (
        "The same players and seeds in every arm, from novices (dodge 0.1) to experts (0.9). The band is "
        "2.8 to 7.3 hits a minute, and a lower flow score is better. `truth` knows the traits, `inferred` "
        "reads them from one level, and `mismatch` gets the farthest tier's level. The rest give everyone "
        "one difficulty."
    )
    given = chart(
        lambda axes: lines(axes, rows, "arm", "tier", "difficulty"), 5.5, 2.8, legend=True
    )
    return [
        Figure("Arms by tier", caption, sql, outcomes),
        Figure("The difficulty that each tier got", "The standard level is 0.5.", sql, given),
    ]


def _differences(subject: Subject, run: str, part: Section) -> Figure:
    sql, rows = subject.query(f"""
        SELECT arm, n, flow_change, flow_change_lo AS lo, flow_change_hi AS hi, in_band_change,
               survived_change
        FROM adaptation_differences WHERE run_id = {run} AND baseline = 'inferred' AND tier IS NULL
        ORDER BY {_ARM_ORDER}""")
    controls = [row for row in rows if row["arm"] != "truth"]
    beaten = [
        row["arm"]
        for row in controls
        if is_clear(row["flow_change"], row["lo"], len(controls)) and row["flow_change"] > 0
    ]
    part.findings.append(
        f"Levels made from one reading suit players measurably better than {len(beaten)} of "
        f"{len(controls)} controls" + (f": {listed(beaten)}." if beaten else ".")
    )
    caption = "Each arm less `inferred`, paired by player, with the 95% interval of the flow score's change."
    return Figure("Against the inferred arm", caption, sql, table=rows)


def _two_levels(subject: Subject, run: str) -> Figure:
    def draw(axes: Axes, rows: Rows) -> None:
        for kind, items in grouped(rows, "kind").items():
            sizes = [14 * (item["count"] or 1) for item in items]
            colour, marker = f"C{kinds.index(kind)}", "o" if items[0]["count"] else "+"
            axes.scatter(
                column_of(items, "x"),
                column_of(items, "t_s"),
                sizes,
                colour,
                marker=marker,
                label=kind,
                alpha=0.75,
            )
        axes.set(
            xlabel=f"x; fire × {shown(rows[0]['fire'])}",
            ylabel="seconds",
            xlim=(0, 480),
            ylim=(102, -2),
        )

    sql, rows = subject.query(f"""
        WITH shown AS (
            SELECT if(tier < 0.5, 'A novice', 'An expert') AS player, arg_min(level, player_id) AS level
            FROM arm_sessions WHERE run_id = {run} AND arm = 'truth' AND tier IN (0.1, 0.9) GROUP BY tier
        )
        SELECT player, json_extract(spec, '$.fire.rate_multiplier')::DOUBLE AS fire, t_s, x, kind, count
        FROM shown JOIN levels USING (level) JOIN level_items USING (level) ORDER BY ALL""")
    kinds = sorted(set(column_of(rows, "kind")))
    caption = "Waves are discs, sized by their count, and rewards are crosses. Time runs downward."
    image = panels(grouped(rows, "player"), draw, size=(3.4, 4.2), legend=True)
    return Figure("Two generated levels", caption, sql, image)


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


_TABLES = {
    "surface": (
        "The response surface",
        "Its error in hits a minute for single sessions, most of which is their own chance.",
        "SELECT split, n, mae, bias, r_squared FROM surface_error WHERE run_id = {} ORDER BY split",
    ),
    "refinement": (
        "Refinement",
        "The error in difficulty over targets from 0.13 to 0.70, on fresh seeds. The paper's went from "
        "0.204 to 0.011.",
        "SELECT * EXCLUDE (run_id, target) FROM refinement WHERE run_id = {} AND target IS NULL",
    ),
    "style": (
        "Style in play",
        "One bot on levels made for a low and a high value of one trait, with the change's 95% interval.",
        "SELECT * EXCLUDE (run_id) FROM level_style WHERE run_id = {} ORDER BY trait, sign",
    ),
}


def section(subject: Subject) -> Section:
    part = Section("A level for each player")
    runs = {k: literal(v) for k, v in subject.runs.items()}
    if run := runs.get("adaptation"):
        part.figures += [
            *_arms(subject, run),
            _differences(subject, run, part),
            _two_levels(subject, run),
        ]
    if run := runs.get("replay"):
        part.figures.append(_tracking(subject, run, part))
    for experiment, (title, caption, query) in _TABLES.items():
        if run := runs.get(experiment):
            sql, rows = subject.query(query.format(run))
            part.figures.append(Figure(title, caption, sql, table=rows, digits=3))
    return part
