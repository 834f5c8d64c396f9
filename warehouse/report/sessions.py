"""The report's sections on what was played: one session replayed, and the runs behind it all."""

from warehouse.query.catalog import literal
from warehouse.report.parts import Figure, Section, Subject, shown


def replay_section(subject: Subject) -> Section:
    part = Section("One session")
    if replay := subject.extras.replay(subject.workspace):
        sql, rows = subject.query(
            f"SELECT trait, value FROM truth WHERE session_id = {literal(replay.session_id)}"
        )
        traits = ", ".join(f"{row['trait']} {shown(row['value'])}" for row in rows)
        caption = (
            f"A bot with {traits}, played again from its seed. To see what a reader is given, run "
            f"`playtell transcript {replay.session_id}`."
        )
        part.figures.append(Figure("Film", caption, sql, replay=replay))
    return part


def runs_section(subject: Subject) -> Section:
    sql, rows = subject.query(f"""
        SELECT experiment, run_id, strftime(finished_at AT TIME ZONE 'UTC', '%Y-%m-%d %H:%M') AS utc,
               seed, settings, code_version
        FROM runs WHERE run_id IN ({", ".join(map(literal, subject.runs.values()))})
        ORDER BY finished_at""")
    caption = "The same command with the same seed gives the same figures."
    return Section("Runs", figures=[Figure("Behind this report", caption, sql, table=rows)])
