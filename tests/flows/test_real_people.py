"""From a log to checked profiles, with a model of the player or a simulator."""

import csv
import json
import re
import shlex
import subprocess

import numpy as np
import pytest
from scipy import stats
from scipy.special import log_softmax

from infra.errors import PlaytellError
from sim.plugin.simulator import PlugIn
from tests import planted
from tests.layout import read_report
from tests.planted import PLUG_INS, REVERSAL, REVERSAL_COLUMNS
from tests.support import BIN, in_process, public_logs
from warehouse import Workspace
from warehouse.storage.landing import Writer

TRAITS = ["beta", "eta_p", "eta_n"]
QUICK = ["--logs", "--preset", "quick"]
LENIENT = """
NAME = "reversal"
TRAITS = {"stay": {"about": "repeats what paid"}}

class Player:
    def __init__(self, traits):
        self.stay, self.paid = traits["stay"], None

    def weigh(self, kind, offered, state):
        return [self.stay * (one == self.paid) * (1 - state.get("fatigue", 0)) for one in offered]

    def learn(self, kind, chosen, result):
        self.paid = chosen if result.get("Outcome") else None
"""


@pytest.fixture
def run(writer, pool):
    return in_process(writer.workspace)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def reversal(run, tmp_path, rng):
    def commit(players, columns=REVERSAL_COLUMNS, **how):
        planted.write_log(tmp_path / "log.csv", PlugIn(REVERSAL), players, rng, **how)
        run("import", tmp_path / "log.csv", "--game", "reversal", *columns.split())

    return commit


def rho(one, other):
    return np.array([stats.spearmanr(a, b).statistic for a, b in zip(one.T, other.T, strict=True)])


@pytest.mark.drill
def test_real_people_get_the_published_estimates(run, writer):
    data = public_logs() / "reversal"
    columns = "--game reversal --player player --options 0,1,2 --chosen choice --result outcome"
    assert "16,740 decisions" in run("import", data / "choices.csv", *columns.split())
    run(
        "read",
        "--reader",
        "likelihood",
        "--reader",
        "posterior",
        "--game",
        REVERSAL,
        "--logs",
        "--no-pool",
    )
    rows = list(csv.DictReader((data / "published.csv").read_text().splitlines()))
    mean, lo, hi = (
        np.array([[float(row[t + end]) for t in TRAITS] for row in rows])
        for end in ("", "_lo", "_hi")
    )
    assert (
        rho(planted.profiles(writer.workspace, "likelihood-unpooled", TRAITS), mean).min() >= 0.98
    )
    assert rho(planted.profiles(writer.workspace, "posterior-unpooled", TRAITS), mean).mean() >= 0.8
    for column, ends in (("lo", lo), ("hi", hi)):
        assert (
            np.median(
                abs(
                    planted.profiles(writer.workspace, "likelihood-unpooled", TRAITS, column) - ends
                )
                / (hi - lo)
            )
            < 0.03
        )
    shown = writer.workspace.rows("SELECT DISTINCT policy FROM current_profiles")
    assert shown == writer.workspace.rows("SELECT policy FROM model_comparison WHERE place = 1")


@pytest.mark.drill
def test_the_true_rival_wins_a_wrong_one_is_flagged_and_so_are_random_clickers(
    run, writer, reversal, rng
):
    players = planted.keen(50, rng)
    reversal([p | {"beta": 0.0} for p in players[:8]] + players[8:], days=2)
    printed, rows = run("read", "--game", REVERSAL, *QUICK), writer.workspace.rows
    best, *others = rows("FROM model_comparison ORDER BY place")
    assert (best["policy"], others[-1]["policy"]) == ("two-rates", "tendencies")
    assert all(other["log_evidence_hi"] < best["log_evidence"] for other in others[:-1])
    assert {row["policy"] for row in rows("FROM model_checks WHERE flagged")} == {
        "one-rate",
        "stay-or-shift",
    }
    marked = rows(
        "SELECT DISTINCT player_id FROM current_profiles WHERE caution LIKE '%than chance%' ORDER BY 1"
    )
    assert [int(row["player_id"]) for row in marked] == list(range(8))
    assert rows("FROM test_retest WHERE trait = 'beta'")[0]["reliability_lo"] > 0.4
    assert "two-rates has the most evidence" in printed
    assert "no better than chance" in run("profile", "0003")
    run("report")
    html, _ = read_report(writer.workspace)
    assert all(
        title in html
        for title in ("Each person, by likelihood", "People against simulation", "From one session")
    )
    run("read", "--game", REVERSAL, *QUICK, "--policy", "one-rate")
    assert {
        row["trait"] for row in rows("FROM profiles WHERE reader_id = 'likelihood-one-rate'")
    } == {"beta", "eta"}


