"""Which samples of different logs are the same problem, and whose scores stand for them."""

import random

import pytest

from warehouse.logs.evaluations.levels import LevelNames
from warehouse.logs.evaluations.samples import UNSCORED, SampleRow
from warehouse.logs.evaluations.scoring import give_main_scores


def log_of(log_id, regime, questions, wording="", ids=None):
    """Each row's `input` is the question that it really is."""
    return [
        SampleRow(
            *("model", log_id, f"{log_id}-{one}", "quiz", str(one), 1, regime, UNSCORED),
            input=question,
            input_digest=wording + question,
            target_digest=f"answer {sum(question.encode()) % 4}",
        )
        for one, question in zip(ids or range(1, len(questions) + 1), questions, strict=True)
    ]


QUESTIONS = [f"Q{number}" for number in range(40)]
FIRST, SECOND = (random.Random(seed).sample(QUESTIONS, 20) for seed in (0, 1))
ALGEBRA, BOTANY = FIRST[:10], FIRST[10:]


@pytest.mark.parametrize(
    ("logs", "levels"),
    [
        ([("e", FIRST), ("d", SECOND)], len({*FIRST, *SECOND})),
        ([("e", FIRST), ("d", FIRST, "reworded")], 20),
        ([("e", FIRST), ("d", FIRST[::-1], "reworded")], 40),
        (
            [("e", ALGEBRA), ("e", BOTANY), ("d", BOTANY, "reworded"), ("d", ALGEBRA, "reworded")],
            20,
        ),
        ([("e", FIRST), ("d", FIRST[::-1], "reworded", FIRST[::-1]), ("x", FIRST, "", FIRST)], 40),
    ],
)
def test_no_level_holds_two_problems_and_those_that_can_be_matched_are(logs, levels):
    names, rows = LevelNames([]), []
    for number, log in enumerate(logs):
        names.give(own := log_of(f"log{number}", *log), is_shuffled=False)
        rows += own
    assert (
        len({(row.level, row.input) for row in rows}) == len({row.level for row in rows}) == levels
    )


def test_named_samples_with_one_prompt_are_different_problems():
    names, logs = (
        LevelNames([]),
        [log_of(name, None, ["Find the flag."], ids=[name]) for name in "abc"],
    )
    for rows in logs:
        names.give(rows, is_shuffled=False)
    assert [rows[0].level for rows in logs] == ["quiz/a", "quiz/b", "quiz/c"]


def test_every_model_has_the_same_main_scorer_even_if_it_failed_for_one():
    rows = log_of("log", None, ["Q1", "Q2"])
    rows[0].scores, rows[1].scores = {"tokens": 50, "strict": 0, "match": 1}, {"match": 1}
    give_main_scores(rows, {"quiz": ["tokens", "strict", "match"]}, {}, None)
    assert [(row.scorer, row.score) for row in rows] == [("strict", 0), ("strict", None)]
