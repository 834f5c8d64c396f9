"""Model comparison and model checking, for a plug-in's models of the people in a log."""

from warehouse.query.catalog import literal
from warehouse.report.findings import player_models as findings
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import MOST_CARD_ROWS, Answer, Query, Section, Topic
from warehouse.report.page.charts import Mark, Ranges, marks
from warehouse.report.rows import Row, Rows
from warehouse.report.wording.numbers import ANY_SIZE, fill, with_interval
from warehouse.report.wording.phrases import listed, model_name

_WHICH_MODEL = "Which model is likeliest?"
_DOES_IT_FIT = "Does the model fit these people?"
_HOW_CHECKS_ARE_SHOWN = (
    "The dot is how often people did each thing. The line is the range that the model expects, with a "
    "Bonferroni correction, so that a correct model has any dot outside its line in at most 5% of "
    "studies. A dot outside its line is orange."
)


def _compared_models(results: GameResults) -> Query:
    query = results.query(
        f"FROM _model_verdicts WHERE {results.in_run('model-check')} ORDER BY place"
    )
    return query.labelled(name=lambda row: model_name(row["policy"]))


def _policy_in_use(results: GameResults, policies: list[str]) -> str:
    """The model behind the profiles, or the best one if those came from no model."""
    fitted = results.fitted_model
    return fitted["policy"] if fitted and fitted["policy"] in policies else policies[0]


def _add_evidence(results: GameResults, query: Query, section: Section) -> None:
    best = query.rows[0]
    used = _policy_in_use(results, [row["policy"] for row in query.rows])
    section.findings += findings.of_evidence(query.rows)
    section.findings += findings.of_other_model(results.workspace, best, used)
    section.add_figure(
        "The evidence for each model",
        "Each model was fitted as a hierarchical model of everyone's whole record. Differences from "
        "the best model are paired by person, and have simultaneous 95% confidence intervals. These "
        "treat the people as a sample, so even a large difference is not distinguished from zero "
        "if people vary much in which model suits them.",
        query.labelled(
            traits=lambda row: listed(results.description.played_by(row["policy"]).trait_names)
        ),
        columns={
            "Model": "{name}",
            "Its traits": "{traits}",
            "Log evidence": "{log_evidence:,.1f}",
            "Difference from the best": with_interval("evidence_gap", ",.1f"),
            "Verdict": "{evidence_verdict}",
            "People for whom it is likeliest": "{players_likeliest}",
        },
    )
    doubts = []
    tied = [row["name"] for row in query.rows if row["evidence_verdict"] == "not distinguished"]
    if tied:
        doubts.append(f"It is not distinguished from {listed(tied)}.")
    if used != best["policy"]:
        doubts.append(f"The traits here were estimated with {used}.")
    chart = Ranges(
        marks(query.rows[:MOST_CARD_ROWS], "{name}", "players_likeliest"),
        title="People for whom each is likeliest",
        bars=True,
    )
    words = f"has the most evidence of the {len(query.rows)} models."
    section.answers.append(
        Answer(Topic.MODEL_COMPARISON, _WHICH_MODEL, best["name"], words, chart, " ".join(doubts))
    )


def _add_predictions(query: Query, section: Section) -> None:
    scored = sorted((row for row in query.rows if row["loss_verdict"]), key=lambda r: r["log_loss"])
    if len(scored) < 2:
        return
    section.findings += findings.of_prediction(scored)
    caption = (
        "The last third of each person's choices was held out, and each was predicted from those "
        "before it. This uses the plug-in's priors and not the fitted population, which has seen "
        "those choices. Differences from the best model are paired by person, and have simultaneous 95% "
        "confidence intervals."
    )
    if any(row["policy"] == "tendencies" for row in scored):
        caption += " The model of tendencies is a baseline that needs no plug-in."
    section.add_figure(
        "Which model predicts best?",
        caption,
        query._replace(rows=scored),
        columns={
            "Model": "{name}",
            "Log loss": "{log_loss:.3f}",
            "Difference from the best": with_interval("loss_gap", ".3f"),
            "Verdict": "{loss_verdict}",
            "People whom it predicts best": "{players_best}",
        },
    )


def comparison_section(results: GameResults) -> Section:
    section = Section(_WHICH_MODEL)
    if "model-check" not in results.runs:
        return section
    query = _compared_models(results)
    rivals = [row for row in query.rows if row["evidence_verdict"]]
    if len(rivals) > 1:
        _add_evidence(results, query._replace(rows=rivals), section)
    _add_predictions(query, section)
    return section


