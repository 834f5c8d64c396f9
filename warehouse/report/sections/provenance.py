"""Where the results come from: whose play they are of, what is out of date, and the runs behind them."""

from collections.abc import Sequence

from warehouse.report.game_results import GameResults, any_of
from warehouse.report.page.blocks import Section
from warehouse.report.rows import Row
from warehouse.report.wording.phrases import counted, listed


def _group_in_words(row: Row) -> str:
    if row["who"] == "model" and row["models"]:
        players = f"the language model {listed(sorted(row['models']))}"
    elif row["who"] == "person":
        players = counted(row["players"], "person", "people")
    else:
        players = counted(row["players"], row["who"])
    return f"{players} ({counted(row['sessions'], 'session')})"


def whose_play(results: GameResults) -> str:
    """A chapter's opening sentences. Beside people, bots only serve to train and check the readers."""
    rows = results.workspace.rows(f"""
        SELECT who, count(DISTINCT player_id) AS players, count(*) AS sessions,
               (SELECT list(DISTINCT model) FROM model_players WHERE {results.in_game}) AS models
        FROM _session_kinds WHERE {results.in_game} GROUP BY who ORDER BY who <> 'person', who""")
    bots = listed([_group_in_words(row) for row in rows if row["who"] == "bot"])
    others = listed([_group_in_words(row) for row in rows if row["who"] != "bot"])
    if bots and others:
        return f"This is the play of {others}. For training and checks, {bots} were also simulated."
    if bots:
        return (
            f"Every player here is a bot whose traits we set: there are {bots}. "
            "No person has played, and results for people may differ."
        )
    return f"This is the play of {others}." if others else "No session of this game is stored."


def _add_outdated_runs(results: GameResults, section: Section) -> None:
    query = results.query(f"""
        FROM outdated_runs WHERE {any_of("run_id", results.runs.values())} ORDER BY experiment""")
    if not query.rows:
        return
    since = max(row["decisions_since"] for row in query.rows)
    section.findings.append(
        f"Out of date: {since:,} decisions have been imported since some of these results were "
        "worked out. To bring them up to date, repeat `playtell read --logs` or the audit."
    )
    section.add_figure(
        "Results that are older than the logs",
        "These experiments began before the latest import, and so leave out its decisions.",
        query,
        columns={"Experiment": "{experiment!w}", "Decisions imported since": "{decisions_since}"},
        is_detail=True,
    )


def _add_unread_logs(results: GameResults, section: Section) -> None:
    query = results.query(
        f"FROM log_coverage WHERE {results.in_game} AND unread > 0 ORDER BY reader_id",
        experiments=["import", "log-reading"],
    )
    if query.rows:
        section.findings.append("Some of the logs have yet to be read.")
    section.add_figure(
        "Sessions that are not yet read",
        "These readers' results cover only part of the logs.",
        query,
        columns={"Reader": "{reader_id!r}", "Sessions unread": "{unread} of {sessions}"},
    )


def _add_superseded_runs(results: GameResults, section: Section) -> None:
    query = results.query(f"FROM superseded_runs WHERE {results.in_game} ORDER BY experiment")
    if query.rows:
        section.findings.append(
            "Some experiments ran on another version of the game, and are left out."
        )
    section.add_figure(
        "Experiments on another version",
        "Repeat these on the current version to see them in the report.",
        query,
        columns={"Experiment": "{experiment!w}"},
        is_detail=True,
    )


def outdated_section(results: GameResults) -> Section:
    section = Section("What is out of date?")
    _add_outdated_runs(results, section)
    if not results.pinned:
        _add_unread_logs(results, section)
        _add_superseded_runs(results, section)
    return section


def runs_section(games: Sequence[GameResults]) -> Section:
    section = Section("Where do these figures come from?")
    if not games:
        return section
    run_ids = [run_id for results in games for run_id in results.runs.values()]
    query = games[0].query(f"""
        SELECT experiment, run_id, strftime(finished_at AT TIME ZONE 'UTC', '%Y-%m-%d %H:%M') AS utc,
               seed, settings, code_version,
               (SELECT nullif(count(DISTINCT session_id), 0) FROM run_sessions AS s
                WHERE s.run_id = r.run_id) AS sessions,
               run_id NOT IN (SELECT run_id FROM latest_runs) AS has_later
        FROM runs AS r WHERE {any_of("run_id", run_ids)} ORDER BY finished_at""")
    section.findings.append(
        f"They come from {counted(len(query.rows), 'run')}, and from the fits that those used. "
        "Each figure's query names its own runs. The same command with the same seed gives the same figures."
    )
    passed_over = [row["experiment"] for row in query.rows if row["has_later"]]
    if passed_over and not games[0].pinned:
        section.findings.append(
            f"A later but smaller run of {listed(passed_over)} is left out. "
            "To see it, give its id to `playtell report --run`."
        )
    section.add_figure(
        "The runs",
        "The query also gives the settings of each, and the version of playtell that made it.",
        query._replace(run_ids=run_ids),
        columns={
            "Experiment": "{experiment!w}",
            "Id": "{run_id}",
            "Finished (UTC)": "{utc}",
            "Seed": "{seed:d}",
            "Sessions": "{sessions}",
        },
        is_detail=True,
    )
    return section
