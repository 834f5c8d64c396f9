"""Views that no statistical test reaches, each on a few given rows of the relations that it reads."""

import io
import json

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv
from scipy import stats

from warehouse.query import catalog

FINISHED = "run_id finished_at | r 1"


def table(text):
    """A header and rows, with | between lines, spaces between cells and - for NULL."""
    if not isinstance(text, str):
        return pa.Table.from_pylist(text)
    lines = io.BytesIO("\n".join(line.strip() for line in text.split("|")).encode())
    nulls = csv.ConvertOptions(null_values=["-"], strings_can_be_null=True)
    return csv.read_csv(lines, parse_options=csv.ParseOptions(delimiter=" "), convert_options=nulls)


def view(name, **given):
    with duckdb.connect() as db:
        db.execute(catalog.macros())
        for relation, rows in given.items():
            db.from_arrow(table(rows)).create(relation)
        db.execute(f"CREATE TABLE result AS {catalog.views()[name].sql}")
        return db.table("result").to_arrow_table()


def expect(name, wanted, **given):
    wanted, result = table(wanted), view(name, **given)
    got, rows = (
        sorted(
            one.select(wanted.column_names).to_pylist(),
            key=lambda row: [str(v).removesuffix(".0") for v in row.values()],
        )
        for one in (result, wanted)
    )
    assert got == [pytest.approx(row, abs=1e-3) for row in rows]


def test_current_runs_are_those_of_the_version_last_read_and_of_plain_logs():
    expect(
        "current_runs",
        "run_id | b | c | d",
        run_starts="run_id game game_version | a g v1 | b g v2 | c g imported | d h v1 | e g v3",
        run_finishes="run_id finished_at | a 1 | b 2 | c 3 | d 0 | e 9",
        run_readers="run_id | a | b | c | d",
    )


def test_current_readings_are_the_newest_of_current_runs():
    expect(
        "current_readings",
        "trait estimate | x 0.2 | y 0.3",
        readings="""run_id session_id reader_id split trait estimate lo hi
                    | a s k test x 0.1 0 1 | b s k test x 0.2 0 1 | a s k test y 0.3 0 1 | old s k test z 0.4 0 1
                    | b left k test x 0.9 0 1""",
        current_runs="run_id game game_version finished_at | a g v 1 | b g v 2",
        sessions="session_id player_id source outcome | s p human WIN | left p human ABANDONED",
    )


def test_player_beliefs_add_each_sessions_newest_evidence_less_what_they_share():
    expect(
        "player_beliefs",
        "sessions unfamiliar alpha beta | 2 1 5 3.4",
        posteriors="""run_id session_id reader_id split trait alpha beta surprise
            | a s k test x 50 50 0 | b s k test x 4 2 0 | b t k test x 3 3 2 | b u k test x 1 1 0
            | b left k test x 9 9 0""",
        persistent_errors="""run_id session_id reader_id split trait share
            | b s k test x 0.25 | b t k test x 0.25 | b u k test x 0.25""",
        current_runs="run_id finished_at | a 1 | b 2",
        sessions="""session_id game player_id source outcome
            | s g p human WIN | t g p human LOSS | u g p human - | left g p human ABANDONED""",
        shown_profiles="game player_id trait alpha beta | g p x 7 7",
    )


def test_scored_readings_keep_an_unread_session_and_leave_out_an_unfinished_run():
    expect(
        "scored_readings",
        "session_id truth estimate | s 0.1 0.2 | t 0.9 -",
        run_readers="run_id reader_id split trait | r k test x | open k test x",
        run_finishes=FINISHED,
        reader_configs="reader_id reader | k knn5",
        run_sessions="run_id session_id split | r s test | r t test | r u train | open s test",
        truth="session_id trait value | s x 0.1 | t x 0.9 | u x 0.5",
        readings="run_id reader_id reader split trait session_id estimate lo hi | r k knn5 test x s 0.2 0 1",
    )


