"""A workspace of an earlier release is brought up to date by the first writer that opens it."""

import json
import shutil
from pathlib import Path

import pytest

from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.storage.landing import Writer
from warehouse.upkeep.compaction import compact
from warehouse.upkeep.forgetting import forget
from warehouse.upkeep.integrity import problems_in

ADDED = """SELECT (SELECT count(*) FROM personal_evidence) AS evidence,
                  (SELECT count(*) FROM persistent_errors) AS shares"""


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/format-1.zip", tmp_path / "old")
    return Workspace(tmp_path / "old")


def test_missing_rows_are_added_once_even_if_the_migration_is_killed(old):
    marker = old.path / "workspace.json"
    unmigrated = marker.read_bytes()
    Writer(old.path)
    marker.write_bytes(unmigrated)
    Writer(old.path)
    compact(old.path)
    assert WorkspaceFolder(old.path).is_migrated()
    assert json.loads(marker.read_text())["format"] == 1
    assert old.rows(ADDED) == [{"evidence": 8, "shares": 16}]
    assert list(problems_in(old)) == []

    assert old.rows("SELECT DISTINCT share FROM persistent_errors") == [{"share": 1}]
    for row in old.rows("FROM tendency_fits JOIN personal_evidence USING (player_id, option)"):
        odd, even = row["odd_taken"], row["even_taken"]
        if row["basis"] == "adjusted":
            odd, even = odd - row["odd_expected"], even - row["even_expected"]
        odd, even = odd / row["odd_offered"], even / row["even_offered"]
        assert row["value"] == pytest.approx((odd + even) / 2)
        assert row["error"] == pytest.approx((odd - even) ** 2 / 4)
    assert len(old.rows("FROM reliability")) == 4


def test_rejected_rows_gain_their_owner_and_prefects_history_is_cleared(old):
    (imported,) = old.rows("SELECT columns FROM imports")

    def line(player, cell):
        cells = [player if name == "p" else cell for name in imported["columns"]]
        return ",".join(["log.csv", "2", "bad", *cells])

    header = ",".join(["file", "line", "cause", *imported["columns"]])
    rejects = old.path / "rejects" / "bad.csv"
    rejects.parent.mkdir()
    rejects.write_text("\n".join([header, line("007", "x"), line("p2", "007")]))
    server_log = old.path / ".prefect" / "server.log"
    server_log.parent.mkdir()
    server_log.write_text("p2 stands out")

    Writer(old.path)
    assert server_log.read_text() == ""
    forget(old.path, "007", "shop")
    assert rejects.read_text().splitlines()[1:] == [line("p2", "007") + ",shop,p2"]


def test_a_damaged_file_puts_the_migration_off_until_it_is_restored(old):
    folder = WorkspaceFolder(old.path)
    damaged = next(folder.generation().glob("[0-9]*/posteriors.parquet"))
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:20])
    Writer(old.path)
    assert not folder.is_migrated()
    damaged.write_bytes(whole)
    Writer(old.path)
    assert old.rows(ADDED) == [{"evidence": 8, "shares": 16}]
