"""How the traits go with people's variables."""

from warehouse.report.findings.left_out import of_left_out
from warehouse.report.findings.methods import with_provenance
from warehouse.report.findings.relations import of_relations, settings_of, variable_name
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import MOST_CARD_ROWS, Answer, Section, Topic
from warehouse.report.page.charts import Ranges, marks
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import fill, with_interval
from warehouse.report.wording.phrases import counted, listed

_QUESTION = "What do the traits go with?"
_OF_CHOICES = (
    "Traits were regressed on each variable inside the hierarchical model (a latent regression), on the normal scale, "
    "with Student's t priors on the slopes, by Gibbs sampling. The regression was repeated without the people whom the "
    "model misfitted, or predicted no better than chance."
)
_OF_SKILL = "Each variable was added to the skill model as a fixed effect, whose posterior was taken to be normal."


def _methods(rows: Rows, covariates: list[str]) -> str:
    is_skill = [row["trait"] == "skill" for row in rows]
    sentences = [] if all(is_skill) else [_OF_CHOICES]
    if models := {row["policy"] for row in rows} - {None, "default"}:
        sentences.append(f"The traits are those of {listed(sorted(models))}.")
    sentences += [_OF_SKILL] if any(is_skill) else []
    sentences += [f"The covariates were {listed(covariates)}."] if covariates else []
    sentences.append(
        "People who lacked a value were left out. A relation was called clear at the 5% level, after a Bonferroni "
        f"correction for {counted(len(rows), 'relation')}."
    )
    return " ".join(sentences)


def _verdict(row: Row) -> str:
    if row["predicted_clear"] in (None, row["clear"]):
        return "clear" if row["clear"] else "not shown"
    return (
        "clear only with the unpredicted" if row["clear"] else "clear only without the unpredicted"
    )


def _chart(rows: Rows, title: str) -> Ranges:
    """Each relation is followed by its refit, in grey."""
    drawn = []
    for row in rows:
        drawn += marks([row], "{trait}", "correlation", ends="", warn="clear")
        if row["predicted_players"]:
            (refit,) = marks(
                [row], "{trait}, if predicted", "predicted_correlation", ends="predicted_"
            )
            drawn.append(refit._replace(tone="quiet"))
    return Ranges(drawn, title=title, form="+.2f", reference=0)


def _answer(rows: Rows) -> Answer:
    first = min(rows, key=lambda row: row["p"])
    alike = [row for row in rows if row["name"] == first["name"]][:MOST_CARD_ROWS]
    chart = Ranges(
        marks(alike, "{trait}", "correlation", ends="", warn="clear"), form="+.2f", reference=0
    )
    chart.title = f"Correlation with {first['name']}"
    if not first["clear"]:
        return Answer(Topic.RELATION, _QUESTION, "No", "relation is clear.", chart)
    words = fill("is the correlation of {trait} with {name}.", first)
    doubt = (
        "It rests on people whom the model does not predict."
        if first["predicted_clear"] is False
        else ""
    )
    return Answer(Topic.RELATION, _QUESTION, fill("{correlation:+.2f}", first), words, chart, doubt)


def relations_section(results: GameResults) -> Section:
    section = Section(_QUESTION)
    if "relation" not in results.runs:
        return section
    workspace, run_id = results.workspace, results.runs["relation"]
    query = results.query(
        f"FROM relations WHERE {results.in_run('relation')} ORDER BY variable, category, trait"
    )
    query = query.labelled(name=variable_name, verdict=_verdict)
    section.findings += [*of_relations(workspace, run_id), *of_left_out(workspace, run_id)]
    section.add_figure(
        "Each trait against each variable",
        "Each correlation is free of measurement error, and has a 95% credible interval. One that is clear is orange. "
        "Grey rows leave out the people whom the model does not predict. The plain correlation is that of the "
        "profiles' estimates, and is usually nearer zero.",
        query,
        charts=[
            _chart(rows, f"Correlation with {name}")
            for name, rows in grouped(query.rows, "name").items()
        ],
        columns={
            "Trait": "{trait}",
            "Variable": "{name}",
            "People": "{players}",
            "Correlation": with_interval("correlation", "+.2f", ""),
            "Plain": "{plain_correlation:+.2f}",
            "Verdict": "{verdict}",
        },
    )
    covariates = settings_of(workspace, run_id)["covariates"]
    section.methods = with_provenance(workspace, run_id, _methods(query.rows, covariates))
    section.answers.append(_answer(query.rows))
    return section