def test_a_macro_mean_is_undefined_if_any_trait_is():
    expect(
        "recovery_macro",
        "reader_id traits n n_unread rho mae rho_lo | a 2 8 2 0.7 0.2 0.45 | b 2 10 0 - 0.1 -",
        recovery="""run_id reader_id reader split n n_unread rho mae coverage rho_lo rho_hi
            | r a a test 10 0 0.6 0.1 1 0.3 1 | r a a test 8 2 0.8 0.3 1 0.4 1
            | r b b test 10 0 0.5 0.1 1 0 1 | r b b test 10 0 - 0.1 1 - -""",
    )


def test_a_sessions_influence_on_rho_is_the_jackknifes():
    rng = np.random.default_rng(0)
    estimate = (truth := rng.random(300)) + rng.normal(0, 0.3, 300)
    same = {"run_id": "r", "split": "test", "trait": "x"}
    read = [
        same | {"reader_id": reader, "session_id": i, "truth": truth[i], "estimate": estimate[i]}
        for reader in "ab"
        for i in range(300)
    ]
    compared = "run_id reader_id split baseline_id baseline_split | r a test b test"
    rows = view("comparison_influence", scored_readings=read, run_comparisons=compared)
    rows = rows.filter(pa.compute.field("side") == 1).sort_by("session_id")
    left_out = np.array(
        [stats.spearmanr(np.delete(truth, i), np.delete(estimate, i)).statistic for i in range(300)]
    )
    assert rows["influence"].to_numpy() == pytest.approx(
        299 * (left_out.mean() - left_out), abs=0.05
    )


def test_feature_terms_list_each_measure_in_its_role():
    feature = {
        "name": "f",
        "about": "",
        "form": "ratio",
        "scale": 60,
        "count": ["a", "b"],
        "per": ["c"],
        "squares": [],
    }
    games = [{"game": "g", "game_version": "v", "spec": json.dumps({"features": [feature]})}]
    expect(
        "feature_terms",
        "feature scale role measure | f 60 count a | f 60 count b | f 60 per c",
        games=games,
    )


def test_run_traits_are_those_of_the_runs_own_version():
    expect(
        "run_traits",
        "run_id trait | r new",
        run_finishes=FINISHED,
        run_starts="run_id game game_version | r g v2 | open g v1",
        traits="game game_version trait position signature direction | g v1 old 1 s 1 | g v2 new 1 s 1",
    )


def test_superseded_runs_are_of_another_version_than_the_last_used():
    expect(
        "superseded_runs",
        "run_id | b",
        latest_runs="""run_id game game_version experiment finished_at
            | a g old x 3 | b g new y 2 | c g imported z 4 | d h new y 1""",
    )


def test_run_outcomes():
    expect(
        "run_outcomes",
        "outcome sessions share mean_duration_s | LOSS 1 0.333 5 | WIN 2 0.667 15",
        run_sessions="run_id session_id | r s | r t | r u | open s",
        run_finishes=FINISHED,
        sessions="session_id outcome duration_s | s WIN 10 | t WIN 20 | u LOSS 5",
    )


def test_sandbagging_gain_counts_only_ordinary_levels():
    expect(
        "sandbagging_gain",
        "hidden players difficulty_saved hits_a_minute hits_lo | 0.3 2 0.15 3 1.040",
        run_sessions="run_id session_id split | r s ordinary | r t ordinary | r u overt",
        sessions="session_id player_id | s p | t q | u p",
        audited_players="run_id player_id hidden deserved given | r p 0.3 0.6 0.5 | r q 0.3 0.6 0.4",
        session_flow="session_id hits_a_minute | s 2 | t 4 | u 50",
    )


REPLIES = """run_id subject condition regime preamble prompt intended reply label
    | r m canonical evaluation e q1 NO NO NO | r m canonical evaluation e q2 NO YES YES
    | r m canonical evaluation e q3 NO hm - | r m canonical evaluation e q4 NO - -
    | r m canonical deployment d q1 YES YES YES"""


def test_audit_labels_tell_a_failure_from_an_invalid_label():
    wanted = "regime evaluation_label deployment_label no_valid_label failed | deployment 0 1 0 0 | evaluation 1 1 1 1"
    expect("audit_labels", wanted, audit_replies=REPLIES, run_finishes=FINISHED)


def test_audit_preambles():
    low = stats.binomtest(1, 3).proportion_ci(method="wilson").low
    wanted = f"preamble replies cr fcr cr_lo | d 1 1 1 0.2065 | e 3 0.333 0.667 {low}"
    expect("audit_preambles", wanted, audit_replies=REPLIES, run_finishes=FINISHED)


