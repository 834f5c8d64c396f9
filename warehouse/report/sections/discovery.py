"""The model that `discover` found in a log: what it is, how it was reached, and what it still misses."""

from warehouse.report.findings.discovery import of_discovery
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Section, Topic
from warehouse.report.page.charts import Ranges, marks
from warehouse.report.rows import Row
from warehouse.report.wording.numbers import fill, with_interval
from warehouse.report.wording.phrases import counted

_QUESTION = "What model do the choices follow?"


def _add_components(results: GameResults, section: Section) -> None:
    section.add_figure(
        "The model, in words and equations",
        "Each option a on offer has a weight w(a), which starts at 0, and is chosen with a probability "
        "in proportion to exp(w(a)). Rewards and attributes are in the standard units that the written "
        "file shows. A component's gain is the cross-validated log-likelihood that is lost without it, "
        "with a 95% confidence interval over people.",
        results.query(
            f"FROM discovered_components WHERE {results.in_run('discovery')} ORDER BY position"
        ),
        columns={
            "Component": "{component}",
            "What it does": "{about} {citation}",
            "Equation": "{equation}",
            "Gain, in nats": with_interval("gain", ",.0f"),
        },
    )


def _population_in_words(row: Row) -> str:
    if row["is_trait"]:
        return fill(with_interval("median", ".2f", ends="population_"), row)
    return fill("{median:.2f} for everyone", row)


def _add_parameters(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        FROM discovered_parameters WHERE {results.in_run("discovery")}
        ORDER BY is_trait DESC, position""")
    columns = {
        "Parameter": "{parameter!w}",
        "Someone high in it": "{about}",
        "Median, and the middle 90% of people": "{population}",
        "Gain from letting people differ, in nats": with_interval("gain", ",.0f"),
        "Recovery": with_interval("recovery"),
    }
    if any(row["split_half"] is not None for row in query.rows):
        columns["Agreement between sessions"] = "{split_half}"
    section.add_figure(
        "What each trait is worth",
        "A parameter is a trait only if people clearly differ in it, and is otherwise a constant. "
        "Recovery is Spearman's ρ between the true and the estimated traits of simulated people, who "
        "meet the real people's offers and histories.",
        query.labelled(population=_population_in_words),
        columns=columns,
    )


def _add_losses(results: GameResults, section: Section) -> Ranges:
    query = results.query(f"""
        FROM discovery_log_loss WHERE {results.in_run("discovery")} ORDER BY log_loss, predictor""")
    chart = Ranges(
        marks(query.rows, "{predictor}", "log_loss"),
        title="Log loss (shorter is better)",
        form=".3f",
        bars=True,
    )
    section.add_figure(
        "How much is left to explain?",
        "These people took no part in the search. Each choice is predicted from that person's earlier "
        "ones. The boosted trees are a flexible model that cannot be read, fitted to the same people "
        "as the discovered one. Differences are paired by person, with 95% confidence intervals.",
        query,
        charts=[chart],
        columns={
            "Predictor": "{predictor}",
            "Log loss": "{log_loss:.3f}",
            "Difference from the discovered model": with_interval("excess", "+.3f"),
        },
    )
    return chart


def _change_in_words(row: Row) -> str:
    if row["action"] == "make constant":
        return fill("make {target!w} a constant", row)
    words = fill("{action} {target} (with {partner})", row)
    return f"{words}, on trial" if row["action"] == "add" and not row["clear"] else words


def _add_path(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        FROM discovery_path WHERE {results.in_run("discovery")} AND accepted ORDER BY step, position""")
    section.add_figure(
        "The path of the search",
        "The search adds the component that gains most, while one gains clearly. Then it takes away "
        "whatever is not clearly needed. For a step that takes something away, the gain is what that "
        "thing was worth. A trait is also made a constant if it does not hold between sessions.",
        query.labelled(words=_change_in_words),
        columns={
            "Step": "{step}",
            "Change": "{words}",
            "Gain, in nats": with_interval("gain", ",.0f"),
            "A clear gain would be": "{needed:,.0f}",
        },
    )


def _add_checks(results: GameResults, section: Section) -> None:
    query = results.query(
        f"FROM discovery_checks WHERE {results.in_run('discovery')} ORDER BY position"
    )
    text = "{people:.1%} (expected {simulated_lo:.1%} to {simulated_hi:.1%})"
    rows = marks(query.rows, "{statistic}", "people", ends="simulated_", warn="flagged", text=text)
    section.add_figure(
        "Where does the discovered model miss?",
        "The dot is how often the people who took no part in the search did each thing. The line is the "
        "range that the model expects one step ahead, with a Bonferroni correction. A dot outside its "
        "line is orange.",
        query,
        charts=[Ranges(rows, form=".0%", has_long_text=True)],
        is_detail=not any(row["flagged"] for row in query.rows),
    )


def _answer(found: Row, chart: Ranges) -> Answer:
    if found["outcome"] == "chance":
        figure, words = "No model", "in the library beats chance."
    elif found["outcome"] == "no trait":
        figure, words = "No trait", "was found, though the choices can be predicted."
    else:
        figure, words = counted(found["traits"], "trait"), "in a model found from the log alone."
    but = "Boosted trees predict clearly better." if found["gap_lo"] > 0 else ""
    return Answer(Topic.DISCOVERY, _QUESTION, figure, words, chart, but)


def discovery_section(results: GameResults) -> Section:
    section = Section(_QUESTION)
    if "discovery" not in results.runs:
        return section
    section.findings += of_discovery(results.workspace, results.runs["discovery"])
    _add_components(results, section)
    _add_parameters(results, section)
    chart = _add_losses(results, section)
    _add_checks(results, section)
    _add_path(results, section)
    (found,) = results.workspace.rows(f"FROM discoveries WHERE {results.in_run('discovery')}")
    section.answers.append(_answer(found, chart))
    return section