@pytest.mark.drill
def test_pooling_lowers_the_error_in_a_narrow_population(run, writer, reversal, rng, tmp_path):
    reversal(players := planted.drawn(PlugIn(REVERSAL).game, 60, rng, 0.6, 0.3))
    truth, errors = planted.truth(players, TRAITS), []
    for reader, flags in (("likelihood-unpooled", ["--no-pool"]), ("likelihood", ["--pool"])):
        run("read", "--game", planted.one_model(tmp_path), *QUICK, *flags)
        errors.append(abs(planted.profiles(writer.workspace, reader, TRAITS) - truth).mean(axis=0))
    assert (errors[1] < errors[0]).all()
    (beta,) = writer.workspace.rows("FROM population WHERE trait = 'beta'")
    # One 90% interval may miss, so this allows its whole width. `benchmarks.population_coverage` counts misses.
    for name, true in (("mean", truth[:, 0].mean()), ("spread", truth[:, 0].std())):
        width = beta[f"{name}_hi"] - beta[f"{name}_lo"]
        assert abs(beta[name] - true) < width < true


@pytest.fixture
def shoppers(run, tmp_path, rng):
    """A long log, and for each person the log-likelihood of a grid of traits."""
    thrift, comfort = np.meshgrid(
        *(d.ppf((np.arange(150) + 0.5) / 150) for d in (stats.lognorm(0.6), stats.norm(0, 2)))
    )
    lines, grids = ["who,visit,HP,ware,price,bought"], np.zeros((6, *thrift.shape))
    for who, visit in np.ndindex(6, 30):
        wares, hp = rng.permutation(["potion", "sword", "map"])[: 2 + visit % 2], rng.integers(100)
        prices = rng.integers(1, 5, len(wares))
        weights = np.array(
            [
                -thrift * p + comfort * (1 - hp / 100) * (w == "potion")
                for w, p in zip(wares, prices, strict=True)
            ]
        )
        bought = np.argmax(weights[:, 20 * who + 20, 70] + rng.gumbel(size=len(wares)))
        grids[who] += log_softmax(weights, axis=0)[bought]
        lines += [
            f"{who:04},{visit},{hp},{w},{prices[i]},{int(i == bought)}" for i, w in enumerate(wares)
        ]
    (tmp_path / "shop.csv").write_text("\n".join(lines))
    columns = "--game shop --player who --decision visit --option ware --picked bought --attr price --state hp"
    run("import", tmp_path / "shop.csv", *columns.split())
    return np.exp(grids), thrift, comfort


@pytest.mark.drill
def test_a_model_with_no_play_reads_state_and_attributes_exactly_and_forgets(run, writer, shoppers):
    likelihoods, *traits = shoppers
    run("read", "--game", PLUG_INS / "shop.py", *QUICK, "--no-pool")
    exact = np.column_stack(
        [(likelihoods * t).sum(axis=(1, 2)) / likelihoods.sum(axis=(1, 2)) for t in traits]
    )
    assert planted.profiles(
        writer.workspace, "likelihood-unpooled", ["thrift", "comfort"]
    ) == pytest.approx(exact, abs=0.05)
    assert writer.workspace.rows("FROM recoverability WHERE trait = 'thrift'")[0]["rho"] > 0.6
    assert writer.workspace.rows("SELECT DISTINCT method FROM model_checks") == [
        {"method": "one step ahead"}
    ]
    assert json.loads(run("profile", "0002", "--format", "json"))[0]["converged"] is True
    run("forget", "0002")
    assert writer.workspace.rows("FROM sessions WHERE source = 'simulated'") == []
    assert writer.workspace.rows("FROM player_readings UNION ALL BY NAME FROM model_fits") == []


@pytest.mark.drill
def test_a_learner_with_no_play_is_read_and_told_what_it_lacks(
    run, writer, reversal, rng, tmp_path
):
    reversal(planted.keen(3, rng), most=20)
    (file := tmp_path / "reversal.py").write_text(
        planted.one_model(tmp_path).read_text().replace("def play(", "def _(")
    )
    assert "has a Player that learns, so it needs play" in run(
        "read", "--game", file, *QUICK, stderr=True
    )
    assert len(writer.workspace.rows("FROM profiles WHERE verdict IS NULL")) == 9
    with pytest.raises(PlaytellError, match="needs play"):
        run("simulate", "--players", 1, "--game", file)


@pytest.mark.drill
def test_forgetting_one_person_leaves_the_readings_of_the_others(
    run, writer, reversal, rng, tmp_path
):
    reversal(planted.keen(3, rng), most=20)
    run("read", "--game", planted.one_model(tmp_path), *QUICK)
    run("forget", "0001")
    assert {row["player_id"] for row in writer.workspace.rows("FROM player_readings")} == {
        "0000",
        "0002",
    }


def test_a_result_that_the_log_lacks_is_named(run, reversal, rng):
    reversal(planted.keen(1, rng), REVERSAL_COLUMNS.removesuffix("--result outcome"), most=5)
    with pytest.raises(
        PlaytellError, match=r"result 'outcome'.*--result.*line \d+.*\n.*decision 1.*player '0000'"
    ):
        run("read", "--game", REVERSAL, *QUICK)


