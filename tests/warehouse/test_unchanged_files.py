"""Importing a folder again reads only the files that have changed, and commits what reading all would."""

import pytest

import playtell
from infra.errors import PlaytellError
from warehouse.logs.files import loading

MAPPING = {"game": "g", "player": "p", "time": "at", "options": "a,b", "chosen": "pick"}


class Days:
    """A folder of daily files. `read` has the names of those that the last import opened."""

    def __init__(self, lab, folder):
        self.lab, self.folder, self.read = lab, folder, []

    def write(self, day, picks, date=None):
        date = date or f"2026-03-{day:02}"
        rows = [f"u,{date} 10:00:{n + 1:02},{pick}" for n, pick in enumerate(picks)]
        (self.folder / f"day{day}.csv").write_text("\n".join(["p,at,pick", *rows]))

    def load(self, **options):
        self.read.clear()
        (counts,) = self.lab.import_logs(self.folder / "day*.csv", **MAPPING | options)
        return counts

    def picks(self):
        return "".join(row["chosen"] for row in self.lab.sql("FROM decisions ORDER BY seq"))


@pytest.fixture
def days(writer, tmp_path, monkeypatch):
    days, stage_file = (
        Days(playtell.open(writer.workspace.path), tmp_path),
        loading._FileLoader.file,
    )

    def watched(stager, path):
        days.read.append(path.stem)
        stage_file(stager, path)

    monkeypatch.setattr(loading._FileLoader, "file", watched)
    days.write(1, "ab")
    days.write(3, "bb")
    return days


def test_only_new_and_changed_files_are_read(days):
    days.load()
    days.write(2, "a")
    counts = days.load()
    assert (days.read, counts["decisions"], counts["known"]) == (["day2"], 1, 4)
    days.write(1, "abb")
    days.load()
    assert (days.read, days.picks()) == (["day1"], "abbabb")
    days.lab.compact()
    counts = days.load()
    assert (days.read, counts["decisions"], counts["known"]) == (["day3"], 0, 6)


def test_another_game_or_mapping_reads_every_file(days):
    days.load()
    assert days.load(game="other")["decisions"] == 4
    with pytest.raises(PlaytellError, match="other options on offer"):
        days.load(options="a,b,c")
    assert days.load(repeats="different")["decisions"] == 4


def test_files_whose_rows_were_replaced_commit_again(days):
    days.load()
    days.lab.import_logs(days.folder / "day3.csv", replace=True, **MAPPING)
    days.load()
    assert (days.read, days.picks()) == (["day1"], "abbb")
    assert days.load(replace=True)["decisions"] == 4


def test_a_file_with_a_bad_row_is_reported_each_time(days):
    days.write(2, "ac")
    assert [days.load(skip_bad=True)["rejected"] for _ in range(2)] == [1, 1]
    with pytest.raises(PlaytellError, match=r"day2\.csv, line 3"):
        days.load()


def test_older_files_still_show_whether_the_day_comes_first(days):
    days.write(1, "a", "27/02/2026")
    days.write(3, "a", "28/02/2026")
    days.load()
    days.write(4, "b", "01/03/2026")
    days.load()
    assert days.picks() == "aab"
