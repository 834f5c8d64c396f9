"""What a vocabulary had no room for, in words."""

from collections.abc import Collection, Iterator, Sequence

from readers.situations.mismatches import ROLE_NAMES, quoted_names
from readers.situations.vocabulary import (
    KindContents,
    KindVocabulary,
    Vocabulary,
    contents_by_kind,
    encoders_of,
)
from warehouse.query.decisions import Decision


def _of_columns(kept: KindVocabulary, contents: KindContents) -> Iterator[str]:
    ignored: dict[str, list[str]] = {role: [] for role in ROLE_NAMES}
    for key, cells in contents.cells.items():
        role, _, column = key.partition(" ")
        is_cue = role == "state" and column in kept.cues  # then each of its values is known
        if is_cue or not encoders_of(column, cells):
            continue
        encoders = [encoder for encoder in getattr(kept, role) if encoder.column == column]
        if not encoders:
            ignored[role].append(column)
        elif encoders[0].level is not None:
            rarer_values = len(set(cells)) - len(encoders)
            if rarer_values > 1:
                yield f"takes the {rarer_values:,} rarest values of the {ROLE_NAMES[role]} {column!r} for one"
    for role, columns in ignored.items():
        if columns:
            yield f"ignores the {ROLE_NAMES[role]} {quoted_names(columns)}"


def _of_kind(kept: KindVocabulary, contents: KindContents) -> Iterator[str]:
    if unnamed := [option for option in contents.options if option not in kept.options]:
        yield f"knows the option {quoted_names(unnamed)} only by attributes and history, and not by name"
    yield from _of_columns(kept, contents)
    if unused := [column for column in contents.possible_cues if column not in kept.cues]:
        yield f"keeps no separate history for each value of {quoted_names(unused)}"


def omissions(
    vocabulary: Vocabulary, sessions: Sequence[Sequence[Decision]], without: Collection[str] = ()
) -> list[str]:
    """Sentences about a reader that uses `Vocabulary.of(sessions, without)`. There are none if all of it fits."""
    contents = contents_by_kind(sessions, without)
    sentences = []
    if ignored := [kind for kind in contents if kind not in vocabulary.kinds]:
        sentences.append(f"It ignores decisions of the kind {quoted_names(ignored)}.")
    for kind, kept in vocabulary.kinds.items():
        subject = "It" if len(contents) == 1 else f"In {kind!r} decisions, it"
        sentences += [f"{subject} {predicate}." for predicate in _of_kind(kept, contents[kind])]
    return sentences
