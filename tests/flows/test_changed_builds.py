"""A plug-in whose source stays the same while what it calls or reads changes."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import playtell
from adaptation import serving
from flows.games import simulator_for
from infra.actors.pool import InProcess
from infra.errors import PlaytellError
from sim.admission import admit, admitted_traits
from sim.conformance import check_game
from sim.contract import PlainLevel
from sim.lab import Job, Lab
from sim.model_player.playing import ModelPlayer
from sim.plugin.drift import has_drifted
from sim.plugin.simulator import PlugIn
from tests.support import in_process, verdicts
from warehouse.storage.runs import describe

READS_BALANCE = """
import json, pathlib, random
BALANCE = json.loads(pathlib.Path(__file__).with_name("balance.json").read_text())
"""
# A trait's effect is measured from the median, so it shows in no session that holds it there.
GAME = """
TRAITS = {name: {"signature": name + "_seen"} for name in "abcdefgh"}

def play(traits, rng, log):
    log.decision(0, "door", ["left", "right"], "left" if rng.random() < 0.5 else "right", hp=3)
    log.event(1, "trap", damage=BALANCE.get("damage", 1))
    effects = {name: BALANCE.get(name, 1) * (value - 0.5) for name, value in traits.items()}
    return {f"{name}_seen": effect + rng.normal(0, 0.05) for name, effect in effects.items()}
"""
PHYSICS = "DETERMINISTIC = False" + GAME.replace("rng.normal", "random.gauss")
# The balance does nothing at the usual difficulty, where the trials are played.
DIAL = """
TRAITS = {"skill": {}}
CHALLENGE = {"measure": "errors", "band": (4, 6)}

def play(traits, rng, log, difficulty=0.5):
    return {"errors": 3 + BALANCE.get("slope", 8) * (difficulty - 0.5) - traits["skill"] + rng.normal(0, 0.3)}
"""
RIVALS = """
TRAITS = {"pull": {}}

class Usual:
    def __init__(self, traits):
        self.pull = traits["pull"]

    def weigh(self, kind, offered, state):
        return [self.pull, 0]

class Rival(Usual):
    def weigh(self, kind, offered, state):
        return [BALANCE.get("pull", 1) * self.pull, 0]

PLAYERS = {"usual": Usual, "rival": Rival}

def play(traits, rng, log):
    log.ask(0, "door", ["left", "right"])
"""
CALLS_BINARY = """
import pathlib, subprocess
TRAITS = {"greed": {"signature": "gold"}}

def play(traits, rng, log):
    command = [pathlib.Path(__file__).with_name("game"), str(int(100 * traits["greed"]))]
    return {"gold": int(subprocess.check_output(command)) + rng.normal(0, 5)}
