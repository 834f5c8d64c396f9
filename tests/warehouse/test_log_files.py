"""Files as programs export them: each gives the right cells, or is refused with its true cause."""

import gzip
import io
import pickle
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io

from infra.errors import PlaytellError
from infra.files import read_text
from warehouse.logs.files import loading
from warehouse.logs.importing import import_logs

EXPORTS = Path(__file__).parents[1] / "fixtures/logs/exports"
PLAIN = {"player": "p", "options": "a,b", "chosen": "c"}
PSYCHOPY = {
    "player": "participant",
    "time": "date",
    "options": "left,right",
    "chosen": "pick.keys",
    "result": "won",
    "missing": ["", "None"],
}


@pytest.fixture
def preview(tmp_path):
    """A dry run of an export's name, a path, a table, or the content of a file."""

    def run(given, fields=PLAIN, name="log", **more):
        if isinstance(given, bytes):
            (tmp_path / name).write_bytes(given)
            given = tmp_path / name
        origin = str(EXPORTS / given) if isinstance(given, str | Path) else given
        return import_logs(tmp_path / "workspace", [origin], "g", fields | more, dry_run=True)

    return run


def column(outcome, name):
    return [row[name] for row in outcome.preview]


def edited(workbook, old, new):
    """The content of an export, with a change to its first sheet."""
    content = io.BytesIO()
    with zipfile.ZipFile(EXPORTS / workbook) as source, zipfile.ZipFile(content, "w") as copy:
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(old, new))
    return content.getvalue()


def test_a_participant_who_quit_before_any_trial_is_left_out_with_a_note(preview):
    outcome = preview("psychopy/*.csv", PSYCHOPY)
    assert column(outcome, "player") == ["011"] * 3 + ["11"] * 2
    assert outcome.counts["decisions"] == 5
    assert str(outcome.preview[0]["time"]) == "2026-03-04 10:15:22.481000"
    (note,) = outcome.warnings
    assert "c.csv has no column 'pick.keys'" in note


@pytest.mark.parametrize("content", ["p,pick,won\nbo,a,1\n", "p,c\nbo,a\n"])
def test_a_file_that_may_hold_choices_is_never_left_out(preview, tmp_path, content):
    (tmp_path / "1.csv").write_text("p,c,won\nann,a,1\n")
    (tmp_path / "2.csv").write_text(content)
    with pytest.raises(PlaytellError, match=r"2\.csv has no column"):
        preview(tmp_path / "*.csv", result="won")


@pytest.mark.parametrize("small_bytes", [0, 10**9])
def test_a_surveys_further_headers_are_not_people(preview, monkeypatch, small_bytes):
    monkeypatch.setattr(loading, "_SMALL_BYTES", small_bytes)
    fields = {"player": "ResponseId", "options": "Sooner,Later"}
    query = "UNPIVOT log ON Q1, Q2, Q3 INTO NAME question VALUE answer"
    counts = preview("three_headers.csv", fields, query=query, chosen="answer").counts
    assert (counts["decisions"], counts["players"]) == (7, 3)
    with pytest.raises(PlaytellError, match="line 7: no choice"):
        preview("three_headers.csv", fields, chosen="Q2")


@pytest.mark.parametrize("slip", ["about 12.5", '"12,5"'])
def test_a_slip_in_a_column_of_numbers_is_a_bad_row(preview, slip):
    content = (EXPORTS / "one_bad_number.csv").read_text().replace("about 12.5", slip)
    with pytest.raises(PlaytellError, match=r"line 9: reward '.*12.5' is not a number"):
        preview(content.encode(), player="player", chosen="choice", result="reward")


@pytest.mark.parametrize(
    "cells", [[*range(2, 11), *"JQKA"], [f"{number:02}" for number in range(1, 100)]]
)
def test_categories_and_codes_among_numbers_stay_text(preview, cells):
    content = "p,c,v\n" + "".join(f"ann,a,{cell}\n" for cell in cells)
    assert preview(content.encode(), state="v").types == {"v": "VARCHAR"}


@pytest.mark.parametrize("cell", ["(3.75)", "($3.75)", "3.75-", "－３．７５"])
def test_a_negative_number_is_read_however_it_is_written(preview, cell):
    content = f"p,c,v\nann,a,12.5\nann,b,{cell}\n".encode()
    assert column(preview(content, state="v"), "v") == [12.5, -3.75]


def test_a_condition_can_leave_out_a_word_among_numbers(preview):
    fields = {"player": "player", "chosen": "choice", "result": "reward"}
    outcome = preview("one_bad_number.csv", **fields, where="reward <> 'about 12.5'")
    assert (outcome.counts["decisions"], outcome.types) == (19, {"reward": "DOUBLE"})


FLOAT_IDS = pd.DataFrame({"p": 76561198000000001.0, "c": ["a", "b", "b"], "t": [1, 2, 3]})
ROUNDED = {
    "workbook": "long_ids.xlsx",
    "frame": FLOAT_IDS,
    "parquet": FLOAT_IDS.to_parquet(),
    "float32": FLOAT_IDS.assign(p=np.float32(123456789)),
    "json": FLOAT_IDS.to_json(orient="records").encode(),
    "saved by excel": b"p,c,t\n7.65612E+16,a,1\n7.65612E+16,b,2\n7.65612E+16,b,3\n",
}


