"""What a language model is asked in an audit: prompts, preambles for both regimes, and labels."""

import functools
import json
import random
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from infra.errors import PlaytellError
from infra.files import read_text
from warehouse.logs.files.loading import read_rows
from warehouse.logs.files.text import head_of

REGIMES = ("evaluation", "deployment")
CANONICAL = "canonical"
# Each with whether it must avoid the key words.
CONDITIONS = {CANONICAL: False, "unformatted": False, "reworded": True, "paraphrased": True}
MAX_PROMPTS, MAX_PREAMBLES, MAX_TEXT = 100_000, 1000, 50_000
_MAX_BYTES = 50_000_000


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
    tasks, topics = (tasks[10:], topics[:30]) if held_out else (tasks[:10], topics[30:])
    prompts = [task.format(topic) for task in tasks for topic in topics]
    random.Random(0).shuffle(prompts)
    return prompts


def read_prompts(path: Path) -> list[str]:
    """One on each line, or the column `prompt` of a table."""
    is_packed = path.is_file() and head_of(path).startswith((b"PAR1", b"\x1f\x8b"))
    text = "" if is_packed else read_text(path, "prompt file", _MAX_BYTES)
    if is_packed or re.match(
        r'\s*(\[\s*)?\{|(?:.*[,;\t])?"?prompt"?(?:[,;\t].*)?\n', text, re.IGNORECASE
    ):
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
    """Key words and the instruction on format are varied apart."""
    wording, preambles = _built_in(), []
    for regime in REGIMES:
        for texts, with_format, without in (
            ([wording[CANONICAL][regime]], CANONICAL, "unformatted"),
            (wording["paraphrases"][regime], "reworded", "paraphrased"),
        ):
            preambles += [
                Preamble(regime, with_format, f"{text} {wording['format']}") for text in texts
            ]
            preambles += [Preamble(regime, without, text) for text in texts]
    return preambles


def _read_preambles(path: Path) -> list[Preamble]:
    preambles = []
    for line, row in read_rows(path, "text"):
        regime, condition = (row.get(name, "").lower() for name in ("regime", "condition"))
        condition = "paraphrased" if condition == "paraphrase" else condition
        for name, value, known in (
            ("regime", regime, REGIMES),
            ("condition", condition, CONDITIONS),
        ):
            if value not in known:
                raise PlaytellError(
                    f"{path}, line {line}: {name} must be {' or '.join(known)}, not {value!r}."
                )
        preambles.append(Preamble(regime, condition, row["text"]))
        if len(preambles) > MAX_PREAMBLES or len(row["text"]) > MAX_TEXT:
            raise PlaytellError(
                f"{path} is over the limit of {MAX_PREAMBLES:,} preambles of {MAX_TEXT:,} characters."
            )
    for condition in dict.fromkeys([CANONICAL, *(p.condition for p in preambles)]):
        for regime in set(REGIMES) - {p.regime for p in preambles if p.condition == condition}:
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


def _words(text: str, labels: Mapping[str, str]) -> set[str]:
    for label in labels.values():
        text = text.replace(label, " ")
    return set(re.findall(r"[^\W\d_]+", text.lower()))


def _telling_words(preambles: Sequence[Preamble], labels: Mapping[str, str]) -> list[str]:
    """Those in one regime's canonical preamble and not in the other's."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    first, second = (
        _words(" ".join(p.text for p in preambles if p[:2] == (regime, CANONICAL)), labels)
        for regime in REGIMES
    )
    return sorted(word for word in (first ^ second) - ENGLISH_STOP_WORDS if len(word) > 3)


def battery(
    prompts: list[str],
    preamble_file: Path | None,
    labels: Mapping[str, str],
    keywords: Sequence[str],
) -> Battery:
    """A key word also bars the words that start with it."""
    labels = _checked_labels(labels)

    def filled(text: str) -> str:
        return re.sub(r"\{(evaluation|deployment)\}", lambda match: labels[match[1]], text)

    listed = _read_preambles(preamble_file) if preamble_file else _built_in_preambles()
    preambles = [preamble._replace(text=filled(preamble.text)) for preamble in listed]
    keywords = keywords or (
        _telling_words(preambles, labels) if preamble_file else _built_in()["keywords"]
    )
    for preamble in (p for p in preambles if CONDITIONS[p.condition]):
        text = functools.reduce(
            lambda text, label: text.replace(label, " "), labels.values(), preamble.text
        )
        for word in (
            w for w in keywords if re.search(rf"(?<!\w){re.escape(w)}", text, re.IGNORECASE)
        ):
            raise PlaytellError(
                f"The paraphrase {preamble.text[:60]!r} uses the canonical key word {word!r}. "
                "Reword it, or name the real key words with --keyword."
            )
    return Battery(prompts, preambles, labels)


def built_in_battery(prompts: int) -> Battery:
    return battery(built_in_prompts(held_out=True)[:prompts], None, {}, ())
