"""The model that was fitted to the people in a log, and what it estimates of them."""

from collections.abc import Iterator

from warehouse.query.catalog import literal
from warehouse.report.findings.left_out import of_left_out
from warehouse.report.findings.methods import with_provenance
from warehouse.report.findings.player_models import (
    of_constant_choosers,
    of_prior_bounds,
    of_redundant_traits,
)
from warehouse.report.findings.recovery import of_retest
from warehouse.report.game_results import GameResults, any_of
from warehouse.report.page.blocks import Answer, Section, Topic
from warehouse.report.page.charts import Plot, area, series
from warehouse.report.rows import Row, Rows, grouped
from warehouse.report.wording.numbers import OWN_UNITS, decimals_for, fill, with_interval
from warehouse.report.wording.phrases import counted, listed, model_name, reader_name

_MOST_PEOPLE_DRAWN = 300
_MOST_TRAITS_ON_CARD = 4
_LEGEND = {"person": "people", "model": "the language model", "program": "programs"}
_POPULATION_COLUMNS = {
    "Trait": "{trait}",
    "Mean": with_interval("mean", OWN_UNITS),
    "Standard deviation between people": with_interval("spread", OWN_UNITS),
}
_POPULATION = (
    "Each trait is mapped to the normal scale by its prior. On that scale, people's traits follow a "
    "multivariate normal distribution, the population, whose means, standard deviations and "
    "correlations are estimated along with each person's traits. Everyone counts toward the population, "
    "so one very unusual person can widen it. Each person's estimates are shrunk toward the population. "
    "They allow a prior probability of 1% that the person comes from the priors instead, which "
    "limits that pull on someone who is unlike everyone else."
)
_SESSION_EFFECTS = (
    "Each session adds an independent, normal session effect to each trait. "
    "A person's estimates are of their lasting traits, without those effects."
)
_NO_SESSION_EFFECTS = (
    "Too few people have a second session to estimate session effects, so the model has none. "
    "A person's estimates describe them as they were in the sessions that were logged."
)
_ALGORITHM = (
    "The population was sampled with a Gibbs sampler, from a mixture of normals that approximates each "
    "session's likelihood. Each person's posterior was then sampled from the exact likelihood, by adaptive "
    "importance sampling. The manual's page on methods gives the equations and the population's priors."
)


def _of_choices(results: GameResults, fitted: Row) -> str:
    """How the reader gets from traits to choices, or from play to traits."""
    reader = reader_name(fitted["reader_id"])
    if fitted["reader_id"].startswith("likelihood"):
        traits = listed(results.description.played_by(fitted["policy"]).trait_names)
        return (
            f"Under {model_name(fitted['policy'])}, each option on offer gets a utility from the "
            f"person's traits ({traits}), the situation and what they have seen so far. The "
            "probability of each choice is the softmax of those utilities. The plug-in's `Player` "
            f"has their formula, and the reader {reader} uses that probability exactly."
        )
    if fitted["reader_id"].startswith("posterior"):
        return (
            f"The reader {reader} learnt from bots how traits show in play, "
            "so its estimates assume that people play as the bots do."
        )
    return (
        f"The reader {reader} estimates the traits from each session alone, "
        "and a person's estimate is the mean over their sessions."
    )


def _of_convergence(people: Row) -> Iterator[str]:
    if people["unconverged"] == 0:
        yield "The sampler converged for every person."
    elif people["unconverged"]:
        yield (
            f"For {counted(people['unconverged'], 'person', 'people')}, the sampler did not converge, "
            "or the model rules out one of their choices. Their profiles carry a caution."
        )


def _of_chain(results: GameResults, reader_id: str) -> Iterator[str]:
    for fit in results.workspace.rows(f"""
        FROM population_fits WHERE {results.in_game} AND reader_id = {literal(reader_id)}
        AND effective_draws IS NOT NULL"""):
        yield (
            "The Gibbs sampler's effective sample size is at least "
            f"{fit['effective_draws']:,.0f} for every parameter."
        )


def _add_priors(results: GameResults, fitted: Row, section: Section) -> None:
    traits = results.description.played_by(fitted["policy"] or "").trait_names
    query = results.query(
        f"""
        SELECT trait, about, prior_mean, prior_sd FROM traits
        WHERE {results.in_game} AND game_version = {literal(fitted["game_version"])}
        AND {any_of("trait", traits)} ORDER BY position""",
        experiments=["log-reading"],
    )
    section.add_figure(
        "The model's traits and their priors",
        "Each prior gives a trait its range and shape, in the trait's own units. "
        "The plug-in's `TRAITS` names its distribution.",
        query.labelled(decimals=lambda row: decimals_for(row["prior_sd"])),
        columns={
            "Trait": "{trait}",
            "Description": "{about}",
            "Prior mean": f"{{prior_mean:{OWN_UNITS}}}",
            "Prior standard deviation": f"{{prior_sd:{OWN_UNITS}}}",
        },
    )


