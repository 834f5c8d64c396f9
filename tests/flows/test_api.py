import inspect
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from jupyter_client.manager import start_new_kernel

import playtell
from docs.make_reference import commands
from tests.support import fingerprints

ROOT = Path(__file__).parents[2]
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
LOG = {"who": [7, 7, 8], "stall": ["north", "south", "north"], "tasty": [1.0, None, 0.0]}
LUNCH = {
    "game": "lunch",
    "player": "who",
    "options": ["north", "south"],
    "chosen": "stall",
    "result": ["tasty"],
}


@pytest.fixture
def lab(writer):
    return playtell.open(writer.workspace.path)


def test_every_command_is_a_method_with_its_options():
    for name, command in commands().items():
        if not name.startswith("audit"):
            method = getattr(playtell.Project, {"import": "import_logs"}.get(name, name))
            own = {option.name for option in command.params} - {
                "workspace",
                *["format"] * (name == "sql"),
            }
            assert set(inspect.signature(method).parameters) == {"self", *own}


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(LOG),
        pd.DataFrame(LOG).astype({"stall": "category", "who": float}).set_index("who"),
        pl.DataFrame(LOG),
        pa.table(LOG),
    ],
    ids=["pandas", "with an index", "polars", "arrow"],
)
def test_a_data_frame_commits_the_rows_of_the_same_file(lab, writer, tmp_path, frame):
    (file := tmp_path / "log.csv").write_text("who,stall,tasty\n7,north,1\n7,south,\n8,north,0\n")
    assert [row["decisions"] for row in lab.import_logs(frame, **LUNCH)] == [3]
    before = fingerprints(writer.workspace, ["decisions"])
    assert "Left out 3 already imported." in lab.import_logs(file, **LUNCH).findings
    assert fingerprints(writer.workspace, ["decisions"]) == before


def test_lists_may_be_arrays_or_columns_and_options_may_be_booleans(lab):
    frame = pd.DataFrame({"who": [1, 1], "took": [True, False], "a": [1, 2], "b": [3, 4]})
    lab.import_logs(
        frame,
        game="g",
        player="who",
        chosen="took",
        options=frame.took.unique(),
        state=frame.columns[2:],
    )
    assert list(
        lab.sql(
            "SELECT chosen, b FROM decisions JOIN g_log_state USING (session_id, seq) ORDER BY seq"
        )
    ) == [
        {"chosen": "true", "b": 3},
        {"chosen": "false", "b": 4},
    ]
    assert [list(row.values()) for row in lab.sql("SELECT 1 AS a, 2 AS a")] == [[1, 2]]


def test_a_result_prints_as_a_table_and_converts(lab):
    result = lab.sql("SELECT 'a' AS name, 0.12345::DOUBLE AS x")
    assert repr(result) == "name      x\n----  -----\na     0.123"
    assert (
        result.df().to_dict("records")
        == result.pl().to_dicts()
        == result.arrow().to_pylist()
        == list(result)
    )
    assert list(lab.sql("FROM truth").df()) == ["session_id", "trait", "value"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda lab: lab.read(raeder="featreg"), "'raeder'. It takes reader"),
        (lambda lab: lab.simulate(), "players"),
        (lambda lab: lab.simulate(players=2.5), "whole number"),
        (lambda lab: lab.simulate(players=2, trait={"dodge": "high"}), "must be a number"),
        (lambda lab: lab.simulate(players=2, trait=0.5), "trait"),
        (lambda lab: lab.study(preset="fast"), "'fast' is not one of"),
        (lambda lab: lab.read(estimates=5), "estimates"),
        (lambda lab: lab.audit("taxes"), "gridworld"),
        (lambda lab: lab.sql("FROM nowhere"), "nowhere"),
        (lambda lab: lab.import_logs(LOG, **LUNCH), "Cannot import a dict"),
        (lambda lab: lab.import_logs(pa.table(LOG).drop("who"), **LUNCH), "no column 'who'"),
        (
            lambda lab: lab.import_logs(pa.table(LOG), **LUNCH | {"options": ["north", "east"]}),
            "row 2",
        ),
        (lambda lab: playtell.open(5), "folder"),
    ],
)
def test_a_mistake_raises_playtells_error(lab, mistake, message):
    with pytest.raises(playtell.PlaytellError, match=message):
        mistake(lab)


@pytest.mark.parametrize(
    ("hidden", "error"),
    [
        ("sim/__init__.py", "PlaytellError"),
        ("flows.py", "PlaytellError"),
        ("infra.py", "ImportError"),
    ],
)
def test_a_users_package_that_hides_ours_is_named(tmp_path, hidden, error):
    (file := tmp_path / hidden).parent.mkdir(exist_ok=True)
    file.touch()
    said = subprocess.run(
        [sys.executable, "-c", "import playtell; playtell.open()"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    ).stderr
    assert re.search(rf"{error}: {tmp_path}/\S+ hides playtell's own package", said)


def test_the_job_takes_six_lines():
    assert len(EXAMPLES[1].strip().splitlines()) <= 6


@pytest.mark.drill
def test_the_manuals_examples_and_a_model_and_a_study_run_in_a_notebook(tmp_path, server):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    cells = [
        "import asyncio; asyncio.get_running_loop()",
        *EXAMPLES,
        "assert len(profiles) == 3 * 40 and profiles['estimate'].notna().all()",
        "assert len(lab.audit('llm', model='fake', count=2)) > 0; lab.doctor(['model'])",
        "assert lab.study(game='examples/dungeon.py', preset='quick').findings[-1].endswith('report.html')",
    ]
    kernel, client = start_new_kernel(cwd=tmp_path)
    try:
        for cell in cells:
            reply = client.execute_interactive(cell, timeout=600)["content"]
            assert reply["status"] == "ok", "\n".join(reply["traceback"])
    finally:
        client.stop_channels()
        kernel.shutdown_kernel()
