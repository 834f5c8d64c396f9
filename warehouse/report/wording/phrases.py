"""Lists, counts and names, as they appear in a sentence."""

import re
from collections.abc import Sequence

from warehouse.games.description import DEFAULT_KIND
from warehouse.report.rows import Row


def listed(words: Sequence[str], most: int | None = None) -> str:
    """“a, b and c”. Any beyond the first `most` are only counted."""
    if most is not None and len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """“1 session”, or “1,200 sessions”."""
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def capitalised(words: str) -> str:
    """Unlike `str.capitalize`, this leaves the names among the words as they are."""
    return words[:1].upper() + words[1:]


def reader_name(reader_id: str) -> str:
    """A reader's id as code, without the digest of its set-up, which means nothing to a person."""
    name = re.sub(r"-[0-9a-f]{8}$", "", reader_id)
    return f"`{name}`"


def model_name(policy: str) -> str:
    """The name of one of the models of a player that are compared."""
    if policy == "default":  # the policy of a plug-in's lone `Player`
        return "the plug-in's model"
    if policy == "tendencies":
        return "the model of tendencies"
    return policy


def option_name(row: Row) -> str:
    """An option in quotes, with its kind of decision if the log names one."""
    if row["kind"] == DEFAULT_KIND:
        return f"“{row['option']}”"
    return f"“{row['option']}” ({row['kind']})"


def measure_name(row: Row) -> str:
    """What a row compares: a trait, or the rate of taking an option."""
    return row.get("trait") or f"taking {option_name(row)}"


def tendency_name(row: Row) -> str:
    """A random intercept or a random slope of the choice model, in a player's terms."""
    if row.get("source") == "previous choice":
        return "repeating their last choice"
    if not row["response"]:
        return f"taking {option_name(row)}"
    if row["option"]:
        return f"the effect of “{row['response']}” on taking {option_name(row)}"
    return f"the effect of “{row['response']}”"
