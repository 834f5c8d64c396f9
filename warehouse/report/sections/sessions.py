"""The report's account of what was played: whose play it is, what is out of date, and the runs behind it all."""

from collections.abc import Sequence

from warehouse.report.findings import listed
from warehouse.report.parts import Section, Subject, any_of
from warehouse.report.sections.players import GROUP
from warehouse.report.wording import counted

_PLAYERS = {"person": ("person", "people"), "program": ("program", None), "bot": ("bot", None)}


def whose(subject: Subject) -> str:
    """Beside people, bots count only as what the readers learnt from."""
    rows = subject.workspace.rows(f"""
        SELECT {GROUP} AS who, count(DISTINCT player_id) AS players, count(*) AS sessions,
               (SELECT list(DISTINCT model) FROM model_players WHERE {subject.own}) AS models
        FROM sessions WHERE {subject.own} GROUP BY who ORDER BY who <> 'person', who = 'bot', who""")
    said = [
        f"the language model {listed(sorted(row['models']))} ({counted(row['sessions'], 'session')})"
        if row["who"] == "model"
        else f"{counted(row['players'], *_PLAYERS[row['who']])} ({counted(row['sessions'], 'session')})"
        for row in rows
    ]
    kinds = [row["who"] for row in rows]
    if kinds == ["bot"]:
        return f"Every player here is a bot whose traits we set: {said[0]}. No person has played, so people may differ."
    if "bot" in kinds:
        return (
            f"This is the play of {listed(said[:-1])}. The checks of what can be "
            f"read use {said[-1]}, whose traits we set."
        )
    return f"This is the play of {listed(said)}." if said else "No session of this game is stored."


def outdated_section(subject: Subject) -> Section:
    part = Section("What is out of date?")
    outdated = subject.query(
        f"FROM outdated_runs WHERE {any_of('run_id', subject.runs.values())} ORDER BY experiment"
    )
    if outdated.rows:
        since = max(row["decisions_since"] for row in outdated.rows)
        part.findings.append(
            f"Out of date: {since:,} decisions have been imported since some of this was worked out. "
            "Run `playtell read --logs`, or the audit, again."
        )
    columns = {"Step": "{experiment!w}", "Decisions since": "{decisions_since}"}
    part.add(
        "Older than the logs",
        "These leave out the latest import.",
        outdated,
        columns=columns,
        detail=True,
    )
    if subject.pinned:
        return part
    unread = subject.query(
        f"FROM log_coverage WHERE {subject.own} AND unread > 0 ORDER BY reader_id"
    )
    part.findings += ["Some of the logs have yet to be read."] * bool(unread.rows)
    columns = {"Reader": "{reader_id!r}", "Sessions unread": "{unread} of {sessions}"}
    part.add(
        "Not yet read", "These readers' figures cover part of the logs.", unread, columns=columns
    )
    earlier = subject.query(f"FROM superseded_runs WHERE {subject.own} ORDER BY experiment")
    part.findings += ["Some steps ran on another version of the game, and are left out."] * bool(
        earlier.rows
    )
    part.add(
        "Of another version",
        "Run them again to see them.",
        earlier,
        columns={"Step": "{experiment!w}"},
        detail=True,
    )
    return part


def runs_section(subjects: Sequence[Subject]) -> Section:
    part = Section("Where do these figures come from?")
    if not subjects:
        return part
    shown = any_of("run_id", (run for subject in subjects for run in subject.runs.values()))
    runs = subjects[0].query(f"""
        SELECT experiment, run_id, strftime(finished_at AT TIME ZONE 'UTC', '%Y-%m-%d %H:%M') AS utc, seed, settings,
               code_version, (SELECT nullif(count(DISTINCT session_id), 0) FROM run_sessions AS s
               WHERE s.run_id = r.run_id) AS sessions,
               run_id NOT IN (SELECT run_id FROM latest_runs) AS has_later
        FROM runs AS r WHERE {shown} ORDER BY finished_at""")
    part.findings.append(
        f"From {counted(len(runs.rows), 'run')}. The same command with the same seed gives the same figures."
    )
    if later := [
        row["experiment"] for row in runs.rows if row["has_later"] and not subjects[0].pinned
    ]:
        part.findings.append(
            f"A later but smaller run of {listed(later)} is left out. `playtell report --run ID` shows it."
        )
    columns = {
        "Step": "{experiment!w}",
        "Finished, UTC": "{utc}",
        "Seed": "{seed:d}",
        "Sessions": "{sessions}",
    }
    part.add(
        "The runs",
        "The query also gives each one's name and settings.",
        runs,
        columns=columns,
        detail=True,
    )
    return part
