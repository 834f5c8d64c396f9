"""A scheduled import's look at a folder."""

import os
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from warehouse.logs.arrivals import import_arrivals

COLUMNS = {"player": "who", "level": "level", "won": "won"}
HEADER = "who,level,won\n"


@pytest.fixture
def look(writer, tmp_path):
    """Writes some files as if a minute ago, and imports what is new. Gives the summary and the stored levels."""
    (folder := tmp_path / "logs").mkdir()

    def after(**files):
        for name, content in files.items():
            file = folder / name.replace("_", ".")
            file.write_bytes(content.encode() if isinstance(content, str) else content)
            os.utime(file, (time.time() - 60,) * 2)
        summary = import_arrivals(writer.workspace.path, str(folder), "g", COLUMNS)
        return summary, [
            row["level"] for row in writer.workspace.rows("FROM attempts ORDER BY level")
        ]

    return after


def test_a_half_written_file_waits_and_a_grown_one_adds_only_its_new_rows(look):
    summary, levels = look(
        a_csv=f"{HEADER}ann,L1,1\n", b_csv=f"{HEADER}bo,L2,1\nbo,L", c_csv_part=HEADER
    )
    assert (summary.imported, summary.waiting, levels) == (1, 1, ["L1"])
    summary, levels = look(b_csv=f"{HEADER}bo,L2,1\nbo,L3,0\n")
    assert (summary.imported, levels) == (1, ["L1", "L2", "L3"])
    assert look(a_csv=f"{HEADER}ann,L1,1\nann,L4,1\n")[1] == ["L1", "L2", "L3", "L4"]
    assert look()[0].imported == 0


def test_a_bad_file_blocks_no_other_and_is_taken_once_it_is_mended(look):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table({"who": ["bo"], "level": ["L2"], "won": [1]}), sink)
    whole = sink.getvalue().to_pybytes()
    summary, levels = look(
        a_csv=f"{HEADER}ann,L1,1\n", b_parquet=whole[:-20], c_csv=f"{HEADER}cy,L3,1\n"
    )
    assert levels == ["L1", "L3"]
    assert ["b.parquet" in one for one in summary.refusals] == [True]
    assert look(b_parquet=whole)[1] == ["L1", "L2", "L3"]