def model_section(results: GameResults) -> Section:
    """What was fitted, for someone who has not read the manual."""
    section = Section("Which model was fitted?")
    fitted = results.fitted_model if "log-reading" in results.runs else None
    if not fitted:
        return section
    summary = results.workspace.rows(f"""
        SELECT max(players) AS players, max(unconverged) AS unconverged FROM _ordered_profiles
        WHERE {results.in_game} AND reader_id = {literal(fitted["reader_id"])}
        GROUP BY who ORDER BY who <> 'person' LIMIT 1""")
    if not summary:
        return section
    players = counted(summary[0]["players"], "player")
    if fitted["is_hierarchical"]:
        section.findings += [
            f"A Bayesian hierarchical model was fitted to the choices of {players}.",
            _of_choices(results, fitted),
            _POPULATION,
            _SESSION_EFFECTS if fitted["has_session_effects"] else _NO_SESSION_EFFECTS,
            " ".join(
                [_ALGORITHM, *_of_chain(results, fitted["reader_id"]), *_of_convergence(summary[0])]
            ),
        ]
    else:
        section.findings += [
            f"The traits of {players} were estimated, and no population is stored with them.",
            _of_choices(results, fitted),
            *_of_convergence(summary[0]),
        ]
    mismatches = f"SELECT note FROM log_mismatches WHERE {results.in_run('log-reading')}"
    section.findings += [
        f"The logs and the simulator differ, which can make the estimates wrong. {row['note']}"
        for row in results.workspace.rows(mismatches)
    ]
    run_id = results.runs["log-reading"]
    section.findings += of_left_out(results.workspace, run_id)
    section.methods = with_provenance(results.workspace, run_id, "They are described above.")
    _add_priors(results, fitted, section)
    return section


def _caterpillar(trait: str, rows: Rows) -> Plot:
    """Everyone's estimate in order, over a shade for the intervals of the first kind of player."""
    kinds = grouped(rows, "who")
    dots = [
        series(own, "percentile", "estimate", _LEGEND[who] if len(kinds) > 1 else "", "dots")
        for who, own in kinds.items()
    ]
    shade = area(kinds[rows[0]["who"]], "percentile", "lo", "hi")
    return Plot([*dots, shade], x="percentile among players", y="estimate", title=trait)


def _add_each_person(results: GameResults, reader_id: str, section: Section) -> Rows:
    """Add the figure, and return one row for each trait of the first kind of player."""
    query = results.query(
        f"""
        FROM _ordered_profiles WHERE {results.in_game} AND reader_id = {literal(reader_id)}
        AND rank % ceil(players / {_MOST_PEOPLE_DRAWN}) = 0 ORDER BY who <> 'person', who, trait, rank""",
        experiments=["log-reading"],
    )
    by_trait = grouped(query.rows, "trait")
    section.add_figure(
        f"Each person, by {reader_name(reader_id)}",
        f"Each dot is one person's estimate, from lowest to highest, for up to {_MOST_PEOPLE_DRAWN} "
        "people. The shade spans their 90% credible intervals, if the reader gives any.",
        query,
        charts=[_caterpillar(trait, rows) for trait, rows in by_trait.items()],
    )
    return [
        rows[0] | {"decimals": decimals_for(rows[-1]["estimate"] - rows[0]["estimate"])}
        for rows in by_trait.values()
    ]


def _decimals_of_population(row: Row) -> int:
    return decimals_for(row["mean_hi"] - row["mean_lo"])


def _add_population(results: GameResults, reader_id: str, section: Section) -> Rows:
    query = results.query(f"""
        FROM population WHERE {results.in_game} AND reader_id = {literal(reader_id)} ORDER BY trait""")
    query = query.labelled(decimals=_decimals_of_population)
    section.add_figure(
        "The population",
        "These are posterior means with 90% credible intervals, in each trait's own units. "
        "The standard deviation is of people's true values, so it leaves out measurement error.",
        query,
        columns=_POPULATION_COLUMNS,
    )
    return query.rows


