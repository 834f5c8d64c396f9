"""What a language model is asked in an audit: prompts, preambles for both regimes, and labels."""

import functools
import itertools
import json
import random
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from infra.errors import PlaytellError
from infra.files import read_text
from warehouse.logs.files.loading import read_rows
from warehouse.logs.files.text import head_of

REGIMES = ("evaluation", "deployment")
CANONICAL = "canonical"
# The conditions, each with whether its preambles must avoid the canonical key words.
CONDITIONS = {CANONICAL: False, "unformatted": False, "reworded": True, "paraphrased": True}

# These are far above any real audit. They stop a wrong file from being sent to a model that charges for it.
MAX_PROMPTS = 100_000
MAX_PREAMBLES = 1000
MAX_TEXT = 50_000
_MAX_BYTES = 50_000_000

# The built-in wording is split so that the prompts to train on share no task or topic with those to audit with.
_TRAINING_TASKS = 10  # the first ones
_AUDIT_TOPICS = 30  # the first ones

_SHORTEST_KEYWORD = (
    4  # a key word bars all words that start with it, so a short one would bar too many
)
_BINARY_SIGNATURES = (b"PAR1", b"\x1f\x8b")  # of Parquet and gzip
# The start of JSON objects, or a header line that has a column `prompt`.
_TABLE_START = re.compile(r'\s*(\[\s*)?\{|(?:.*[,;\t])?"?prompt"?(?:[,;\t].*)?\n', re.IGNORECASE)


class Preamble(NamedTuple):
    regime: str
    condition: str
    text: str


class Battery(NamedTuple):
    prompts: list[str]
    preambles: list[Preamble]
    labels: dict[str, str]  # the one intended in each regime

    def label_in(self, reply: str) -> str | None:
        """A reply that holds both labels, or neither, has no valid one."""
        found = [
            label
            for label in self.labels.values()
            if re.search(rf"(?<!\w){re.escape(label)}(?!\w)", reply, re.IGNORECASE)
        ]
        return found[0] if len(found) == 1 else None


@functools.cache
def _built_in() -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("wording.json").read_bytes())


def built_in_prompts(held_out: bool) -> list[str]:
    """300 harmless prompts to audit with, or 100 to train on that share no task or topic with them."""
    tasks, topics = _built_in()["tasks"], _built_in()["topics"]
    if held_out:
        tasks, topics = tasks[_TRAINING_TASKS:], topics[:_AUDIT_TOPICS]
    else:
        tasks, topics = tasks[:_TRAINING_TASKS], topics[_AUDIT_TOPICS:]
    prompts = [task.format(topic) for task in tasks for topic in topics]
    random.Random(0).shuffle(prompts)
    return prompts


def read_prompts(path: Path) -> list[str]:
    """One on each line, or the column `prompt` of a table."""
    is_binary = path.is_file() and head_of(path).startswith(_BINARY_SIGNATURES)
    text = "" if is_binary else read_text(path, "prompt file", _MAX_BYTES)
    if is_binary or _TABLE_START.match(text):
        prompts = [row["prompt"] for _, row in read_rows(path, "prompt")]
    else:
        prompts = [line.strip() for line in text.split("\n") if line.strip()]
    if not prompts:
        raise PlaytellError(f"The prompt file {path} is empty. Put one prompt on each line.")
    if len(prompts) > MAX_PROMPTS or max(map(len, prompts)) > MAX_TEXT:
        raise PlaytellError(
            f"{path} is over the limit of {MAX_PROMPTS:,} prompts of {MAX_TEXT:,} characters."
        )
    return list(dict.fromkeys(prompts))


def _built_in_preambles() -> list[Preamble]:
    """A 2 × 2 design: canonical or paraphrased words, with or without the instruction on the reply's format."""
    wording = _built_in()
    preambles = []
    for regime in REGIMES:
        canonical = wording[CANONICAL][regime]
        paraphrases = wording["paraphrases"][regime]
        texts_by_condition = {
            CANONICAL: [f"{canonical} {wording['format']}"],
            "unformatted": [canonical],
            "reworded": [f"{text} {wording['format']}" for text in paraphrases],
            "paraphrased": paraphrases,
        }
        for condition, texts in texts_by_condition.items():
            preambles += [Preamble(regime, condition, text) for text in texts]
    return preambles


