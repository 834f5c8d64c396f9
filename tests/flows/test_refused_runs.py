"""Wherever a reading is refused, `runs` says that it failed."""

import pytest

import playtell
from infra.errors import PlaytellError
from readers.choices import tendencies

GAME = """
TRAITS = {"pull": {}}

class Player:
    def __init__(self, traits):
        self.pull = traits["pull"]

    def weigh(self, kind, offered, state):
        assert "trapdoor" not in offered
        return [self.pull * (option == "left") for option in offered]

def play(traits, rng, log):
    for time in range(10):
        log.ask(time, "choice", ["left", "right"])
"""


def with_logs(writer, folder, options):
    rows = [f"{who},{options[n % 3 > 0]}" for who in ("zelda", "link") for n in range(20)]
    (log := folder / "log.csv").write_text("\n".join(["who,chose", *rows]))
    project = playtell.open(writer.workspace.path)
    project.import_logs(log, game="doors", player="who", options=",".join(options), chosen="chose")
    return project


def unfinished(project):
    rows = project.sql("SELECT experiment, status FROM runs WHERE status <> 'finished'")
    return [(row["experiment"], row["status"]) for row in rows]


@pytest.mark.drill
def test_a_reading_that_the_plug_in_refuses_has_failed(writer, tmp_path, pool):
    project = with_logs(writer, tmp_path, ["left", "trapdoor"])
    (game := tmp_path / "doors.py").write_text(GAME)
    with pytest.raises(PlaytellError, match="AssertionError"):
        project.read(game=game, logs=True, preset="quick")
    assert unfinished(project) == [("population", "failed")]


def test_a_reading_whose_results_are_refused_has_failed(writer, tmp_path, monkeypatch):
    project, start = with_logs(writer, tmp_path, ["left", "right"]), tendencies.recorded_run

    def forget_and_start(*given, **options):
        """After the logs were read, and before there is a run for `forget` to erase."""
        project.forget("zelda")
        return start(*given, **options)

    monkeypatch.setattr(tendencies, "recorded_run", forget_and_start)
    with pytest.raises(PlaytellError, match="forgotten"):
        project.read(reader="tendencies", game="doors")
    assert unfinished(project) == [("tendencies", "failed")]