def _add_own_checks(query: Query, policy: str, section: Section, is_detail: bool) -> None:
    """The user's statistics have no common unit, so each has an axis of its own."""
    rows = [row for row in query.rows if row["is_own"]]
    section.add_figure(
        f"Your own checks: {model_name(policy)}",
        "The dot is the people's mean over sessions, and the line is the range that the model expects.",
        query._replace(rows=rows),
        charts=[
            Ranges(
                marks([row], "{statistic}", "people", ends="simulated_", warn="flagged"),
                form=ANY_SIZE,
            )
            for row in rows
        ],
        is_detail=is_detail,
    )


def _add_checks(results: GameResults, policy: str, section: Section, is_detail: bool) -> Rows:
    query = results.query(f"""
        FROM model_checks WHERE {results.in_run("model-check")} AND policy = {literal(policy)}
        ORDER BY position""")
    if not query.rows:
        return []
    shares = [row for row in query.rows if not row["is_own"]]
    text = "{people:.1%} (expected {simulated_lo:.1%} to {simulated_hi:.1%})"
    rows = marks(shares, "{statistic}", "people", ends="simulated_", warn="flagged", text=text)
    section.add_figure(
        f"People against simulation: {model_name(policy)}",
        f"Each row is a {findings.check_name(query.rows)}. {_HOW_CHECKS_ARE_SHOWN}",
        query._replace(rows=shares),
        charts=[Ranges(rows, form=".0%", has_long_text=True)],
        is_detail=is_detail,
    )
    _add_own_checks(query, policy, section, is_detail)
    return query.rows


def _add_each_person(results: GameResults, policy: str, section: Section) -> Row | None:
    """Add the figure for all the models, and return the row of the one in use."""
    query = results.query(
        f"FROM _fit_summaries WHERE {results.in_game} AND policy <> 'tendencies' ORDER BY log_loss",
        experiments=["model-check", "player-check"],
    )
    section.add_figure(
        "Each person checked alone",
        "A model misfits a person if a one-step-ahead check on their own record fails at 1%. "
        "The log loss is over whole records, with each choice predicted from those before it. "
        "It includes each person's share of the penalty for the population's parameters.",
        query.labelled(name=lambda row: model_name(row["policy"])),
        columns={
            "Model": "{name}",
            "People whom it misfits": "{misfits} of {people}",
            "Others predicted no better than chance": "{unpredicted}",
            "Log loss": "{log_loss:.3f}",
            "Log loss of a uniform guess": "{chance_log_loss:.3f}",
        },
    )
    return next((row for row in query.rows if row["policy"] == policy), None)


def _fit_answer(checks: Rows, fit: Row) -> Answer:
    passed = sum(not row["flagged"] for row in checks)
    words = f"{findings.check_name(checks)}s are passed by {model_name(fit['policy'])}."
    losses = [
        Mark("the model", fit["log_loss"]),
        Mark("a uniform guess", fit["chance_log_loss"], tone="quiet"),
    ]
    chart = Ranges(losses, title="Log loss (shorter is better)", form=".3f", bars=True)
    doubts = []
    if passed < len(checks):
        doubts.append("So it misses some of what these people do.")
    if fit["misfits"]:
        doubts.append(
            fill("Checked one by one, {misfits} of the {people} people do not fit it.", fit)
        )
    figure = f"{passed} of {len(checks)}"
    return Answer(Topic.MODEL_FIT, _DOES_IT_FIT, figure, words, chart, " ".join(doubts))


def fit_section(results: GameResults) -> Section:
    section = Section(_DOES_IT_FIT)
    if "model-check" not in results.runs:
        return section
    policies = [row["policy"] for row in _compared_models(results).rows if row["evidence_verdict"]]
    if not policies:
        return section
    used = _policy_in_use(results, policies)
    checks = _add_checks(results, used, section, is_detail=False)
    fit = _add_each_person(results, used, section)
    for rival in policies:
        if rival != used:
            _add_checks(results, rival, section, is_detail=True)
    if checks:
        section.findings += findings.of_checks(checks)
    if fit:
        section.findings.append(" ".join(findings.of_each_person(fit)))
    if checks and fit:
        section.answers.append(_fit_answer(checks, fit))
    if not section.findings:
        section.findings.append(f"No check could be made on {model_name(used)}.")
    return section
