"""What a fitted model says of single decisions: the effects of conditions, and the `Player`'s latents."""

from warehouse.query.catalog import literal
from warehouse.report.findings.conditions import of_conditions
from warehouse.report.findings.methods import with_provenance
from warehouse.report.game_results import GameResults
from warehouse.report.page.blocks import Answer, Section, Topic
from warehouse.report.page.charts import Plot, Ranges, area, marks, series
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import ANY_SIZE, fill

_CONDITIONS = "Do the traits differ by condition?"
_MOST_POINTS = 300  # people or decisions in one chart
_CONDITION_METHODS = (
    "Each person had a value of the trait for each condition, and what they had learnt carried on from one "
    "condition to the next. Those values were correlated random effects in the hierarchical model. An effect is "
    "the difference between the population's means in two conditions."
)
_LATENT_METHODS = (
    "Each session was replayed under 200 posterior draws of its traits, and the model's latent values were noted after "
    "each decision."
)


def _of_reader(results: GameResults, fitted: Row) -> str:
    return f"{results.in_game} AND reader_id = {literal(fitted['reader_id'])}"


def _effect_chart(row: Row) -> Ranges:
    """Traits have no common unit, so each has an axis of its own."""
    drawn = marks([row], "{trait} − {baseline}", "effect", ends="", warn="clear")
    return Ranges(drawn, form=ANY_SIZE, reference=0)


def _band(rows: Rows, x: str, y: str, x_label: str, y_label: str) -> Plot:
    return Plot([area(rows, x, "lo", "hi"), series(rows, x, y)], x=x_label, y=y_label)


def conditions_section(results: GameResults) -> Section:
    section, fitted = Section(_CONDITIONS), results.fitted_model
    if not (
        fitted
        and "log-reading" in results.runs
        and any(t.condition for t in results.description.traits)
    ):
        return section
    effects = results.query(
        f"FROM condition_effects WHERE {_of_reader(results, fitted)} ORDER BY trait"
    )
    if not effects.rows:
        return section
    section.findings += of_conditions(effects.rows)
    section.add_figure(
        "The population's effect of each condition",
        "Each is in its trait's own units, with a 95% credible interval. One that is clear is orange.",
        effects,
        charts=map(_effect_chart, effects.rows),
    )
    people = results.query(
        f"""
        SELECT trait, baseline, effect, lo, hi,
               row_number() OVER (PARTITION BY trait ORDER BY effect, player_id) AS place
        FROM player_condition_effects WHERE {_of_reader(results, fitted)}
        QUALIFY place % ceil(count(*) OVER (PARTITION BY trait) / {_MOST_POINTS}) = 0 ORDER BY trait, place""",
        experiments=["log-reading"],
    )
    section.add_figure(
        "Each person's effect",
        "The line is each person's estimate, and the band is its 90% credible interval.",
        people,
        charts=[
            _band(
                rows, "place", "effect", "people, in order", fill("{trait} − {baseline}", rows[0])
            )
            for rows in grouped(people.rows, "trait").values()
        ],
    )
    first = max(effects.rows, key=lambda row: row["clear"])
    section.methods = with_provenance(results.workspace, first["run_id"], _CONDITION_METHODS)
    figure, words = "No", fill("difference is shown between {trait} and {baseline}.", first)
    if first["clear"]:
        figure, words = (
            fill(f"{{effect:{ANY_SIZE}}}", first),
            fill("is the mean of {trait} less that of {baseline}.", first),
        )
    section.answers.append(
        Answer(Topic.CONDITION, _CONDITIONS, figure, words, _effect_chart(first))
    )
    return section


def latents_section(results: GameResults) -> Section:
    section, fitted = (
        Section("What does the model track from one decision to the next?"),
        results.fitted_model,
    )
    if not (fitted and "log-reading" in results.runs):
        return section
    asked_for = ", ".join(map(literal, results.players)) or "NULL"
    query = results.query(
        f"""
        SELECT player_id, latent, seq + 1 AS decision, estimate, lo, hi
        FROM latents WHERE {_of_reader(results, fitted)} AND seq < {_MOST_POINTS} AND estimate IS NOT NULL
        QUALIFY dense_rank() OVER (ORDER BY player_id IN ({asked_for}) DESC, player_id, session_id) = 1
        ORDER BY latent, seq""",
        experiments=["log-reading"],
    )
    if not query.rows:
        return section
    section.findings.append(
        "The view `latents` has the model's own values after every decision of every person."
    )
    section.add_figure(
        fill("One session of “{player_id}”", query.rows[0]),
        "The line is the posterior mean, and the band is its 90% credible interval.",
        query,
        charts=[
            _band(rows, "decision", "estimate", "decision", name)
            for name, rows in grouped(query.rows, "latent").items()
        ],
    )
    section.methods = with_provenance(
        results.workspace, results.runs["log-reading"], _LATENT_METHODS
    )
    return section
