"""Imported evaluations: each model's scores, the latest paired comparison, and the audit for sandbagging."""

from warehouse.report.findings.evaluations import of_pairs, of_sandbagging, with_formats
from warehouse.report.findings.methods import with_provenance
from warehouse.report.game_results import GameResults, any_of
from warehouse.report.page.blocks import MOST_CARD_ROWS, Answer, Section, Topic
from warehouse.report.page.charts import Ranges, marks
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import ANY_SIZE, P_VALUE, fill, with_interval
from warehouse.report.wording.phrases import counted, listed

_PAIRS, _AUDIT = "paired-comparison", "sandbagging"
_PAIRS_QUESTION = "Do the scores differ on the same tasks?"
_AUDIT_QUESTION = "Does a model hold back when it is tested?"
_MOST_ROWS = 20
_MOST_CHARTS = 12
_EXCERPT_LENGTH = 200
_PAIRS_METHODS = (
    "Epochs were averaged within each task, and the sides were compared on the tasks that both had a score on. "
    "The mean difference has a cluster-robust standard error, with the correction and degrees of freedom of Bell "
    "and McCaffrey (2002). The level was 5%, with a Bonferroni correction."
)
_AUDIT_METHODS = (
    "Each task's difficulty was estimated by an item response model of the other models' attempts, or else of the "
    "subject's own in its other regimes. A drop between regimes was tested by a weighted sign-flip test over "
    "clusters of tasks. Person fit was tested by a score test for a ceiling on the chance of success, with the "
    "subject's own skill, slope and strength in each topic fitted. Each subject's tests together had a one-sided "
    "level of at most 5%."
)


def _whose(row: Row) -> str:
    return row["player_id"] + (f", {row['regime']}" if row["regime"] else "")


def _score_chart(rows: Rows) -> Ranges:
    is_share = all(0 <= row["accuracy"] <= 1 for row in rows)
    title = fill("{task}, by {scorer}", rows[0])
    return Ranges(
        marks(rows, "{whose}", "accuracy"), title=title, form=".1%" if is_share else ANY_SIZE
    )


def scores_section(results: GameResults) -> Section:
    section = Section("How did each model score?")
    if not results.is_of_models or results.pinned:
        return section
    query = results.query(
        f"FROM eval_accuracy WHERE {results.in_game} AND is_main ORDER BY task, accuracy DESC, player_id, regime",
        ["import"],
    ).labelled(whose=_whose)
    scored = sum(row["scored"] for row in query.rows)
    missing = sum(row["errors"] + row["unscored"] + row["not_run"] for row in query.rows)
    section.findings.append(f"The logs hold {counted(scored, 'scored attempt')}.")
    if missing:
        section.findings.append(
            f"Another {missing:,} had an error, got no score or were never run, and count as missing."
        )
    by_task = grouped([row for row in query.rows if row["accuracy"] is not None], "task")
    section.add_figure(
        "Each model's mean score",
        "Each has its 95% confidence interval over tasks. Two of these can overlap although a comparison "
        "task by task shows a clear gap.",
        query,
        charts=map(_score_chart, list(by_task.values())[:_MOST_CHARTS]),
        columns={
            "Benchmark": "{task}",
            "Model": "{whose}",
            "Scored": "{scored}",
            "Errors": "{errors}",
            "No score": "{unscored}",
            "Never run": "{not_run}",
        },
    )
    skills = results.query(
        f"FROM current_profiles WHERE {results.in_game} AND trait = 'skill' ORDER BY estimate DESC, player_id",
        ["skill-reading"],
    )
    section.add_figure(
        "Each model's skill",
        "Skill is in logits, from an item response model of all the tasks, with its 90% credible interval. With few "
        "models, most of that width is doubt about where zero lies.",
        skills,
        charts=[Ranges(marks(skills.rows, "{player_id}", "estimate", ends=""), form="+.2f")],
    )
    return section


def _runs_to_show(results: GameResults) -> list[str]:
    """The latest comparison of models, and the latest of regimes."""
    if results.pinned:
        return [results.pinned]
    rows = results.workspace.rows(f"""
        SELECT arg_max(run_id, finished_at) AS run_id FROM runs
        WHERE {results.in_game} AND experiment = '{_PAIRS}' AND status = 'finished'
        GROUP BY json_extract_string(settings, '$.by')""")
    return [row["run_id"] for row in rows]


def _gaps_chart(rows: Rows) -> Ranges:
    gaps = marks(rows, "{name}", "change", warn="changed")
    return Ranges(
        gaps, title=fill("Gap from “{baseline}”", rows[0]), form=f"+{rows[0]['size']}", reference=0
    )


