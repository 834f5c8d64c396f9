"""The report's sections on what was played: one session replayed, and the runs behind it all."""

from warehouse.query.catalog import literal
from warehouse.report.findings import listed
from warehouse.report.parts import Figure, Section, Subject, shown


def _typical_session(subject: Subject) -> str | None:
    """The standard-level session whose traits are nearest 0.6, among the first 500."""
    game = literal(subject.game)
    rows = subject.query(f"""
        SELECT session_id FROM (
            FROM sessions WHERE game = {game} AND source = 'simulated' AND level = 'standard'
            AND game_version = {literal(subject.extras.version)} ORDER BY session_id LIMIT 500
        ) JOIN truth USING (session_id)
        GROUP BY session_id, policy ORDER BY policy, round(sum(abs(value - 0.6)), 6), session_id LIMIT 1""").rows
    return rows[0]["session_id"] if rows else None


def replay_section(subject: Subject) -> Section:
    part = Section("One session")
    if subject.extras.film and (session_id := _typical_session(subject)):
        replay = subject.extras.film(subject.workspace, session_id)
        sql, rows = subject.query(
            f"SELECT trait, value FROM truth WHERE session_id = {literal(replay.session_id)}"
        )
        traits = ", ".join(f"{row['trait']} {shown(row['value'])}" for row in rows)
        caption = (
            f"A bot with {traits}, played again from its seed. To see what a reader is given, run "
            f"`playtell transcript {replay.session_id}`."
        )
        part.figures.append(Figure("Replay", caption, sql, replay=replay))
    return part


def outdated_section(subject: Subject) -> Section:
    part = Section("Out of date")
    runs = ", ".join(map(literal, subject.runs.values()))
    outdated = subject.table(
        "Older than the logs",
        "These runs read the logs before the latest import, so their figures leave that out.",
        f"SELECT experiment, run_id, decisions_since FROM outdated_runs WHERE run_id IN ({runs}) ORDER BY 1",
    )
    if outdated.table:
        since = max(row["decisions_since"] for row in outdated.table)
        names = listed([row["experiment"] for row in outdated.table])
        part.findings.append(
            f"Out of date: {since:,} decisions have been imported since {names} ran. "
            "Run `playtell read --logs`, or the audit, again."
        )
        part.figures.append(outdated)
    if subject.pinned:
        return part
    own = f"WHERE game = {literal(subject.game)}"
    behind = f"SELECT reader_id, sessions, unread FROM log_coverage {own} AND unread > 0 ORDER BY 1"
    if (
        unread := subject.table(
            "Not yet read", "These readers' figures cover part of the logs.", behind
        )
    ).table:
        part.findings += [
            f"{row['reader_id']} has yet to read {row['unread']:,} of the {row['sessions']:,} sessions in the logs."
            for row in unread.table
        ]
        part.figures.append(unread)
    earlier = f"SELECT experiment, run_id, game_version FROM superseded_runs {own} ORDER BY 1"
    caption = (
        "These ran on another version of the game, and are left out. Run them again to see them."
    )
    if (superseded := subject.table("Of another version", caption, earlier)).table:
        part.figures.append(superseded)
    return part


def runs_section(subject: Subject) -> Section:
    sql, rows = subject.query(f"""
        SELECT experiment, run_id, strftime(finished_at AT TIME ZONE 'UTC', '%Y-%m-%d %H:%M') AS utc,
               seed, settings, code_version
        FROM runs WHERE run_id IN ({", ".join(map(literal, subject.runs.values()))})
        ORDER BY finished_at""")
    caption = "The same command with the same seed gives the same figures."
    return Section("Runs", figures=[Figure("Behind this report", caption, sql, table=rows)])