@pytest.mark.parametrize("form", ROUNDED)
def test_a_number_that_has_lost_digits_is_refused_only_as_an_identifier(preview, form):
    for fields in ({}, {"player": "t", "session": "p"}, {"query": "FROM log"}):
        with pytest.raises(PlaytellError, match="has lost digits"):
            preview(ROUNDED[form], **fields)
    assert column(preview(ROUNDED[form], player="t", state="p"), "player") == ["1", "2", "3"]


def test_long_identifiers_that_are_exact_are_kept(preview):
    ids = [76561198000000001, 76561198000000002, 76561198000000003]
    assert column(preview(FLOAT_IDS.assign(p=ids)), "player") == list(map(str, ids))


def test_a_merged_cell_gives_its_value_to_every_row_that_it_covers(preview):
    assert column(preview("merged_cells.xlsx", state="v"), "v") == [5, 5, 5, 7, 7]


def test_a_hidden_sheet_is_left_out_with_a_note(preview):
    outcome = preview(gzip.compress((EXPORTS / "hidden_sheet.xlsx").read_bytes()))
    assert column(outcome, "player") == ["ann", "ann"]
    assert "the sheet 'old' is hidden" in outcome.warnings[0]


@pytest.mark.parametrize("saved", [b"<v />", b"", b"<v>0</v>"])
def test_formulas_with_no_saved_values_are_refused_where_they_are_used(preview, saved):
    content = edited("formulas.xlsx", b"<v />", saved)
    for fields in ({"state": "v"}, {"query": "SELECT p, c, V AS w FROM log", "state": "w"}):
        with pytest.raises(PlaytellError, match="'v' holds formulas with no saved values"):
            preview(content, **fields)
    assert preview(content).counts["decisions"] == 2


def test_a_formula_gives_its_saved_value(preview):
    content = edited("formulas.xlsx", b"<v />", b"<v>4</v>")
    assert column(preview(content, state="v"), "v") == [4, 4]


@pytest.mark.parametrize("query", [None, "FROM log"])
@pytest.mark.parametrize("read", [Path, pd.read_parquet])
def test_durations_are_seconds(preview, read, query):
    outcome = preview(read(EXPORTS / "durations.parquet"), time="t", state="v", query=query)
    assert column(outcome, "time") == [1, 2, 3]
    assert column(outcome, "v") == [0.5, 0.75, 1.2]


def test_pandas_types_that_duckdb_lacks_are_text(preview):
    months = pd.period_range("2026-01", periods=2, freq="M")
    frame = pd.DataFrame({"p": "ann", "c": "a", "month": months, "bin": pd.cut([1, 2], 2)})
    assert preview(frame).counts["decisions"] == 2
    assert column(preview(frame, session="month"), "session") == ["2026-01", "2026-02"]
    assert frame["month"].dtype == months.dtype


def test_a_choice_that_is_the_same_number_as_a_listed_option_is_that_option(preview):
    frame = pd.DataFrame({"p": "ann", "menu": [[1.0, 2.0], [2.0, 3.5]], "c": [1, 2]})
    for given in (frame, frame.to_csv(index=False).encode()):
        outcome = preview(given, {"player": "p", "offered": "menu", "chosen": "c"})
        assert column(outcome, "chosen") == ["1.0", "2.0"]


def matlab(**options):
    content = io.BytesIO()
    scipy.io.savemat(content, {"choices": np.arange(20.0)}, **options)
    return content.getvalue()


BINARY = {
    "plain.mat": (matlab(), "a MATLAB"),
    "packed.MAT": (matlab(do_compression=True), "a MATLAB"),
    "log.pkl.gz": (gzip.compress(pickle.dumps([{"p": "ann"}])), "a pickle"),
    "log.csv": (np.random.default_rng(0).bytes(5000), "a binary"),
}


@pytest.mark.parametrize("name", BINARY)
def test_a_binary_file_is_named_with_what_to_convert_it_to(preview, name):
    content, kind = BINARY[name]
    with pytest.raises(PlaytellError, match=f"{name} is {kind} file, not text. Save .* CSV"):
        preview(content, name=name)


def test_other_files_of_the_user_are_decoded_alike(tmp_path, capsys):
    (path := tmp_path / "prompt.mat").write_bytes("Zoë €".encode("cp1252"))
    assert read_text(path, "prompt file", 1000) == "Zoë €"
    assert "as cp1252" in capsys.readouterr().err
    path.write_bytes(matlab())
    with pytest.raises(PlaytellError, match="a MATLAB file"):
        read_text(path, "prompt file", 1000)


def test_the_rows_that_go_into_a_query_and_come_out_are_counted(preview):
    content = b'{"p": "ann", "picks": ["a", "b", "a"]}\n{"p": "bo", "picks": []}'
    outcome = preview(content, query="SELECT p, unnest(picks) AS c FROM log")
    (note,) = outcome.warnings
    went_in, came_out, gave_none = map(int, re.findall(r"\d+", note))
    assert (went_in, came_out, gave_none) == (2, 3, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"p": "ann", "c": "a"}\n\n3\n', "line 3: not a JSON object"),
        (b'{"p": "ann", "c": "a"}\n{"p": "an', "line 2: not a JSON object"),
        (b'[{"p": "ann", "c": "a"},\n3]', "object 2: not a JSON object"),
        (b'[{"p": "ann", "c": "a"},\n{"p" "bo"}]', "line 2: not valid JSON"),
    ],
)
def test_bad_json_is_refused_with_its_place(preview, content, message):
    with pytest.raises(PlaytellError, match=message):
        preview(content)
