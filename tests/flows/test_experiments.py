from flows.experiments.recovery import recover
from readers.interface import ReaderOptions
from sim.admission import admit
from tests.support import fingerprints, verdicts
from tests.toys import Toy


def test_a_game_with_no_admitted_trait_is_read_and_marked(make_lab):
    lab = make_lab(Toy(dead=lambda t, rng: rng.random()))
    recover(lab, ["rule"])
    marks = "SELECT DISTINCT verdict FROM profiles"
    assert lab.workspace.rows(marks) == [{"verdict": "unrecoverable"}]


def test_a_trait_that_admission_rejects_is_scored_if_it_is_recoverable(make_lab):
    """Its signature runs against the stated direction."""
    signals = {name: lambda t, rng, name=name: t[name] + rng.normal(0, 0.05) for name in "ab"}
    lab = make_lab(Toy(falling=["b"], **signals))
    assert verdicts(lab, admit(lab)) == {"a": "admitted", "b": "rejected"}
    recover(lab, ["linreg"])
    assert [row["rho"] > 0.9 for row in lab.workspace.rows("FROM recovery")] == [True] * 2


def test_another_training_size_is_another_row_on_the_board(make_lab):
    lab = make_lab(Toy(a=lambda t, rng: t["a"] + rng.normal(0, 0.1)))
    for train in (None, 100, None):
        last = recover(lab, ["knn5"], ReaderOptions(train))
    default, other = lab.workspace.rows("FROM leaderboard ORDER BY reader_id")
    assert (default["reader_id"], default["run_id"]) == ("knn5", last)
    assert other["reader_id"].startswith("knn5-")


def test_the_rows_do_not_depend_on_batch_size_or_on_asking_twice(make_lab):
    one, other = make_lab(folder="one"), make_lab(folder="other")
    ids = one.play("all", one.random_players("x", 30))
    other.play("some", other.random_players("x", 11), batch_size=1)
    twice = [*other.random_players("x", 30), *other.random_players("x", 30)]
    assert other.play("all", twice, batch_size=7) == ids * 2
    assert fingerprints(one.writer.workspace) == fingerprints(other.writer.workspace)