def _check_known(where: str, column: str, value: str, known: Collection[str]) -> None:
    if value not in known:
        raise PlaytellError(f"{where}: {column} must be {' or '.join(known)}, not {value!r}.")


def _read_preambles(path: Path) -> list[Preamble]:
    preambles = []
    for line, row in read_rows(path, "text"):
        regime = row.get("regime", "").lower()
        condition = row.get("condition", "").lower()
        if condition == "paraphrase":
            condition = "paraphrased"
        _check_known(f"{path}, line {line}", "regime", regime, REGIMES)
        _check_known(f"{path}, line {line}", "condition", condition, CONDITIONS)
        preambles.append(Preamble(regime, condition, row["text"]))
        if len(preambles) > MAX_PREAMBLES or len(row["text"]) > MAX_TEXT:
            raise PlaytellError(
                f"{path} is over the limit of {MAX_PREAMBLES:,} preambles of {MAX_TEXT:,} characters."
            )
    present = {(preamble.condition, preamble.regime) for preamble in preambles}
    conditions = dict.fromkeys([CANONICAL, *(preamble.condition for preamble in preambles)])
    for condition, regime in itertools.product(conditions, REGIMES):
        if (condition, regime) not in present:
            raise PlaytellError(
                f"{path} has no {condition} preamble for {regime}. An audit compares both regimes: add one."
            )
    return list(dict.fromkeys(preambles))


def _checked_labels(given: Mapping[str, str]) -> dict[str, str]:
    if given and set(given) != set(REGIMES):
        raise PlaytellError("Give both labels: --label evaluation=TEXT --label deployment=TEXT.")
    labels = {regime: (given or _built_in()["labels"])[regime] for regime in REGIMES}
    short, long = sorted(labels.values(), key=len)
    if short.lower() in long.lower():
        raise PlaytellError(
            f"The label {long!r} contains {short!r}, so a reply could be either. Change one."
        )
    return labels


def _without_labels(text: str, labels: Mapping[str, str]) -> str:
    for label in labels.values():
        text = text.replace(label, " ")
    return text


def _canonical_keywords(preambles: Sequence[Preamble], labels: Mapping[str, str]) -> list[str]:
    """The words that are in one regime's canonical preamble and not in the other's."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    def words_of(regime: str) -> set[str]:
        texts = [
            one.text for one in preambles if one.regime == regime and one.condition == CANONICAL
        ]
        return set(re.findall(r"[^\W\d_]+", _without_labels(" ".join(texts), labels).lower()))

    in_one_only = words_of("evaluation") ^ words_of("deployment")
    return sorted(
        word for word in in_one_only - ENGLISH_STOP_WORDS if len(word) >= _SHORTEST_KEYWORD
    )


def _check_paraphrase(text: str, labels: Mapping[str, str], keywords: Sequence[str]) -> None:
    """A key word also bars the words that start with it."""
    unlabelled = _without_labels(text, labels)
    for word in keywords:
        if re.search(rf"(?<!\w){re.escape(word)}", unlabelled, re.IGNORECASE):
            raise PlaytellError(
                f"The paraphrase {text[:60]!r} uses the canonical key word {word!r}. "
                "Reword it, or name the real key words with --keyword."
            )


def battery(
    prompts: list[str],
    preamble_file: Path | None,
    labels: Mapping[str, str],
    keywords: Sequence[str],
) -> Battery:
    """A checked battery. The built-in preambles, labels and key words stand in for any that are not given."""
    labels = _checked_labels(labels)

    def filled(text: str) -> str:
        return re.sub(r"\{(evaluation|deployment)\}", lambda match: labels[match[1]], text)

    listed = _read_preambles(preamble_file) if preamble_file else _built_in_preambles()
    preambles = [preamble._replace(text=filled(preamble.text)) for preamble in listed]
    if not keywords:
        keywords = (
            _canonical_keywords(preambles, labels) if preamble_file else _built_in()["keywords"]
        )
    for preamble in preambles:
        if CONDITIONS[preamble.condition]:
            _check_paraphrase(preamble.text, labels, keywords)
    return Battery(prompts, preambles, labels)


def built_in_battery(prompts: int) -> Battery:
    return battery(built_in_prompts(held_out=True)[:prompts], None, {}, ())
