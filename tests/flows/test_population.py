"""Reading a log under its own population: what is fitted once, what each player costs, and what is cautioned."""

import json

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

import playtell
from readers.population import reading
from readers.sampling import records
from sim.contract import PlainLevel, Session
from sim.plugin.simulator import PlugIn
from tests import planted
from tests.planted import PLUG_INS, REVERSAL, WAITING
from tests.support import copied

QUICK = {"logs": True, "preset": "quick"}
WAITS = {"game": "waiting", "options": "now,later", "state": ["amount", "delay"]}
REVERSES = {"game": "reversal", "options": "0,1,2", "result": "outcome"}
CLIMBS = {"game": "ladder", "options": "won,lost", "state": "difficulty"}


@pytest.fixture
def lab(writer, pool):
    return playtell.open(writer.workspace.path)


@pytest.fixture
def other_lab(tmp_path, blank_workspace):
    return playtell.open(copied(blank_workspace, tmp_path / "other").path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def played(tmp_path, rng):
    def played(file, players, **how):
        return planted.write_log(tmp_path / "log.csv", PlugIn(file), players, rng, **how)

    return played


def commit(lab, rows, columns=WAITS):
    table = pa.Table.from_pylist(rows)
    lab.import_logs(table, player="who", session="day", chosen="chosen", **columns)


def edited(file, folder, *changes):
    text = file.read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (folder / "edited").mkdir(exist_ok=True)
    (copy := folder / "edited" / file.name).write_text(text)
    return copy


def waiters(count, rng, spread=(0.8, 0.5)):
    return planted.drawn(PlugIn(WAITING).game, count, rng, 0.2, np.array(spread))


def figures(lab):
    rows = lab.sql(
        "SELECT ln(estimate), ln(lo), ln(hi) FROM current_profiles ORDER BY player_id, trait"
    )
    return np.array([list(row.values()) for row in rows])


def count(lab, relation):
    return next(iter(lab.sql(f"SELECT count(*) AS n FROM {relation}")))["n"]


@pytest.mark.drill
@pytest.mark.parametrize("seed", [0, 1])
def test_reading_in_pieces_gives_what_reading_at_once_gives(lab, other_lab, played, seed):
    """The last piece is one newcomer, who is read under the stored population, with its session effects."""
    rng = np.random.default_rng(seed)
    rows = played(WAITING, waiters(24, rng), days=2, session_sd=0.5)
    order = rng.permutation(24)
    for piece in np.split(order, [rng.integers(2, 15), 23]):
        commit(lab, [row for row in rows if int(row["who"]) in piece])
        lab.profile(f"{piece[0]:04}", game=WAITING, preset="quick")
    commit(other_lab, rows)
    other_lab.read(game=WAITING, **QUICK)

    pieces, whole = figures(lab), figures(other_lab)
    gaps = abs(pieces - whole) / (whole[:, 2:] - whole[:, 1:2])
    # The two populations differ by one player and by sampling noise.
    assert gaps.mean() < 0.05
    assert gaps.max() < 0.25
    assert count(lab, "runs WHERE experiment = 'population'") == 2


def test_the_populations_correlations_and_its_chain_are_shown(lab, played, rng):
    commit(lab, played(WAITING, waiters(12, rng)))
    lab.read(game=WAITING, **QUICK)
    (fit,) = lab.sql("FROM population_fits")
    assert (fit["players"], fit["has_session_effects"]) == (12, False)
    assert fit["effective_draws"] >= 100

    stored = lab.sql("FROM population_parameters ORDER BY draw, trait, other_trait")
    covariances = np.reshape([row["covariance"] for row in stored], (-1, 2, 2))
    draws = covariances[:, 0, 1] / np.sqrt(covariances[:, 0, 0] * covariances[:, 1, 1])
    (row,) = lab.sql("SELECT correlation, lo, hi FROM population_correlations")
    assert list(row.values()) == pytest.approx([draws.mean(), *np.quantile(draws, [0.05, 0.95])])


@pytest.mark.drill
def test_a_new_player_costs_one_players_work(lab, played, rng):
    rows = played(WAITING, waiters(16, rng))

    def stored_after(players):
        commit(lab, [row for row in rows if int(row["who"]) in players])
        lab.read(game=WAITING, **QUICK)
        tables = "player_readings", "player_checks", "population_draws", "recovery_trials"
        return np.array([count(lab, table) for table in tables])

    first, second = stored_after(range(14)), stored_after([14])
    assert (second - first).tolist() == [2, 1, 0, 0]
    assert count(lab, "player_fit") == 15
    grown = stored_after([15]) - second
    assert grown.tolist() == [32, 16, *first[2:]]


@pytest.mark.drill
def test_writing_a_trait_as_its_logarithm_changes_no_verdict(lab, other_lab, played, rng, tmp_path):
    as_logarithm = edited(
        WAITING,
        tmp_path,
        ("stats.lognorm(1.5, scale=0.05)", "stats.norm(np.log(0.05), 1.5)"),
        ('traits["k"]', 'np.exp(traits["k"])'),
    )
    rows, found = played(WAITING, waiters(60, rng), days=2, session_sd=0.3), []
    for one, file in ((lab, WAITING), (other_lab, as_logarithm)):
        commit(one, rows)
        one.read(game=file, **QUICK)
        one.compare(game=file, by="session")
        found.append(
            [
                *one.sql(
                    "SELECT reliability, latent_reliability FROM test_retest WHERE trait = 'k'"
                ),
                *one.sql(
                    "SELECT rho, verdict, confused_with FROM recoverability WHERE trait = 'k'"
                ),
                *one.sql(
                    """SELECT avg(mean), avg(sqrt(covariance)), avg(session_sd) FROM population_parameters
                       WHERE trait = other_trait GROUP BY trait ORDER BY trait"""
                ),
                *one.sql("SELECT p FROM comparisons WHERE trait = 'k'"),
                *one.sql("SELECT changed FROM comparisons WHERE trait NOTNULL ORDER BY trait"),
                *one.sql(
                    "SELECT changed FROM player_changes WHERE trait NOTNULL ORDER BY player_id, trait"
                ),
                *one.sql(
                    "SELECT caution NOTNULL FROM current_profiles WHERE trait = 'k' ORDER BY player_id"
                ),
            ]
        )
    assert found[0] == [pytest.approx(row, abs=0.05) for row in found[1]]
    # The other trait is recovered weakly. Each fit simulates its own 60 players, so both ρ have sampling error.
    (own,), (other,) = (
        one.sql("FROM recoverability WHERE trait <> 'k'") for one in (lab, other_lab)
    )
    assert own["rho_lo"] < other["rho_hi"] and other["rho_lo"] < own["rho_hi"]
    (row,) = lab.sql("FROM test_retest WHERE trait = 'k'")
    assert row["latent_lo"] < 0.8**2 / (0.8**2 + 0.3**2) < row["latent_hi"]
    assert row["reliability"] < row["latent_reliability"]


@pytest.mark.drill
def test_people_beyond_the_range_of_a_prior_get_a_caution(lab, played, rng, tmp_path):
    commit(lab, played(WAITING, [player | {"sharpness": 2.5} for player in waiters(15, rng)]))
    cautioned = "current_profiles WHERE caution LIKE '%pile up%'"
    lab.read(game=WAITING, **QUICK)
    assert count(lab, cautioned) == 0
    too_low = edited(WAITING, tmp_path, ("stats.lognorm(0.5)", "stats.uniform(0, 1)"))
    assert "end of the prior of sharpness" in " ".join(lab.read(game=too_low, **QUICK).findings)
    assert count(lab, f"{cautioned} AND trait = 'sharpness'") == count(lab, cautioned) == 15


@pytest.mark.drill
def test_recovery_is_that_of_these_people_and_pooling_halves_their_error(lab, played, rng):
    commit(lab, played(WAITING, players := waiters(150, rng, spread=(0.08, 0.08))))
    truth, errors = planted.truth(players, ["k"]), {}
    for reader, pool in (("likelihood-unpooled", False), ("likelihood", None)):
        lab.read(game=WAITING, logs=True, pool=pool)
        read = planted.profiles(lab._existing(), reader, ["k"])
        errors[reader] = abs(read - truth).mean()
    assert errors["likelihood"] < errors["likelihood-unpooled"] / 2
    (row,) = lab.sql("FROM recoverability WHERE reader_id = 'likelihood' AND trait = 'k'")
    assert row["rho"] == pytest.approx(stats.spearmanr(read, truth).statistic, abs=0.25)
    assert count(lab, "current_profiles WHERE trait = 'k' AND caution LIKE '%recoverable%'") == 150


@pytest.mark.drill
def test_simulated_players_are_really_simulated_and_the_likeliest_model_is_shown(lab, played, rng):
    """One step ahead, a wrong model would borrow the people's own runs of repeats."""
    commit(lab, played(REVERSAL, planted.keen(30, rng), policy="stay-or-shift"), REVERSES)
    lab.read(game=REVERSAL, **QUICK)
    assert list(lab.sql("SELECT DISTINCT reader_id, policy FROM current_profiles")) == [
        {"reader_id": "likelihood-stay-or-shift", "policy": "stay-or-shift"}
    ]
    shown = json.loads(lab.profile("0001", format="json"))
    assert [row["trait"] for row in shown if "trait" in row] == ["shift", "stay"]
    assert "Each person, by likelihood-stay-or-shift" in lab.report().read_text().replace(
        "<code>", ""
    )

    traits = ["beta", "eta_p", "eta_n"]
    read = planted.profiles(lab._existing(), "likelihood", traits)
    rows = played(REVERSAL, [dict(zip(traits, own, strict=True)) for own in read], days=6)
    chosen = np.array([row["chosen"] for row in rows]).reshape(-1, 90)
    switched = chosen[:, 1:-1] != chosen[:, :-2]
    went_back = (chosen[:, 2:] == chosen[:, :-2])[switched].mean()
    (row,) = lab.sql(
        "FROM model_checks WHERE policy = 'two-rates' AND statistic = 'goes back after a switch'"
    )
    assert (row["method"], row["simulated"]) == (
        "posterior predictive",
        pytest.approx(went_back, abs=0.03),
    )


@pytest.mark.drill
def test_forgetting_keeps_the_chosen_model_and_more_play_gets_a_caution(lab, played, rng):
    rows = played(REVERSAL, planted.keen(6, rng), policy="stay-or-shift", days=2)
    commit(lab, [row for row in rows if row["day"] == 0], REVERSES)
    lab.read(game=REVERSAL, **QUICK)
    lab.forget("0000")
    assert count(lab, "current_profiles WHERE policy = 'stay-or-shift'") == 10
    commit(lab, rows[-90:], REVERSES)
    stale = lab.sql(
        "SELECT DISTINCT player_id FROM current_profiles WHERE caution LIKE '%out of date%'"
    )
    assert list(stale) == [{"player_id": "0005"}]


@pytest.mark.drill
def test_offers_that_play_does_not_make_are_checked_one_step_ahead(lab, played, rng, tmp_path):
    commit(
        lab, played(edited(WAITING, tmp_path, ("uniform(0, 8)", "uniform(3, 8)")), waiters(15, rng))
    )
    lab.read(game=WAITING, **QUICK)
    assert list(lab.sql("SELECT DISTINCT method, flagged FROM model_checks")) == [
        {"method": "one step ahead", "flagged": False}
    ]


@pytest.mark.drill
def test_players_who_win_half_the_time_as_the_model_says_are_no_misfits(lab, rng):
    """Each meets levels as hard as they are skilled. The last also wins and loses by turns."""
    skills, wins = rng.normal(0, 1.5, 20), rng.random((20, 60)) < 0.5
    wins[-1] = np.arange(60) % 2
    rows = [
        {
            "who": f"{who:04}",
            "day": 0,
            "chosen": "won" if won else "lost",
            "difficulty": skills[who],
        }
        for (who, _), won in np.ndenumerate(wins)
    ]
    commit(lab, rows, CLIMBS)
    lab.read(game=PLUG_INS / "ladder.py", **QUICK)
    assert count(lab, "player_fit WHERE near_even") >= 15
    assert list(lab.sql("SELECT player_id FROM player_fit WHERE flagged")) == [
        {"player_id": "0019"}
    ]
    assert count(lab, "current_profiles WHERE caution LIKE '%this%'") == 1


def test_stand_ins_must_win_to_go_on_as_the_people_did(lab, played, rng):
    file = PLUG_INS / "ladder.py"
    commit(lab, played(file, planted.drawn(PlugIn(file).game, 40, rng, 0.5, 0.6), days=2), CLIMBS)
    lab.read(game=file, **QUICK)
    (row,) = lab.sql(
        "SELECT corr(truth, decisions) AS r, avg(decisions) AS usual FROM recovery_trials"
    )
    assert row["r"] > 0.7
    assert row["usual"] == pytest.approx(
        count(lab, "decisions SEMI JOIN imported_sessions USING (session_id)") / 40, rel=0.1
    )
    assert count(lab, "model_checks WHERE flagged OR method <> 'posterior predictive'") == 0


@pytest.mark.drill
def test_a_person_over_the_limit_does_not_stop_the_others(lab, played, rng, monkeypatch, capsys):
    for module in (records, reading):
        monkeypatch.setattr(module, "MOST_DECISIONS", 50)
    rows = played(WAITING, waiters(4, rng), days=2)
    commit(lab, [row for row in rows if row["day"] == 0 or row["who"] == "0002"])
    lab.read(game=WAITING, **QUICK)
    assert "not read, such as the player '0002'" in capsys.readouterr().err
    assert count(lab, "current_profiles WHERE estimate NOTNULL") == 6
    assert count(lab, "current_profiles WHERE player_id = '0002' AND caution LIKE '%limit%'") == 2


@pytest.mark.drill
def test_a_comment_keeps_every_reading_and_other_edits_say_what_they_set_aside(
    lab, played, rng, tmp_path, capsys
):
    commit(lab, played(WAITING, waiters(3, rng)))
    lab.read(game=WAITING, **QUICK, pool=False)
    lab.read(
        game=edited(
            WAITING, tmp_path, ("Taking 10", "Choosing 10"), ("def play", "# A note.\ndef play")
        ),
        **QUICK,
    )
    assert count(lab, "profiles") == 12
    lab.read(game=edited(WAITING, tmp_path, ("4 * self", "5 * self")), **QUICK)
    assert "what likelihood-unpooled read is set aside" in capsys.readouterr().err
    assert count(lab, "profiles") == 6


@pytest.mark.drill
def test_a_model_with_no_play_keeps_its_population_for_a_newcomer(lab, played, rng, tmp_path):
    rows, file = played(WAITING, waiters(33, rng)), edited(WAITING, tmp_path, ("def play", "def _"))
    for piece in (rows[:-40], rows[-40:]):
        commit(lab, piece)
        lab.read(game=file, **QUICK)
    assert count(lab, "player_readings") == count(lab, "current_profiles") == 66


@pytest.mark.drill
def test_traits_that_act_as_a_product_are_read_under_their_priors(lab, writer, rng):
    """With many sessions each, a fitted population would give all the variation to one of the two."""
    plug_in = PlugIn(file := PLUG_INS / "product.py")
    players = planted.drawn(plug_in.game, 20, rng, spread=0.6)
    rows = [
        {"who": f"{who:04}", "day": day, "trial": trial, "option": option, "worth": worth}
        | {"picked": option == decision.chosen}
        for who, traits in enumerate(players)
        for day, session in enumerate(
            plug_in.decisions_of(
                [Session(PlainLevel(), "default", traits, 100 * who + day) for day in range(8)]
            )
        )
        for trial, decision in enumerate(session)
        for option, worth in zip(decision.offered, decision.state["worth"], strict=True)
    ]
    columns = {"decision": "trial", "option": "option", "picked": "picked", "attr": "worth"}
    lab.import_logs(
        pa.Table.from_pylist(rows), game="product", player="who", session="day", **columns
    )
    assert "tell drive and taste apart" in " ".join(str(lab.read(game=file, **QUICK)).split())

    pair = ["drive", "taste"]
    lo, hi = (planted.profiles(writer.workspace, "likelihood", pair, end) for end in ("lo", "hi"))
    truth = planted.truth(players, pair)
    assert ((lo <= truth) & (truth <= hi)).mean() >= 0.85
    assert {row["trait"] for row in lab.sql("FROM population")} == {"side", "idle"}
    assert count(lab, "population_correlations") == 1
    assert count(lab, "recoverability WHERE confused_with IN ('drive', 'taste')") == 2
    assert count(lab, "test_retest WHERE latent_reliability IS NOT NULL") == 2
    assert count(lab, "current_profiles WHERE caution LIKE '%told apart%'") == 2 * len(players)

    people = pa.table({"who": [f"{who:04}" for who in range(20)], "age": rng.normal(size=20)})
    lab.import_logs(people, game="product", player="who", people=True)
    assert {row["trait"] for row in lab.relate(game=file, to="age")} == {"side", "idle"}


@pytest.mark.drill
def test_a_column_that_only_names_a_group_leaves_the_checks_posterior_predictive(lab, played, rng):
    rows = [row | {"arm": "ab"[int(row["who"]) % 2]} for row in played(WAITING, waiters(15, rng))]
    commit(lab, rows, WAITS | {"state": ["amount", "delay", "arm"]})
    lab.read(game=WAITING, **QUICK)
    assert list(lab.sql("SELECT DISTINCT method, flagged FROM model_checks")) == [
        {"method": "posterior predictive", "flagged": False}
    ]


@pytest.mark.drill
def test_someone_who_always_takes_one_option_is_named_and_cautioned(lab, played, rng):
    rows = played(WAITING, waiters(15, rng))
    commit(lab, [row | {"chosen": "later"} if row["who"] == "0003" else row for row in rows])
    assert "always took the same option: 0003." in " ".join(
        str(lab.read(game=WAITING, **QUICK)).split()
    )
    cautioned = lab.sql("FROM current_profiles WHERE caution LIKE '%same option%'")
    assert {row["player_id"] for row in cautioned} == {"0003"}
