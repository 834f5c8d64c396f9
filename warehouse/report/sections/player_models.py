"""The report's sections on people's traits, and on whether the model behind them is any good."""

import math

from warehouse.query.catalog import literal
from warehouse.report import findings, model_findings
from warehouse.report.charts import Mark, Plot, Ranges, area, marks, series
from warehouse.report.findings import Rows, called, grouped
from warehouse.report.parts import Answer, Section, Subject, any_of
from warehouse.report.sections.players import GROUP
from warehouse.report.sections.readers import scatters
from warehouse.report.wording import counted, reader_name, said, spread

_DRAWN = 300  # people
_FIT = "Does the model fit these people?"


def _add_people(subject: Subject, reader: str, part: Section) -> None:
    query = subject.query(f"""
        SELECT who, trait, estimate, lo, hi, count(*) OVER same AS players,
               100 * (row_number() OVER (same ORDER BY estimate, player_id) - 0.5) / players AS place
        FROM profiles JOIN (SELECT DISTINCT game, player_id, {GROUP} AS who FROM sessions) USING (game, player_id)
        WHERE {subject.own} AND who <> 'bot' AND reader_id = {literal(reader)} AND estimate IS NOT NULL
        WINDOW same AS (PARTITION BY who, trait)
        QUALIFY row_number() OVER (same ORDER BY estimate, player_id) % ceil(players / {_DRAWN}) = 0
        ORDER BY who DESC, trait, place""")
    charts = []
    for trait, rows in grouped(query.rows, "trait").items():
        groups = grouped(rows, "who")
        names = {"person": "people", "model": "the language model"} if len(groups) > 1 else {}
        dots = [
            series(own, "place", "estimate", names.get(who, ""), "dots")
            for who, own in groups.items()
        ]
        charts.append(
            Plot(
                [*dots, area(next(iter(groups.values())), "place", "lo", "hi")],
                "players in order, %",
                "the estimate",
                trait,
            )
        )
    caption = "A dot for each, from lowest to highest. The shade is each one's 90% interval, if the model is right."
    part.add(f"Each person, by {reader_name(reader)}", caption, query, charts)
    if rows := query.rows:
        first = [row for row in rows if row["who"] == rows[0]["who"]]
        middles = [
            said("{trait} {estimate}", own[len(own) // 2])
            for own in grouped(first, "trait").values()
        ]
        part.findings.append(
            f"{counted(rows[0]['players'], 'player')} have been read. The middle one has {findings.listed(middles)}."
        )


def _add_recoverability(subject: Subject, split: str, run: str, part: Section, reader: str) -> None:
    like = f"(game, game_version) IN (SELECT (game, game_version) FROM runs WHERE {run})"
    latest = subject.workspace.rows(
        f"FROM recoverability WHERE latest AND split = '{split}' AND {like} ORDER BY run_id"
    )
    query = subject.query(f"""
        FROM recoverability WHERE {any_of("run_id", (row["run_id"] for row in latest))} AND split = '{split}'
        AND {any_of("run_id || reader_id", (row["run_id"] + row["reader_id"] for row in latest))}
        ORDER BY reader_id <> {literal(reader)}, reader_id, position""")
    if not query.rows:
        return
    own = [row for row in query.rows if row["reader_id"] == query.rows[0]["reader_id"]]
    part.findings += findings.of_recoverability(own if split == "test" else query.rows)
    columns = {
        "Reader": "{reader_id!r}",
        "Trait": "{trait}",
        "Verdict": "{verdict}",
        "ρ": spread("rho"),
    }
    columns |= {"Variance removed": "{contraction:.0%}", "Intervals that hold": "{coverage:.0%}"}
    extra = {"Confused with": "confused_with", "Decisions needed": "decisions_needed"}
    columns |= {
        heading: f"{{{name}}}"
        for heading, name in extra.items()
        if any(row[name] for row in query.rows)
    }
    part.add(
        "Parameter recovery",
        "Bots with known traits were read in the same way.",
        query,
        columns=columns,
        detail=split != "test",
    )
    if split != "test":
        trials = subject.query(f"""
            SELECT trait, truth, estimate FROM recovery_trials JOIN run_traits USING (run_id, trait)
            WHERE run_id = {literal(own[0]["run_id"])} AND reader_id = {literal(own[0]["reader_id"])}
            ORDER BY position, player""")
        part.add(
            "Bots with known traits",
            "A perfect reader would put all on the line.",
            trials,
            scatters(trials.rows),
            detail=True,
        )
        weak = [row["trait"] for row in own if row["verdict"] != "recoverable"]
        chart = Ranges(
            [Mark(r["trait"], r["rho"], tone="warn" * (r["trait"] in weak)) for r in own[:5]],
            span=(1,),
            bars=True,
        )
        words = "traits are recovered from bots like these people. 1 is a perfect ranking."
        but = f"Do not rely on {findings.listed(weak)}." * bool(weak)
        part.answers.append(
            Answer(
                10,
                "Can these people's traits be read?",
                f"{len(own) - len(weak)} of {len(own)}",
                words,
                chart,
                but,
            )
        )


def _read_with(subject: Subject) -> tuple[str, str]:
    """The best reader of the logs, and its policy."""
    rows = subject.workspace.rows(
        f"FROM _reader_ranks WHERE {subject.own} AND reads_logs ORDER BY reader_rank LIMIT 1"
    )
    return (rows[0]["reader_id"], rows[0]["policy"]) if rows else ("", "")


def people_section(subject: Subject) -> Section:
    part = Section("What are these people's traits?")
    if not (run := subject.of("log-reading")):
        return part
    _add_people(subject, reader := _read_with(subject)[0], part)
    part.findings += [
        f"The logs and the simulator differ, which can ruin a reading. {row['note']}"
        for row in subject.workspace.rows(f"SELECT note FROM log_mismatches WHERE {run}")
    ]
    _add_recoverability(subject, "imported", run, part, reader)
    own = f"{subject.own} AND reader_id = {literal(reader)}"
    columns = {
        "Trait": "{trait}",
        "Mean": spread("mean"),
        "Spread between people": spread("spread"),
    }
    population = subject.query(f"FROM population WHERE {own} ORDER BY trait")
    part.add(
        "The population",
        "Free of measurement error, with 90% credible intervals.",
        population,
        columns=columns,
        detail=True,
    )
    part.add(
        "How traits go together",
        "Correlations between people, free of measurement error, with 90% credible intervals.",
        subject.query(
            f"FROM population_correlations WHERE {own} AND trait < other_trait ORDER BY trait, other_trait"
        ),
        columns={
            "Trait": "{trait}",
            "With": "{other_trait}",
            "Correlation": "{correlation} ({lo} to {hi})",
        },
        detail=True,
    )
    retest = subject.query(f"FROM test_retest WHERE {subject.own} ORDER BY ALL")
    part.findings += model_findings.of_retest(
        [row for row in retest.rows if row["reader_id"] == reader]
    )
    columns = {
        "Reader": "{reader_id!r}",
        "Trait": "{trait}",
        "Players": "{players}",
        "Reliability": spread("reliability"),
        "Without measurement error": "{latent_reliability} ({latent_lo} to {latent_hi})",
    }
    part.add(
        "From one session to another",
        "How well a person's sessions agree, with 95% intervals.",
        retest,
        columns=columns,
        detail=True,
    )
    return part


def _add_checks(subject: Subject, run: str, policy: str, part: Section, detail: bool) -> Rows:
    query = subject.query(
        f"FROM model_checks WHERE {run} AND policy = {literal(policy)} ORDER BY position"
    )
    chart = Ranges(marks(query.rows, "{statistic}", "people", "simulated_", "flagged"), form=".0%")
    caption = (
        "The dot is how often people did it, and the line what the model expects. "
        "Orange is a miss. A right model has any in at most 5% of studies."
    )
    if query.rows:
        caption += f" The checks are {query.rows[0]['method']}."
    part.add(f"People against simulation: {called(policy)}", caption, query, [chart], detail=detail)
    return query.rows


def _answer(subject: Subject, used: str, checks: Rows) -> Answer:
    (fit,) = subject.workspace.rows(f"""
        SELECT count(*) AS n, count_if(flagged) AS lost, avg(log_loss) AS model, avg(chance_log_loss) AS guess
        FROM player_fit WHERE {subject.own} AND policy = {literal(used)}""")
    given = [
        Mark("the model", math.exp(-(fit["model"] or 0))),
        Mark("a guess", math.exp(-(fit["guess"] or 0)), tone="quiet"),
    ]
    missed = sum(row["flagged"] for row in checks)
    but = f"Its players differ from these people on {missed} of {len(checks)} checks." * bool(
        missed
    )
    words = (
        "people choose as the model allows. The bars are the probability given to a typical choice."
    )
    return Answer(
        11,
        _FIT,
        f"{fit['n'] - (fit['lost'] or 0):,} of {fit['n']:,}",
        words,
        Ranges(given, form=".0%", span=(1,), bars=True),
        but,
    )


def models_section(subject: Subject) -> Section:
    part = Section(_FIT)
    if not (run := subject.of("model-check")):
        return part
    query = subject.query(f"FROM model_comparison WHERE {run} ORDER BY place")
    if not (policies := [row["policy"] for row in query.rows if row["policy"] != "tendencies"]):
        return part
    used = policy if (policy := _read_with(subject)[1]) in policies else policies[0]
    part.findings += model_findings.of_models(subject.workspace, subject.runs["model-check"], used)
    rows: Rows = [
        row | {"name": "leanings alone" if row["policy"] == "tendencies" else called(row["policy"])}
        for row in query.rows
    ]
    rivals = [row for row in rows if row["log_evidence"] is not None]
    if len(rivals) > 1:
        chart = Ranges(
            marks(rivals, "{name} (likeliest for {players_likeliest})", "log_evidence"),
            form=",.0f",
            reference=rivals[0]["log_evidence"],
        )
        caption = (
            "Log evidence over whole records, with 95% intervals paired against the likeliest."
        )
        part.add("Which model is likeliest?", caption, query, [chart])
    chart = Ranges(
        marks(rows, "{name} (best for {players_best})", "log_loss"),
        form=".3f",
        reference=min(
            (row["log_loss"] for row in rows if row["log_loss"] is not None), default=None
        ),
    )
    caption = "Log loss on the last third of each person's choices, with 95% intervals paired against the best."
    part.add("Which model predicts best?", caption, query, [chart])
    checks = [
        _add_checks(subject, run, name, part, name != used)
        for name in dict.fromkeys([used, policies[0]])
    ]
    part.answers.append(_answer(subject, used, checks[0]))
    if len(policies) > 1:
        chart = Ranges(marks(rivals[:4], "{name}", "players_likeliest"), bars=True)
        words = said(
            "has the most evidence, and is the likeliest for {players_likeliest} people.", rows[0]
        )
        but = f"The traits here were read with {used}." * (used != rows[0]["policy"])
        part.answers.append(
            Answer(12, "Which of your models is likeliest?", rows[0]["name"], words, chart, but)
        )
    return part


def recoverability_section(subject: Subject) -> Section:
    """For simulated players, where admission has not settled every trait."""
    part = Section("Which traits can be recovered?")
    unsettled = (
        f"FROM admission WHERE {subject.of('admission') or 'false'} AND verdict <> 'admitted'"
    )
    if (run := subject.of("recoverability")) and (
        subject.pinned or subject.workspace.rows(unsettled)
    ):
        best = subject.workspace.rows(
            f"SELECT reader_id FROM leaderboard WHERE {subject.own} AND place = 1"
        )
        _add_recoverability(subject, "test", run, part, best[0]["reader_id"] if best else "")
    return part
