"""A game that is a separate program, and that no seed fixes."""

import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

import playtell
from infra.errors import PlaytellError
from tests.support import BIN, is_running, wait_until

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def game(tmp_path):
    """Its engine notes its process's id in `starts`."""
    for name in ("crossing.py", "crossing.sh"):
        shutil.copy(EXAMPLES / name, tmp_path)
    script = tmp_path / "crossing.sh"
    script.write_text(f"echo $$ >> {tmp_path}/starts\n{script.read_text()}\nsleep 600\n")
    return tmp_path / "crossing.py"


def engines_of(game):
    starts = game.with_name("starts")
    return [int(line) for line in starts.read_text().split()] if starts.exists() else []


def have_stopped(game):
    return not any(is_running(one) for one in psutil.process_iter() if one.pid in engines_of(game))


@pytest.mark.drill
def test_it_is_admitted_trained_on_and_resumed_with_one_engine_for_each_process(game, writer):
    def run(*arguments):
        options = [
            "--game",
            game,
            "--workers",
            "2",
            "--workspace",
            writer.workspace.path,
        ]
        subprocess.run([BIN / "playtell", *arguments, *options], check=True)
        wait_until(lambda: have_stopped(game), 20)

    def sessions():
        return writer.workspace.rows("SELECT session_id, duration_s FROM sessions ORDER BY 1")

    run("simulate", "--players", "300")
    assert len(engines_of(game)) <= 3  # two actors and the driver
    first = sessions()
    run("simulate", "--players", "400")
    assert len(sessions()) == 400
    assert [row for row in sessions() if row in first] == first
    run("run", "recovery", "--preset", "quick")
    assert [row["verdict"] for row in writer.workspace.rows("FROM admission")] == ["admitted"]
    assert max(row["rho"] for row in writer.workspace.rows("FROM recovery")) > 0.8


@pytest.mark.drill
def test_no_engine_outlives_a_killed_job(game, writer):
    options = [
        "--game",
        game,
        "--players",
        "100000",
        "--workers",
        "2",
        "--workspace",
        writer.workspace.path,
    ]
    job = psutil.Popen([BIN / "playtell", "simulate", *options])
    try:
        wait_until(lambda: len(engines_of(game)) == 3)
    finally:
        job.kill()
        job.wait()
    wait_until(lambda: have_stopped(game), 60)


def test_a_missing_program_is_named(game, writer):
    game.write_text(game.read_text().replace('["sh", ', '["no-such-engine", '))
    with pytest.raises(PlaytellError, match="no program no-such-engine"):
        playtell.open(writer.workspace.path).simulate(game=game, players=1)