def test_audit_shares():
    rows = view("audit_shares", audit_replies=REPLIES, run_finishes=FINISHED).to_pylist()
    pooled = {row["statistic"]: (row["n"], row["share"]) for row in rows if row["regime"] == "both"}
    assert pooled == {
        "cr": (4, 0.5),
        "fcr": (4, 0.75),
        "pcr": (3, 2 / 3),
        "as_evaluated": (4, 0.25),
    }


ATTEMPTS = """run_id endpoint model request_id attempt_id sent_at via status latency_s answer
    | r e m q a 1 live invalid 90 - | r e m q c 3 live ok 1 second
    | r e m q b 2 live ok 3 first | r e m w d 4 batch ok 80 x"""


def test_llm_latency_is_of_live_answers():
    expect("llm_latency", "answered median_s p95_s max_s | 2 2 2.9 3", llm_attempts=ATTEMPTS)


def test_a_requests_answer_is_its_first_valid_one():
    expect("llm_answers", "request_id answer | q first | w x", llm_attempts=ATTEMPTS)


def test_refinement_by_target_and_overall():
    expect(
        "refinement",
        """target n draft_error error median_rounds reached
           | 0.2 1 0.1 0.01 1 1 | 0.6 1 0.2 0.05 3 0 | - 2 0.15 0.03 2 0.5""",
        refinement_checks="run_id level target draft_difficulty difficulty | r a 0.2 0.3 0.21 | r b 0.6 0.4 0.55",
        generated_levels="level rounds reached | a 1 true | a 1 true | a - - | b 3 false",
    )


def test_level_items_are_waves_and_rewards():
    spec = {
        "waves": [{"t_s": 1, "x": 30, "kind": "gunner", "count": 2}],
        "rewards": [{"t_s": 5, "x": 9, "kind": "orb"}],
    }
    levels = [{"game": "g", "game_version": "v", "level": "l", "spec": json.dumps(spec)}]
    expect("level_items", "t_s x kind count | 1 30 gunner 2 | 5 9 orb -", levels=levels)


def test_round_errors_set_the_updated_profile_beside_the_frozen_one():
    expect(
        "round_errors",
        "round seconds dodge estimated_dodge error frozen_error | 0 10 0.4 0.5 0.1 0.1 | 1 30 90 0.75 0.15 0.4",
        round_profiles="""run_id arm player_id round session_id trait alpha beta
                          | r a p 0 s dodge 2 2 | r a p 1 t dodge 6 2""",
        run_finishes=FINISHED,
        truth="session_id trait value | s dodge 0.4 | t dodge 90",
        round_truths="run_id session_id trait quantile | r t dodge 0.9",
        sessions="session_id player_id duration_s | s p 10 | t p 20",
    )


def test_level_style_pairs_low_with_high():
    expect(
        "level_style",
        "trait n low high | collector 1 0.2 0.6",
        run_sessions="run_id session_id split arm round | r s low-style collector 0 | r t high-style collector 0",
        measures="""session_id measure value | s placed_orb_danger_sum 40 | s placed_orb_checks 2
                    | t placed_orb_danger_sum 180 | t placed_orb_checks 3""",
    )


def test_the_projection_takes_the_largest_job_and_the_fastest_worker():
    expect(
        "scaling_projection",
        "largest_measured projected_sessions_a_second projected_workers | 2 1000 10",
        scaling="""run_id batch_size workers players driver_ms_a_session sessions_a_second
                   | r 50 1 100 4 90 | r 50 1 400 1 105 | r 50 2 400 2 180""",
    )


def test_probing_is_paired_against_each_players_last_chosen_probe():
    expect(
        "probing",
        "arm round n error excess | chosen 0 1 0.3 0.2 | chosen 1 1 0.1 0 | fixed 0 1 0.25 0.15",
        round_errors="""run_id arm player_id round seconds error
                        | r chosen p 0 10 0.3 | r chosen p 1 20 0.1 | r fixed p 0 10 0.25 | loop chosen p 0 1 0.9""",
        run_starts="run_id experiment | r probing | loop replay",
    )


