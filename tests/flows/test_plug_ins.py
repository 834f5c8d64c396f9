import json
import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from flows.orchestration.schedules import planned
from infra.errors import PlaytellError
from sim.lab import Job
from sim.plugin.recording import Recorder
from sim.plugin.simulator import PlugIn
from tests.support import in_process, playtell
from warehouse import Workspace

EXAMPLE = Path(__file__).parents[2] / "examples/dungeon.py"
MISWIRED = """
from noise import jitter

TRAITS = {name: {"about": name, "signature": f"{name}_seen", "direction": 1} for name in ("sound", "dead", "a", "b")}

def play(traits, rng, log):
    shared = (traits["a"] + traits["b"]) / 2
    signals = {"sound": traits["sound"], "dead": 0.5, "a": shared, "b": shared}
    return {f"{name}_seen": value + jitter(rng) for name, value in signals.items()}
"""


def verdicts(workspace):
    return {row["trait"]: row["verdict"] for row in workspace.rows("FROM admission")}


def test_a_dead_and_two_entangled_parameters_are_found_on_actors_that_lack_the_files(
    make_lab, tmp_path
):
    from sim.admission import admit

    (folder := tmp_path / "game").mkdir()
    (folder / "miswired.py").write_text(MISWIRED)
    (folder / "noise.py").write_text("def jitter(rng):\n    return rng.normal(0, 0.05)")
    lab = make_lab(PlugIn(folder / "miswired.py"))
    shutil.rmtree(folder)
    admit(lab)
    entangled = dict.fromkeys("ab", "non-identifiable")
    assert verdicts(lab.workspace) == {"sound": "admitted", "dead": "rejected", **entangled}


def write_logs(path, players):
    """Logs of the example's players, as its studio would keep them."""
    game, rng, traits = runpy.run_path(EXAMPLE), np.random.default_rng(5), []
    with path.open("w") as file:
        for player in range(players):
            traits.append({name: rng.random() for name in game["TRAITS"]})
            for day in range(2):
                game["play"](traits[-1], rng, log := Recorder(source=None))
                for t, kind, offered, chosen, *_ in log.decisions:
                    row = {
                        "p": f"{player:02}",
                        "s": day,
                        "t": t,
                        "k": kind,
                        "o": offered,
                        "c": chosen,
                    }
                    print(json.dumps(row), file=file)
    return traits


@pytest.mark.drill
def test_readers_trained_on_the_example_read_its_logs(pool, writer, tmp_path):
    run, workspace = in_process(writer.workspace), writer.workspace
    traits = write_logs(tmp_path / "logs", 40)
    run(
        "import",
        tmp_path / "logs",
        *"--game dungeon --player p --session s --time t --kind k --offered o --chosen c".split(),
    )
    run("read", "--reader", "featreg", "--game", EXAMPLE, "--preset", "quick")
    assert verdicts(workspace) == dict.fromkeys(traits[0], "admitted")
    assert "featreg" in run("profile", "07")
    assert "posterior" in run("profile", "07", "--game", EXAMPLE, "--preset", "quick")
    for reader in ("featreg", "posterior"):
        for trait in traits[0]:
            sql = "FROM profiles WHERE len(player_id) = 2 AND reader_id = ? AND trait = ? ORDER BY player_id"
            read = workspace.arrow(sql, [reader, trait])["estimate"].to_numpy()
            assert stats.spearmanr(read, [player[trait] for player in traits]).statistic > 0.8
    (row,) = workspace.rows("SELECT min(session_id) AS id FROM events WHERE kind = 'trap'")
    assert re.search(
        r"chose open \(hp \d+, risk 0.\d+\)\n.*trap, damage 10", run("transcript", row["id"])
    )