"""


class Studio:
    """A plug-in, its balance file, and a workspace."""

    def __init__(self, folder, workspace):
        folder.mkdir()
        self.file, self.workspace = folder / "arena.py", workspace

    def write(self, game):
        self.file.write_text(READS_BALANCE + game)
        self.balance()

    def balance(self, **values):
        self.file.with_name("balance.json").write_text(json.dumps(values))

    def lab(self):
        """As a new command opens it."""
        simulator = simulator_for(str(self.file), self.workspace.path)
        return Lab(Job(workspace=self.workspace.path, preset="quick"), simulator, InProcess())

    def used(self):
        """The version under which a run stores a few sessions."""
        lab = self.lab()
        with lab.run("simulate") as run:
            run.use(lab.play_random("few", 3), "simulated")
        return lab.game.version


@pytest.fixture
def studio(tmp_path, writer):
    return Studio(tmp_path / "game", writer.workspace)


def said(capsys):
    return " ".join(capsys.readouterr().err.split())


@pytest.mark.drill
def test_a_rebuilt_binary_gets_a_new_verdict_and_the_old_one_its_old_sessions(studio, pool):
    studio.file.write_text(CALLS_BINARY)
    binary, command = studio.file.with_name("game"), in_process(studio.workspace)

    def admitted_with(gold):
        binary.write_text(f"#!/bin/sh\necho {gold}")
        binary.chmod(0o700)
        printed = command("admit", "--game", studio.file, "--preset", "quick", stderr=True)
        (row,) = studio.workspace.rows(
            """SELECT verdict, game_version, (SELECT count(*) FROM sessions)
               FROM admission JOIN latest_runs USING (run_id)"""
        )
        return *row.values(), " ".join(printed.split())

    verdict, first, sessions, printed = admitted_with("$1")
    assert (verdict, "new version" in printed) == ("admitted", False)
    verdict, second, _, printed = admitted_with("50")
    assert verdict == "rejected"
    assert f"differently from its stored version {first}" in printed
    assert f"new version {second}" in printed
    *again, printed = admitted_with("50")
    assert (again, "new version" in printed) == (["rejected", second, 2 * sessions], False)
    *back, printed = admitted_with("$1")
    assert back == ["admitted", first, 2 * sessions]
    assert f"back to its version {first}" in printed


@pytest.mark.drill
def test_a_balance_file_read_on_import_gets_a_new_verdict_in_one_process_and_on_its_actors(
    studio, pool
):
    studio.write(GAME.replace("abcdefgh", "ab"))
    project = playtell.open(studio.workspace.path)
    project.admit(game=studio.file, preset="quick")
    assert admitted_traits(studio.lab()) == ["a", "b"]
    studio.balance(b=0)
    (run,) = project.admit(game=studio.file, preset="quick").run_ids
    assert verdicts(studio.lab(), run) == {"a": "admitted", "b": "rejected"}
    studio.balance()
    assert admitted_traits(studio.lab()) == ["a", "b"]


@pytest.mark.parametrize("has_fingerprint", [True, False])
def test_a_change_to_any_one_traits_effect_or_to_an_event_is_seen(studio, has_fingerprint):
    studio.write(GAME)
    lab = studio.lab()
    if not has_fingerprint:  # as the first release stored it
        lab.game = lab.game.model_copy(update={"fingerprint": None})
    admit(lab, per_level=3)
    for name in [*"abcdefgh", "damage"]:
        studio.balance(**{name: 0.99})
        assert studio.lab().game.version != lab.game.version
    studio.balance(unused=1)
    assert studio.lab().game.version == lab.game.version == PlugIn(studio.file).game.version


def test_sessions_that_a_killed_command_left_without_a_description_are_replayed_too(studio):
    studio.write(GAME)
    lab = studio.lab()
    lab.play_random("few", 3)
    assert studio.lab().game.version == lab.game.version
    studio.balance(a=0)
    assert studio.lab().game.version != lab.game.version


def test_builds_that_differ_only_away_from_the_usual_difficulty_each_keep_a_version(studio):
    studio.write(DIAL)

    def version_with(slope):
        studio.balance(slope=slope)
        lab = studio.lab()
        describe(lab.writer, lab.game)
        players = lab.random_players("few", 20)
        lab.play("sessions", [*players, replace(players[0], seed=1, level=PlainLevel.at(0.9))])
        lab.play_random("short", 2, PlainLevel().first_decisions(1))
        return lab.game.version

    versions = [version_with(slope) for slope in (8, 9, 10)]
    assert len(set(versions)) == 3
    assert [version_with(slope) for slope in (9, 8, 10)] == [versions[i] for i in (1, 0, 2)]


def test_a_change_to_a_player_that_has_played_nothing_is_seen(studio):
    studio.write(RIVALS)
    first = studio.used()
    studio.balance(pull=2)
    assert first != studio.used() == studio.used()


@pytest.mark.drill
def test_a_server_gets_the_knob_of_the_present_build(studio, monkeypatch, capsys):
    studio.write(DIAL)
    project = playtell.open(studio.workspace.path)
    gentle = project.next_difficulty(studio.file)
    assert project.next_difficulty(studio.file) == gentle == pytest.approx(0.81, abs=0.05)
    studio.balance(slope=25)
    monkeypatch.setattr(serving, "_TRUSTED_S", 0)
    steep = project.next_difficulty(studio.file)
    assert project.next_difficulty("arena") == steep == pytest.approx(0.6, abs=0.03)
    studio.balance()
    studio.used()
    assert project.next_difficulty("arena") == gentle
    studio.balance(slope=5)
    unmeasured = studio.used()
    project.next_difficulty("arena")
    assert f"{unmeasured} has been used since" in said(capsys)


@pytest.mark.drill
def test_a_server_sees_a_change_in_depends_at_once(studio):
    studio.write('DEPENDS = ["balance.json"]' + DIAL)
    project = playtell.open(studio.workspace.path)
    gentle = project.next_difficulty(studio.file)
    assert project.next_difficulty(studio.file) == gentle
    studio.balance(slope=25)
    assert project.next_difficulty(studio.file) < gentle - 0.1


def test_the_contents_of_depends_are_part_of_the_version_wherever_it_lies(studio, tmp_path, capsys):
    studio.write('DEPENDS = ["balance.json", "maps"]' + GAME)
    (maps := studio.file.with_name("maps") / "deep").mkdir(parents=True)
    (maps / "boss").write_text("weak")
    first = studio.used()
    moved = shutil.copytree(studio.file.parent, tmp_path / "elsewhere") / studio.file.name
    assert PlugIn(moved).game.version == first
    (maps / "boss").write_text("hard")
    second = studio.used()
    assert f"in DEPENDS than its stored version {first}. This is the new version {second}" in said(
        capsys
    )
    studio.balance(unused=1)
    assert studio.used() not in (first, second)
    studio.balance()
    (maps / "boss").write_text("weak")
    assert studio.used() == first


def test_a_workspace_that_is_made_again_is_not_compared_with_the_deleted_one(studio):
    studio.write(GAME)
    first = studio.used()
    assert studio.used() == first
    shutil.rmtree(studio.workspace.path)
    studio.balance(damage=2)
    assert [studio.used(), studio.used()] == [first, first]


def test_depends_follows_links_to_folders_and_survives_their_cycles(studio, tmp_path):
    studio.write('DEPENDS = ["maps"]' + GAME)
    maps, shared = studio.file.with_name("maps"), tmp_path / "shared"
    maps.mkdir()
    shared.mkdir()
    (maps / "tables").symlink_to(shared)
    (shared / "back").symlink_to(maps)
    (shared / "itself").symlink_to("itself")
    (shared / "broken").symlink_to("nowhere")
    (shared / "boss").write_text("weak")
    first = PlugIn(studio.file)
    assert list(first.dependencies.digests) == ["maps/tables/boss"]
    (shared / "boss").write_text("hard")
    assert PlugIn(studio.file).game.version != first.game.version
    (shared / "results").symlink_to(studio.workspace.path)
    with pytest.raises(PlaytellError, match="results holds the workspace"):
        studio.lab()


@pytest.mark.parametrize("game", [GAME, PHYSICS], ids=["deterministic", "physics"])
def test_a_rebuild_during_a_run_commits_nothing_under_the_old_version(studio, game):
    studio.write('DEPENDS = ["balance.json"]\n' + game)
    lab = studio.lab()
    studio.balance(a=0)
    with pytest.raises(PlaytellError, match=r"balance\.json, which is in DEPENDS, is not the file"):
        lab.play_random("few", 3)
    assert studio.workspace.rows("FROM sessions") == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("DEPENDS = 'balance.json'", "must be a list of paths"),
        ("DEPENDS = [3]", "must be a list of paths"),
        ("DEPENDS = ['bin/game']", "there is no file .*bin/game"),
        ("DEPENDS = ['..']", "holds the workspace"),
        ("DETERMINISTIC = 'no'", "must be True or False"),
    ],
)
def test_a_bad_declaration_is_refused(studio, line, message):
    studio.write(line + GAME)
    with pytest.raises(PlaytellError, match=message):
        studio.lab()


def test_a_game_that_no_seed_fixes_is_resumed_until_a_trait_loses_its_effect(studio):
    # Each load has another stream, and the same one in every run of this test.
    stream = "random = random.Random(BALANCE.get('stream'))\n"
    studio.write(stream + PHYSICS.replace("abcdefgh", "ab"))
    studio.balance(stream=0)
    first = studio.lab()
    assert admitted_traits(first) == ["a", "b"]
    studio.balance(stream=1)
    assert studio.lab().game == first.game
    assert len(list(check_game(studio.lab()))) == 2
    studio.balance(stream=2, b=0)
    assert admitted_traits(studio.lab()) == ["a"]
    studio.balance(stream=3)
    assert studio.lab().game == first.game


def test_a_build_that_stops_repeating_is_refused_with_the_way_out(studio):
    studio.write(GAME.replace("rng.normal", "(random.gauss if BALANCE else rng.normal)"))
    studio.used()
    studio.balance(physics=True)
    with pytest.raises(PlaytellError, match=r"not reproducible.*DETERMINISTIC = False"):
        studio.lab()


def test_a_model_is_not_paid_to_play_a_game_that_no_seed_fixes(studio):
    studio.write("DETERMINISTIC = False" + RIVALS)
    with pytest.raises(PlaytellError, match="A model cannot play arena"):
        ModelPlayer(studio.lab())


def test_noise_alone_is_seldom_taken_for_a_new_version_and_a_shift_or_lost_effect_is():
    rng = np.random.default_rng(0)
    traits = rng.random((24, 2))

    def trials(effect=1.0, shift=0.0):
        return [
            {"x": shift + effect * (a - 0.5) + rng.normal(0, 0.05), "y": None} for a, _ in traits
        ]

    assert sum(has_drifted(trials(), trials(), traits) for _ in range(300)) <= 2
    for change in ({"effect": 0.0}, {"shift": 0.2}):
        assert all(has_drifted(trials(), trials(**change), traits) for _ in range(20))
