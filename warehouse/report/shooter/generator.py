"""The report's section on the shooter's level generator."""

from matplotlib.axes import Axes

from warehouse.query.catalog import literal
from warehouse.report.charts import panels
from warehouse.report.findings import Rows, grouped
from warehouse.report.parts import Figure, Section, Subject, column_of, shown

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


def section(subject: Subject) -> Section:
    part, runs = Section("The level generator"), {k: literal(v) for k, v in subject.runs.items()}
    if subject.game == "shooter" and (run := runs.get("adaptation")):
        part.figures.append(_two_levels(subject, run))
    for experiment, (title, caption, query) in _TABLES.items():
        if run := runs.get(experiment):
            part.figures.append(subject.table(title, caption, query.format(run), digits=3))
    return part