@pytest.mark.drill
def test_the_tutorial_goes_from_the_file_to_the_report(tmp_path):
    result = playtell("study", "--game", EXAMPLE, "--preset", "quick", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Skipped for lack of a game with generated levels") == 1
    assert set(verdicts(Workspace(tmp_path / "playtell-data")).values()) == {"admitted"}
    assert "curiosity" in (tmp_path / "playtell-data/report.html").read_text()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "return {'x': 1 / traits['t']}",
            r"ZeroDivisionError at bad.py, line 4.*\n.*\{'t': 0.0\} and seed 1",
        ),
        ("return {'x': float('nan')}", r"NaN for the measure x.*\n.*seed 0"),
        ("return {'x': random.random()}", r"not reproducible.*\n.*seed 0"),
        (
            "log.decision(0, 'k', ['a'], 'b')",
            r"chose 'b', which was not offered.*line 4.\n.*seed 0",
        ),
        ("raise SystemExit(3)", "raised SystemExit"),
        ("return {'y': 1}", "signature 'x'"),
        ("return 5", "dict of measures"),
        ("while True: log.event(0, 'e')", "over the limit"),
        ("return (", "not valid Python"),
    ],
)
def test_a_faulty_plug_in_is_reported_with_what_shows_it(tmp_path, body, message):
    header = "import random\nTRAITS = {'t': {'signature': 'x', 'direction': 1}}\ndef play(traits, rng, log):\n"
    (file := tmp_path / "bad.py").write_text(f"{header}    {body}\n")
    with pytest.raises(PlaytellError, match=message):
        PlugIn(file)


def test_a_fault_that_only_an_actor_meets_is_reported_too(make_lab, tmp_path):
    play = "def play(traits, rng, log):\n    assert traits['t'] != 0.125\n    return {'x': 1}"
    (file := tmp_path / "rare.py").write_text(
        f"TRAITS = {{'t': {{'signature': 'x', 'direction': 1}}}}\n{play}"
    )
    lab = make_lab(PlugIn(file))
    with pytest.raises(PlaytellError, match=r"AssertionError.*\n.*0.125\} and seed \d+"):
        lab.play("sessions", lab.random_players("rare", 1, fixed={"t": 0.125}))


def test_a_plug_in_that_never_ends_is_stopped_with_its_traits_and_seed(
    make_lab, tmp_path, monkeypatch
):
    monkeypatch.setenv("PLAYTELL_SESSION_LIMIT", "0.2")
    play = "def play(traits, rng, log):\n    while traits['t'] == 0.125: pass\n    return {'x': 1}"
    (file := tmp_path / "loops.py").write_text(f"TRAITS = {{'t': {{}}}}\n{play}")
    lab = make_lab(PlugIn(file))
    with pytest.raises(
        PlaytellError, match=r"over 0.2 s.*PLAYTELL_SESSION_LIMIT.*line 3.*\n.*0.125\} and seed \d+"
    ):
        lab.play("sessions", lab.random_players("rare", 1, fixed={"t": 0.125}))


def test_a_plug_in_may_have_a_sim_of_its_own_and_measures_with_any_name(writer, pool, tmp_path):
    (tmp_path / "sim.py").write_text(
        "def measures(t):\n    return {'level': t['gold'], 'gold': t['level']}"
    )
    (file := tmp_path / "rpg.py").write_text(
        "import sim\nTRAITS = {'gold': {}, 'level': {}}\ndef play(traits, rng, log):\n"
        "    log.event(0, 'gold')\n    return sim.measures(traits)"
    )
    (run := in_process(writer.workspace))("simulate", "--players", 1, "--game", file)
    truth = {row["trait"]: row["value"] for row in writer.workspace.rows("FROM truth")}
    measures = {row["measure"]: row["value"] for row in writer.workspace.rows("FROM measures")}
    assert (measures["level"], measures["gold"]) == pytest.approx((truth["gold"], truth["level"]))
    assert "gold" in run("transcript", writer.workspace.rows("FROM sessions")[0]["session_id"])


def test_adaptation_is_refused_without_a_challenge_before_it_is_scheduled(
    writer, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    game = EXAMPLE.with_name("reversal.py")
    job = Job(workspace=writer.workspace.path, game=str(game))
    assert planned(job)["adaptation"].schedule.every is None
    (tmp_path / "playtell.toml").write_text("[schedules.adaptation]\nevery = '1h'")
    for refused in (
        lambda: planned(job),
        lambda: in_process(writer.workspace)("run", "replay", "--game", game),
    ):
        with pytest.raises(
            PlaytellError, match="cannot run on reversal: it needs a game with a CHALLENGE"
        ):
            refused()
