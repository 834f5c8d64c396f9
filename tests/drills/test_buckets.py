"""`import` and `export` with addresses in a real S3 server."""

import pytest

import playtell
from infra.errors import PlaytellError
from tests.support import assert_refused
from tests.support import playtell as run
from warehouse.logs.arrivals import import_arrivals

pytestmark = [pytest.mark.drill, pytest.mark.xdist_group("prefect")]
COLUMNS = {"player": "who", "level": "level", "won": "won"}


def log_of(player):
    return f"who,level,won\n{player},L1,1\n{player},L2,0\n"


def players(lab, game="g"):
    return [
        row["player_id"]
        for row in lab.sql(f"FROM sessions WHERE game = '{game}' ORDER BY player_id")
    ]


@pytest.fixture
def lab(writer):
    return playtell.open(writer.workspace.path)


def test_a_file_a_prefix_and_a_pattern_are_imported(put, lab):
    for key, player in {"a b.csv": "ann", "day=2/b.csv": "bo", "c.txt": "cy"}.items():
        put(f"s3://logs/plain/{key}", log_of(player))
    put("s3://logs/plain/_SUCCESS", "")
    for game, (rest, wanted) in enumerate(
        {"a b.csv": ["ann"], "*.csv": ["ann", "bo"], "": ["ann", "bo", "cy"]}.items()
    ):
        lab.import_logs(f"s3://logs/plain/{rest}", game=f"g{game}", **COLUMNS)
        assert players(lab, f"g{game}") == wanted


def test_what_is_exported_can_be_imported(put, lab):
    put("s3://logs/round/trip.csv", log_of("ann"))
    lab.import_logs("s3://logs/round/trip.csv", game="g", **COLUMNS)
    said = lab.export("attempts", output="s3://logs/out/")
    assert str(said) == "s3://logs/out/attempts.parquet: 2 rows"
    lab.import_logs("s3://logs/out/", game="h", player="session_id", level="level", won="wins")
    assert len(lab.sql("FROM attempts WHERE game = 'h'")) == 2


def test_an_error_names_the_address_and_its_cause(put, lab):
    put("s3://logs/bad/x.csv", "who,level,won\nann,L1,perhaps\nbo,L1,1\n")
    for address, cause in {
        "s3://logs/bad/x.csv": r"s3://logs/bad/x\.csv, line 2",
        "s3://logs/nothing/": "No file matches s3://logs/nothing/",
        "s3://no-such-bucket": "Cannot use s3://no-such-bucket",
    }.items():
        with pytest.raises(PlaytellError, match=cause):
            lab.import_logs(address, game="g", **COLUMNS)
    wrong = run(
        "import",
        "s3://logs/bad/",
        "--game",
        "g",
        "--workspace",
        lab.path,
        AWS_SECRET_ACCESS_KEY="wrong",
    )
    assert_refused(wrong, "Cannot use s3://logs/bad/", "your keys")


def test_only_what_is_new_under_a_prefix_is_taken(put, lab):
    put("s3://logs/hourly/1.csv", log_of("ann"))
    put("s3://logs/hourly/2.csv", "not,a\nlog,at all\n")
    assert import_arrivals(lab.path, "s3://logs/hourly/", "g", COLUMNS).imported == 1
    put("s3://logs/hourly/3.csv", log_of("bo"))
    summary = import_arrivals(lab.path, "s3://logs/hourly/", "g", COLUMNS)
    assert (summary.imported, players(lab)) == (1, ["ann", "bo"])
    assert [one.split()[0] for one in summary.refusals] == ["s3://logs/hourly/2.csv"]