def test_a_result_that_the_player_allows_to_be_blank_must_still_be_in_the_log(
    run, reversal, rng, tmp_path
):
    reversal(planted.keen(1, rng), REVERSAL_COLUMNS.removesuffix("--result outcome"), most=5)
    (file := tmp_path / "lenient.py").write_text(LENIENT)
    with pytest.raises(PlaytellError, match=r"learns from the result 'outcome'.*--result"):
        run("read", "--game", file, *QUICK)


@pytest.mark.drill
def test_state_that_the_player_does_without_is_named(run, reversal, rng, tmp_path):
    reversal(planted.keen(1, rng), most=5)
    (file := tmp_path / "lenient.py").write_text(LENIENT)
    printed = run("read", "--game", file, *QUICK, stderr=True)
    assert "asks for 'fatigue', which the logs of reversal lack" in printed
    assert "'outcome'" not in printed


@pytest.mark.drill
def test_a_response_to_state_beats_a_pivot_table_and_unshared_words_are_named(
    run, writer, rng, tmp_path
):
    file = PLUG_INS / "blackjack.py"
    players = planted.drawn(PlugIn(file).game, 100, rng)
    rows = planted.write_log(log := tmp_path / "log.csv", PlugIn(file), players, rng)
    columns = "--game blackjack --player who --chosen chosen --state lost --options"
    run("import", log, *columns.split(), "hit,stick", "--state", "total")
    run("read", "--reader", "posterior", "--game", file, "--preset", "quick")
    hits = np.zeros((2, 100, 2))
    for row in rows:
        hits[:, int(row["who"]), int(row["lost"])] += row["chosen"] == "hit", 1
    tilt, pivot = planted.truth(players, ["tilt"]), np.diff(hits[0] / hits[1])
    assert (
        rho(planted.profiles(writer.workspace, "posterior", ["tilt"]), tilt)
        > rho(pivot, tilt)
        > 0.8
    )
    assert {row["reader_id"] for row in writer.workspace.rows("FROM leaderboard")} == {
        "posterior",
        "posterior-logs",
    }
    assert writer.workspace.rows("FROM log_mismatches") == []

    log.write_text(log.read_text().replace("stick", "stand"))
    again = in_process(Writer(tmp_path / "other").workspace)
    again("import", log, *columns.split(), "hit,stand")
    printed = again("read", "--reader", "featreg", "--game", file, *QUICK, stderr=True)
    assert (
        "Only the logs have the option 'stand'. Only the simulator has the option 'stick'."
        in printed
    )
    assert "Only the simulator has the state column 'total'." in printed
    assert "tilt is not recoverable" in printed


@pytest.mark.drill
def test_two_traits_that_act_only_as_a_product_are_called_confused(run, writer):
    run("read", "--game", PLUG_INS / "product.py", "--test", 150)
    rows = writer.workspace.rows(
        "SELECT trait, verdict, confused_with FROM recoverability ORDER BY position"
    )
    assert [tuple(row.values()) for row in rows] == [
        ("drive", "weak", "taste"), ("taste", "weak", "drive"),
        ("side", "recoverable", None), ("idle", "unrecoverable", None),
    ]  # fmt: skip
    assert {row["verdict"] for row in writer.workspace.rows("FROM admission")} == {"not tested"}
    assert all(0.83 < row["coverage"] < 0.97 for row in writer.workspace.rows("FROM recovery"))


@pytest.mark.drill
def test_the_tutorial_goes_from_a_csv_to_its_report(tmp_path):
    page = (REVERSAL.parents[1] / "docs/people.md").read_text()
    (tmp_path / "examples").symlink_to(REVERSAL.parent)
    script = "\n".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)[:4]).replace(
        "--players 150", "--players 20"
    )
    script = re.sub(r"playtell (read|study)", r"playtell \1 --preset quick", script)
    script = script.replace("playtell ", f"{shlex.quote(str(BIN))}/playtell ")
    result = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    workspace = Workspace(tmp_path / "playtell-data")
    assert {"likelihood", "posterior"} <= {
        row["reader_id"] for row in workspace.rows("FROM leaderboard")
    }
    assert "Which model predicts best?" in (workspace.path / "report.html").read_text()


@pytest.mark.drill
def test_results_that_are_blank_where_the_simulator_gives_one_are_named(run, tmp_path, rng):
    planted.write_log(
        log := tmp_path / "log.csv", PlugIn(REVERSAL), planted.keen(3, rng), rng, most=20
    )
    log.write_text(re.sub(r",0\.0$", ",", log.read_text(), flags=re.MULTILINE))
    run("import", log, "--game", "reversal", *REVERSAL_COLUMNS.split())
    printed = run("read", "--game", planted.one_model(tmp_path), *QUICK, stderr=True)
    assert re.search(
        r"'outcome' is given for \d\d% of decisions in the logs, and for 100%", printed
    )
