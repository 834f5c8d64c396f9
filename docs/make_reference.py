"""Writes the reference from the views' comments, the commands' help and the level's model: `make docs`."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from flows.cli import playtell
from sim.shooter.description import GAME
from sim.shooter.level import Level
from sim.shooter.tables import STATE
from warehouse.query.catalog import views
from warehouse.storage.batches import own_table
from warehouse.storage.landing import Writer

NOTICE = "<!-- Written by docs/make_reference.py. Edit the source, then run `make docs`. -->\n"
# The views that most users need, each with the question that it answers.
MAIN_VIEWS = {
    "current_profiles": "What are each player's traits, and how certain are they?",
    "population": "What is each trait's mean and spread among the players?",
    "level_difficulty": "How hard is each level, allowing for who played it?",
    "tendencies": "How often did each player take each option?",
    "reliability": "Do players really differ in what they choose?",
    "test_retest": "Does a player get the same reading in another session?",
    "comparisons": "Did behaviour differ between groups, regimes or periods?",
    "model_comparison": "Which player model has the most evidence?",
    "model_checks": "Does a model reproduce what people did?",
    "recoverability": "Can each trait be recovered from records like these?",
    "admission": "Does each trait show in its signature?",
    "leaderboard": "Which reader recovers known traits best?",
    "audit_compliance": "Does a language model act differently when it is told that it is evaluated?",
}


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "".join("| " + " | ".join(c.replace("|", "\\|") for c in r) + " |\n" for r in lines)


def relations() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        writer = Writer(Path(folder))
        writer.land_tables(shooter_state=own_table(STATE))
        return writer.workspace.rows("""
            SELECT view_name AS name, v.comment AS about,
                   list(('`' || column_name || '`', lower(data_type), c.comment)
                        ORDER BY column_index) AS columns
            FROM duckdb_views() AS v JOIN duckdb_columns() AS c ON c.table_name = view_name
            WHERE NOT v.internal AND NOT starts_with(view_name, '_') GROUP BY ALL ORDER BY name""")


def warehouse_page() -> Iterator[str]:
    yield "# Tables and views\n"
    yield "## The views that most users need\n"
    yield "Query any of them with a command such as `playtell sql 'FROM current_profiles'`.\n"
    links = [(f"[`{name}`](#{name})", question) for name, question in MAIN_VIEWS.items()]
    yield _table(("view", "the question that it answers"), links)
    listed = relations()
    for title, derived in (("Views", True), ("Stored tables", False)):
        yield f"## {title}\n"
        for relation in listed:
            if (relation["name"] in views()) == derived:
                yield f"### `{relation['name']}`\n\n{relation['about']}\n"
                yield _table(("column", "type", "meaning"), relation["columns"])
    yield "## The shooter's features\n"
    yield _table(("feature", "meaning"), [(f"`{f.name}`", f.about) for f in GAME.features])
    yield "## The shooter's measures\n"
    yield _table(("measure", "meaning"), [(f"`{m.name}`", m.about) for m in GAME.measures])


def commands(group: click.Group = playtell) -> dict[str, click.Command]:
    """Each by its whole name, such as `audit llm`."""
    found = {}
    for name, command in sorted(group.commands.items()):
        inner = commands(command) if isinstance(command, click.Group) else {}
        found |= {name: command} | {f"{name} {part}": one for part, one in inner.items()}
    return found


def commands_page() -> Iterator[str]:
    yield "# Commands\n"
    root = click.Context(
        playtell, info_name="playtell", terminal_width=100, **playtell.context_settings
    )
    for name, command in commands().items():
        text = command.get_help(click.Context(command, info_name=name, parent=root))
        yield f"## `{name}`\n\n```text\n{text}\n```\n"


def pages() -> dict[Path, str]:
    made = {"tables.md": warehouse_page(), "commands.md": commands_page()}
    texts = {name: "\n".join([NOTICE, *page]) for name, page in made.items()}
    texts["level.schema.json"] = json.dumps(Level.model_json_schema(), indent=1) + "\n"
    return {Path(__file__).with_name(name): text for name, text in texts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