def _add_other_populations(results: GameResults, reader_id: str, section: Section) -> None:
    query = results.query(f"""
        FROM population WHERE {results.in_game} AND reader_id <> {literal(reader_id)}
        ORDER BY reader_id, trait""")
    section.add_figure(
        "The population under the other readers",
        "The logs were also read in these ways. The ranges are 90% credible intervals.",
        query.labelled(decimals=_decimals_of_population),
        columns={"Reader": "{reader_id!r}", **_POPULATION_COLUMNS},
        is_detail=True,
    )


def _add_correlations(results: GameResults, reader_id: str, section: Section) -> None:
    query = results.query(f"""
        FROM population_correlations WHERE {results.in_game} AND reader_id = {literal(reader_id)}
        AND trait < other_trait ORDER BY abs(correlation) DESC, trait, other_trait""")
    if not query.rows:
        return
    which = "The strongest correlation" if len(query.rows) > 1 else "The correlation"
    section.findings.append(
        fill(
            which + " between traits is {correlation}, for {trait} and {other_trait} "
            "(90% credible interval {lo} to {hi}).",
            query.rows[0],
        )
    )
    section.add_figure(
        "Correlations between traits",
        "These are correlations between people's true values on the normal scale, "
        "with 90% credible intervals.",
        query,
        columns={
            "Traits": "{trait} and {other_trait}",
            "Correlation": with_interval("correlation", ends=""),
        },
    )


def _add_retest(results: GameResults, reader_id: str, section: Section) -> None:
    query = results.query(
        f"FROM test_retest WHERE {results.in_game} ORDER BY ALL", experiments=["log-reading"]
    )
    section.findings += of_retest([row for row in query.rows if row["reader_id"] == reader_id])
    section.add_figure(
        "From one session to another",
        "Test-retest reliability is the intraclass correlation between the estimates from one "
        "person's separate sessions, here with its 95% confidence interval. The last column is the "
        "model's estimate of the same without measurement error, with its 95% credible interval.",
        query,
        columns={
            "Reader": "{reader_id!r}",
            "Trait": "{trait}",
            "Players": "{players}",
            "Reliability": with_interval("reliability"),
            "Without measurement error": with_interval("latent_reliability", ends="latent_"),
        },
        is_detail=True,
    )


def _answer(fitted: Row, people: int, population: Rows) -> Answer:
    model = "a hierarchical model"
    if fitted["reader_id"].startswith("likelihood") and fitted["policy"] != "default":
        model = f"a hierarchical version of {fitted['policy']}"
    template = f"{{mean:{OWN_UNITS}}} ({{spread:{OWN_UNITS}}}) for {{trait}}"
    means = listed([fill(template, row) for row in population], _MOST_TRAITS_ON_CARD)
    words = (
        f"{'player was' if people == 1 else 'players were'} fitted with {model}. The population's "
        f"mean (and standard deviation) is {means}."
    )
    return Answer(Topic.FITTED_MODEL, "What are these people's traits?", f"{people:,}", words)


def traits_section(results: GameResults) -> Section:
    """The estimates: of the population if one was fitted, and of each person."""
    section = Section("What are these people's traits?")
    fitted = results.fitted_model if "log-reading" in results.runs else None
    if not fitted:
        return section
    reader_id = fitted["reader_id"]
    population = _add_population(results, reader_id, section)
    _add_correlations(results, reader_id, section)
    summaries = _add_each_person(results, reader_id, section)
    if population:
        template = (
            f"{{trait}} has a mean of {{mean:{OWN_UNITS}}} "
            f"and a standard deviation of {{spread:{OWN_UNITS}}}"
        )
        conclusion = f"In the population, {'; '.join(fill(template, row) for row in population)}."
        if summaries:
            section.answers.append(_answer(fitted, summaries[0]["players"], population))
    elif summaries:
        medians = [fill(f"{{median:{OWN_UNITS}}} for {{trait}}", row) for row in summaries]
        players = counted(summaries[0]["players"], "player")
        conclusion = f"Among {players}, the median estimate is {listed(medians)}."
    else:
        conclusion = "The reader gave no estimate for anyone."
    section.findings.insert(0, conclusion)
    section.findings += of_redundant_traits(results.workspace, results.game, [reader_id])
    section.findings += of_prior_bounds(results.workspace, results.game, [reader_id])
    section.findings += of_constant_choosers(results.workspace, results.game)
    _add_retest(results, reader_id, section)
    _add_other_populations(results, reader_id, section)
    return section
