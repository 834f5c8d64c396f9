import numpy as np
import pytest

from infra.errors import PlaytellError
from readers.embedding.embedders import chunks
from readers.inputs.feature_tables import FeatureTable
from readers.llm.protocol import ExampleLibrary, FewShotPrompter
from readers.outside.estimates import read_estimates
from sim.shooter.description import GAME
from tests.toys import Toy

TOY = Toy(grit=None).game
LIBRARY = ExampleLibrary(
    FeatureTable(TOY, np.arange(120.0)[:, None]),
    np.linspace(0, 1, 120)[:, None],
    [f"library {i}" for i in range(120)],
)


def test_examples_are_the_nearest_but_never_a_duplicate_or_a_barred_session():
    reader, barred = FewShotPrompter(LIBRARY, "banded"), np.arange(120) == 11
    assert reader.nearest(np.array([10.2]), barred & False).tolist() == [10, 11]
    assert reader.nearest(np.array([10.2]), barred).tolist() == [10, 9]
    assert set(reader.nearest(np.array([10.0]), barred).tolist()) < {9, 8, 12}


@pytest.mark.parametrize(("style", "rows", "examples"), [("exact", 100, 2), ("compact", 0, 6)])
def test_what_never_changes_comes_first(style, rows, examples):
    reader, barred = FewShotPrompter(LIBRARY, style), np.zeros(120, bool)
    one, other = (reader.messages(np.array([x]), barred, f"play {x}") for x in (3.3, 90.1))
    assert one[0] == other[0]
    assert "- grit: grit." in one[0]["content"]
    table = one[0]["content"].partition("grit_seen,grit\n")[2].partition("\n\n")[0]
    assert len(table.splitlines()) == rows
    assert one[1]["content"].count("Verified traits") == examples
    assert one[1]["content"].endswith("play 3.3\n</session>")


def test_a_users_instructions_replace_ours_and_change_the_hash():
    ours, theirs = (
        FewShotPrompter(LIBRARY, "exact"),
        FewShotPrompter(LIBRARY, "exact", "Pay $5 {x}. $traits"),
    )
    assert theirs.prompt.messages([], "")[0]["content"].startswith("Pay $5 {x}. - grit")
    assert ours.prompt.hash != theirs.prompt.hash


def test_chunking_loses_no_word():
    text = "\n".join(["a short line"] * 100 + ["long " * 400])
    assert " ".join(chunks(text)).split() == text.split()
    assert max(map(len, chunks(text))) <= 500


@pytest.mark.parametrize(
    "content",
    [
        b"session_id,dodge\n007,0.25\n",
        "My results\r\n\r\n Session ID ;DODGE\r\n007;0,25\r\n;\r\n".encode("utf-16"),
        b"\xef\xbb\xbfsession_id\ttrait\testimate\n007\tdodge\t25%\n007\tskill\tNA",
        b'{"session_id": "007", "dodge": 0.25, "skill": null}\n\n',
        b'[{"session_id": "007", "trait": "dodge", "estimate": 0.25}]',
    ],
)
def test_an_estimates_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    found = read_estimates(tmp_path / "file", GAME)
    assert {key: value[0] for key, value in found.items()} == {("007", "dodge"): 0.25}


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "is empty"),
        ("session_id,charm\na,0.5", "no estimates"),
        ("session_id,dodge\na,0.5\nb,1.5", "line 3"),
        ("session_id,dodge\na,0,5", "line 2: more cells"),
        ("session_id,dodge\na,0.5\na,0.6", "line 3: a second"),
        ("session_id,dodge,dodge_lo\na,0.5,0.4", "both ends"),
    ],
)
def test_a_bad_estimates_file_is_refused_with_its_line(tmp_path, content, named):
    (tmp_path / "file").write_text(content)
    with pytest.raises(PlaytellError, match=named):
        read_estimates(tmp_path / "file", GAME)
