"""Every column of a log has its slope in the choice model, or a note that says why not."""

import numpy as np
import pyarrow as pa
import pytest

import playtell
from readers.choices import design
from readers.extremes import UsualRange
from tests.trials import logs


@pytest.mark.parametrize(
    ("values", "counts", "usual"),
    [
        ([1, 2, 3, 4, 999], [100, 100, 100, 100, 8], (1, 4)),
        ([-999, 1, 2, 3, 4, 5, 6], [200, 100, 100, 100, 100, 100, 100], (1, 6)),
        ([0, 1], [10_000, 3], (0, 1)),
        ([0, 1, 999], [9700, 200, 100], (0, 1)),
        ([1, 10, 100], [50, 50, 50], (1, 100)),
        (range(51), [100_000] + [1] * 50, (0, 50)),
        ([7], [20], (7, 7)),
    ],
)
def test_only_values_far_from_all_the_rest_are_extreme(values, counts, usual):
    assert UsualRange.of(np.repeat(values, counts).astype(float))[:2] == usual


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fitted(writer, planted):
    lab = playtell.open(writer.workspace.path)
    lab.import_logs(planted.rows, game="g", **planted.mapping)
    return " ".join(lab.read(reader="tendencies", game="g").findings)


def with_columns(planted, role, **columns):
    rows = pa.table(planted.rows.to_pydict() | columns)
    mapped = [*planted.mapping.get(role, []), *columns]
    return planted._replace(rows=rows, mapping=planted.mapping | {role: mapped})


def test_each_column_without_all_its_slopes_is_named_with_the_reason(writer, rng, monkeypatch):
    monkeypatch.setattr(design, "_MOST_WEIGHTS", 20)
    planted = logs.shoppers(rng, players=10, sessions=2, options=8)
    size = len(planted.rows)
    planted = with_columns(
        planted,
        "attr",
        constant=np.ones(size),
        hour=rng.random(size // 8).repeat(8),
        brand=np.char.add("b", rng.integers(0, 40, size).astype(str)),
        serial=np.char.add("s", np.arange(size).astype(str)),
    )
    planted = with_columns(
        planted,
        "state",
        platform=np.where(np.arange(size) < size / 2, "pc", "phone"),
        health=rng.random(size // 8).repeat(8),
    )
    said = fitted(writer, planted)
    for words in (
        "“constant” has fewer than two values",
        "“hour” does not differ between the options",
        "“brand” has 40 values",
        "“brand” has 20 values that share one weight",
        "“serial” has no value that occurs 5 times",
        "“platform” seldom or never changes",
        "“health” applies to 8 options",
    ):
        assert words in said
    assert "“price”" not in str(writer.workspace.rows("FROM choice_notes"))
    slopes = {row["response"] for row in writer.workspace.rows("FROM responses")}
    assert {name.split(" = ")[0] for name in slopes} == {
        "price",
        "brand",
        "health",
        "previous choice",
    }


@pytest.mark.drill
def test_the_room_is_shared_among_columns_and_what_it_lacks_is_named(writer, rng):
    planted = logs.shoppers(rng, players=10, sessions=2, options=4)
    state = {f"s{n}": rng.random(len(planted.rows) // 4).repeat(4) for n in range(7)}
    said = fitted(writer, with_columns(planted, "state", **state))
    slopes = "SELECT response, count(DISTINCT option) AS n FROM responses WHERE source = 'state' GROUP BY 1"
    counts = {row["response"]: row["n"] for row in writer.workspace.rows(slopes)}
    assert sorted(counts.values()) == [3, 3, 4, 4, 4, 4, 4]
    for name, count in counts.items():
        assert (f"“{name}” lacks 1 of its 4 slopes" in said) == (count == 3)


@pytest.mark.drill
def test_a_columns_units_and_origin_change_nothing(writer, rng):
    prices = rng.lognormal(1, 1.5, (20, 3, 10, 2)).round(2)
    utility = rng.normal(-0.4, 0.2, (20, 1, 1, 1)) * prices
    lab, slopes = playtell.open(writer.workspace.path), []
    for game, scale, origin in (("pounds", 1, 0), ("pence", 100, -1e6)):
        planted = logs.two_offers(np.random.default_rng(0), scale * prices + origin, utility)
        lab.import_logs(planted.rows, game=game, **planted.mapping)
        lab.read(reader="tendencies", game=game)
        sql = "SELECT estimate FROM responses WHERE game = ? AND response = 'price' ORDER BY player_id"
        slopes.append(scale * writer.workspace.arrow(sql, [game])["estimate"].to_numpy())
    assert slopes[0] == pytest.approx(slopes[1], abs=0.005)


@pytest.mark.drill
def test_players_who_always_take_the_cheapest_keep_their_slope(writer, rng):
    prices = rng.integers(1, 9, (10, 2, 20, 2))
    said = fitted(writer, logs.two_offers(rng, prices, -1e3 * prices))
    (row,) = writer.workspace.rows("SELECT max(hi) AS hi FROM responses WHERE response = 'price'")
    assert row["hi"] < -1
    assert "Players differ" not in said