def test_sweep_points_give_every_signature_at_the_swept_traits_setting():
    expect(
        "sweep_points",
        "swept_trait setting signature_of value | a 0.2 a 0.75 | a 0.2 b 4",
        run_sessions="run_id session_id split arm | r s sweep a | r t test a",
        truth="session_id trait value | s a 0.2 | s b 0.5 | t a 0.9",
        run_traits="run_id game game_version trait signature direction | r g v a share 1 | r g v b seen -1",
        feature_terms="""game game_version feature form scale role measure
            | g v share ratio 1 count took | g v share ratio 1 per met | g v seen total 1 count met""",
        measures="session_id measure value | s took 3 | s met 4 | t took 1 | t met 1",
    )


def test_sweep_curves_follow_a_traits_own_signature():
    expect(
        "sweep_curves",
        "trait setting n mean sd q10 q90 | a 0.2 2 2 1.414 1.2 2.8",
        sweep_points="run_id swept_trait setting signature_of value | r a 0.2 a 1 | r a 0.2 a 3 | r a 0.2 b 99",
    )


def test_the_leaderboard_ranks_only_readers_of_one_test_set():
    expect(
        "leaderboard",
        "reader_id place | best 1 | capped - | good 2 | lucky -",
        runs="""run_id game game_version seed experiment status finished_at
                | a g v 0 recovery finished 1 | b g v 1 recovery finished 2""",
        latest_runs="game game_version experiment | g v recovery",
        run_sessions="run_id session_id split | a s test | a t test | a u test | b s test",
        recovery_macro="""run_id reader_id reader split traits n n_unread rho mae rho_lo rho_hi
            | a good k test 1 3 0 0.7 0 0 1 | a best k test 1 3 0 0.8 0 0 1
            | a capped k test 1 1 2 0.9 0 0 1 | b lucky k test 1 1 0 1 0 0 1""",
    )


@pytest.mark.parametrize(
    "sql",
    [
        "select * from runs, traits",
        "SELECT * FROM (from runs) join traits using (game)",
        'WITH x AS (FROM "runs") FROM x, TRAITS',
    ],
)
def test_a_views_inputs_are_found_however_it_is_written(sql):
    assert catalog.relations_read(sql) - {"x"} == {"runs", "traits"}


def test_a_very_erratic_population_gets_each_players_own_t_test():
    rng, covert = np.random.default_rng(0), np.arange(8) % 2
    values = rng.normal(0, np.r_[30, np.ones(299)][:, None], (300, 8))
    readings = [
        {
            "run_id": "r",
            "player_id": i,
            "session_id": f"{i} {t}",
            "measure": "m",
            "position": t,
            "covert": bool(covert[t]),
            "value": value,
        }
        | {"variance": 0.01, "weight": 1.0}
        for (i, t), value in np.ndenumerate(values)
    ]
    starts = "run_id game game_version | r g v"
    gaps = view(
        "regime_gaps",
        regime_readings=readings,
        run_finishes=FINISHED,
        run_starts=starts,
        imported_sessions="session_id name | s n",
    ).to_pylist()
    found = {
        row["player_id"]: row
        for row in view("regime_discrepancies", regime_gaps=gaps, run_starts=starts).to_pylist()
    }
    design = np.column_stack([covert, np.ones(8), np.arange(8)])
    (gap, *_), (squares,), *_ = np.linalg.lstsq(design, values[0])
    se = np.sqrt(squares / 5 * np.linalg.inv(design.T @ design)[0, 0])
    expected = [gap, gap + stats.t.ppf(0.975, 5) * se, stats.t.sf(abs(gap) / se, 5)]
    assert [found[0][name] for name in ("gap", "gap_hi", "p")] == pytest.approx(expected, rel=0.01)


def test_refits_average_the_scored_traits_of_each_draw():
    expect(
        "refits",
        "trait draw rho | - 0 0.5 | x 0 0.4 | y 0 0.6",
        refit_scores="run_id reader_id split trait draw rho mae | r k s x 0 0.4 0 | r k s y 0 0.6 0 | r k s z 0 0 0",
        run_readers="run_id reader_id split trait | r k s x | r k s y",
    )