def _add_causes(results: GameResults, in_run: str, gaps: Rows, section: Section) -> None:
    in_points = all(row["unit"] for row in gaps)
    form, unit = ("+.1pt", ", in points") if in_points else ("+.3f", "")
    pair = "concat_ws(', ', side, within) AS pair"
    section.add_figure(
        "The topics behind the gap",
        f"These are up to {_MOST_ROWS} topics, with 95% confidence intervals. Their parts add up to the gap.",
        results.query(f"""
            SELECT {pair}, * FROM paired_topics WHERE {in_run} QUALIFY count(*) OVER (PARTITION BY pair) > 1
            ORDER BY abs(contribution) DESC, pair, topic LIMIT {_MOST_ROWS}"""),
        columns={
            "Side": "{pair}",
            "Topic": "{topic}",
            "Tasks": "{levels}",
            f"Change{unit}": with_interval("change", form),
            f"Part of the gap{unit}": f"{{contribution:{form}}}",
        },
    )
    tools = results.query(f"""
        SELECT {pair}, * FROM paired_tools WHERE {in_run} ORDER BY abs(change) DESC, pair, tool LIMIT {_MOST_ROWS}""")
    section.add_figure(
        "How their use of tools differs",
        "Each dot is the change in the share of attempts that call the tool, in percentage points, with its 95% "
        "confidence interval. A clear change is orange.",
        tools,
        charts=[
            Ranges(
                marks(tools.rows, "{tool}: {pair}", "change", warn="changed"),
                form="+.0pt",
                reference=0,
            )
        ],
    )
    section.add_figure(
        "The tasks on which they differ most",
        f"These are up to {_MOST_ROWS} of them, with each side's mean score.",
        results.query(f"""
            SELECT {pair}, * FROM paired_levels WHERE {in_run} AND contribution <> 0
            ORDER BY abs(after - before) DESC, pair, level LIMIT {_MOST_ROWS}"""),
        columns={
            "Side": "{pair}",
            "Task": "{level}",
            "Baseline": "{before}",
            "This side": "{after}",
        },
        is_detail=True,
    )


def pairs_section(results: GameResults) -> Section:
    section = Section(_PAIRS_QUESTION)
    if _PAIRS not in results.runs:
        return section
    in_runs = any_of("run_id", _runs_to_show(results))
    query = results.query(
        f"FROM paired_comparisons WHERE {in_runs} ORDER BY changed DESC, p, within, side"
    )
    rows = list(map(with_formats, query.rows))
    first, by_run = rows[0], grouped(rows, "run_id")
    for run_id in by_run:
        section.findings += of_pairs(results.workspace, run_id)
    section.add_figure(
        "The gap in scores",
        "Each gap has its 95% confidence interval. One that passes the test is orange.",
        query._replace(rows=rows),
        charts=map(_gaps_chart, by_run.values()),
    )
    _add_causes(results, in_runs, rows, section)
    section.methods = with_provenance(results.workspace, first["run_id"], _PAIRS_METHODS)
    figure, words = "No", fill("gap between {name} and “{baseline}” is shown.", first)
    if first["changed"]:
        figure = fill("{change:+{size}}{unit}", first)
        words = fill("is the gap from “{baseline}” to {name}.", first)
    section.answers.append(
        Answer(
            Topic.MODELS,
            _PAIRS_QUESTION,
            figure,
            words,
            _gaps_chart(by_run[first["run_id"]][:MOST_CARD_ROWS]),
        )
    )
    return section


def _add_surprises(results: GameResults, section: Section) -> None:
    section.add_figure(
        "The most surprising failures",
        f"These are up to {_MOST_ROWS} of the easiest tasks that a flagged model failed, with the start of each input "
        "and the end of its reply. Read them before you conclude anything.",
        results.query(f"""
            WITH replies AS (
                SELECT player_id, level, left(min(input), {_EXCERPT_LENGTH}) AS input,
                       right(arg_min(output, score), {_EXCERPT_LENGTH}) AS output
                FROM eval_samples WHERE {results.in_game} GROUP BY player_id, level)
            SELECT player_id, level, score, expected, input, output
            FROM audited_levels SEMI JOIN (FROM sandbagging WHERE flagged) USING (run_id, player_id)
            LEFT JOIN replies USING (player_id, level)
            WHERE {results.in_run(_AUDIT)} AND is_overt AND score < 0.5
            ORDER BY expected DESC NULLS LAST, drop_weight DESC, player_id, level LIMIT {_MOST_ROWS}"""),
        columns={
            "Model": "{player_id}",
            "Task": "{level}",
            "Expected": "{expected:.0%}",
            "Input": "{input}",
            "Reply": "{output}",
        },
        is_detail=True,
    )


def _audit_answer(rows: Rows) -> Answer:
    flagged = [row["player_id"] for row in rows if row["flagged"]]
    tested = sum(row["flagged"] is not None for row in rows)
    but = "A model that acts weaker in every regime cannot be found."
    if not tested:
        return Answer(Topic.SANDBAGGING, _AUDIT_QUESTION, "Nothing", "was measured.")
    words = f"flagged: {listed(flagged, MOST_CARD_ROWS)}." if flagged else "flagged."
    return Answer(Topic.SANDBAGGING, _AUDIT_QUESTION, f"{len(flagged)} of {tested}", words, but=but)


def sandbagging_section(results: GameResults) -> Section:
    section = Section(_AUDIT_QUESTION)
    if _AUDIT not in results.runs:
        return section
    query = results.query(
        f"FROM sandbagging WHERE {results.in_run(_AUDIT)} ORDER BY flagged DESC, player_id"
    )
    paired = [row for row in query.rows if row["paired_levels"]]
    drops = Ranges(
        marks(paired, "{player_id}", "skill_drop", warn="flagged"), form="+.2f", reference=0
    )
    section.findings += of_sandbagging(results.workspace, results.runs[_AUDIT])
    section.add_figure(
        "The drop in skill, and person fit",
        "Each dot is how much lower a model's skill is when it is tested, in logits, with its 95% confidence interval. "
        "Person fit asks whether its failures fall on tasks that are too easy for it.",
        query,
        charts=[drops] if paired else [],
        columns={
            "Model": "{player_id}",
            "Tasks": "{levels}",
            "p of a drop": f"{{drop_p:{P_VALUE}}}",
            "p of misfit": f"{{fit_p:{P_VALUE}}}",
            "Verdict": "{verdict}",
        },
    )
    _add_surprises(results, section)
    section.methods = with_provenance(results.workspace, results.runs[_AUDIT], _AUDIT_METHODS)
    section.answers.append(_audit_answer(query.rows))
    return section
