"""A user's own reader: a class with `read`, and perhaps `fit`, behind the interface that all readers share."""

import contextlib
import functools
import inspect
import runpy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from infra.errors import PlaytellError
from infra.files import read_text
from infra.users_code import users_code
from readers.features.reader import trained_set_up
from readers.inputs.feature_tables import choices_only, load_feature_table, load_truth
from readers.inputs.transcript import transcripts
from readers.interface import Cohort, Estimates, Findings, Materials
from readers.registry import Entry, known_readers
from warehouse.games.description import Game
from warehouse.query.decisions import load_decisions

_MAX_BYTES = 5_000_000  # of a reader's source file
_ARRAYS_WITH_INTERVALS = 3  # the estimates, lo and hi


class Sessions:
    """Some sessions, as a reader may see them: with no identifier, seed or truth."""

    def __init__(self, materials: Materials, stored_as: Game, ids: Sequence[str]) -> None:
        self._materials = materials
        self._stored_as = stored_as
        self._ids = ids
        self._game = choices_only(materials.game) if materials.logs else materials.game

    def __len__(self) -> int:
        return len(self._ids)

    @property
    def traits(self) -> list[str]:
        """The traits to estimate, in the order of the columns."""
        return self._game.trait_names

    def features(self) -> dict[str, np.ndarray]:
        """Each of the game's features, with a value for each session. NaN means undefined."""
        if not self._game.features:
            return {}
        values = load_feature_table(self._materials.workspace, self._game, self._ids).features
        return dict(zip(self._game.feature_names, values.T, strict=True))

    def decisions(self) -> list[list[dict[str, Any]]]:
        """Each session's decisions, with the keys t_s, kind, offered, chosen, state and result."""
        stripped = {} if self._game.shows_offers else {"offered": None}
        sessions = load_decisions(self._materials.workspace, self._stored_as, self._ids).sessions()
        return [[decision._asdict() | stripped for decision in session] for session in sessions]

    def transcripts(self) -> list[str]:
        """Each session as text, in the style that `--style` names."""
        game = self._stored_as if self._game.shows_offers else self._game
        return list(
            transcripts(
                self._materials.workspace,
                game,
                self._ids,
                self._materials.options.style or "banded",
            )
        )


class _OwnReader:
    def __init__(self, name: str, kind: type, materials: Materials) -> None:
        self._name = name
        self._materials = materials
        self.training: list[str] = []
        self.set_up = materials.set_up(name, "nothing")
        if hasattr(kind, "fit"):
            self.training = materials.play(
                "train", materials.options.train or materials.usual_train
            )
            self.set_up = trained_set_up(materials, name)
        if style := materials.options.style:
            self.set_up = self.set_up._replace(changes={**self.set_up.changes, "style": style})
        with users_code(f"The reader {name}"):
            self._model = kind()
            if self.training:
                truth = load_truth(materials.workspace, materials.game, self.training)
                self._model.fit(Sessions(materials, materials.game, self.training), truth)

    def read(self, cohort: Cohort) -> Findings:
        sessions = Sessions(self._materials, cohort.game, cohort.session_ids)
        with users_code(f"The reader {self._name}"):
            given = self._model.read(sessions)
        return Findings(self._estimates(given, len(sessions)))

    def _estimates(self, given: Any, count: int) -> Estimates:
        game = self._materials.game
        shape = count, len(game.traits)
        numbers: np.ndarray = np.empty(0)
        with contextlib.suppress(TypeError, ValueError):
            numbers = np.array(_in_order(given, game.trait_names), float)
        if (
            numbers.shape not in (shape, (_ARRAYS_WITH_INTERVALS, *shape))
            or np.isinf(numbers).any()
        ):
            raise PlaytellError(
                f"The reader {self._name} must return an array of {shape[0]} sessions by {shape[1]} traits, "
                "of finite numbers or NaN, or three such arrays: the estimates, lo and hi."
            )
        estimates = Estimates(*numbers.reshape(-1, *shape))
        if estimates.lo is not None and (estimates.lo > estimates.hi).any():
            raise PlaytellError(
                f"The reader {self._name} gave an interval whose lo is above its hi."
            )
        for trait, values in zip(game.traits, estimates.value.T, strict=True):
            low, high = trait.prior.low, trait.prior.high
            # A regression may stray a little, but this far out the units must be wrong.
            width = high - low
            far = values[(values < low - width) | (values > high + width)]
            if len(far) > count / 2:
                raise PlaytellError(
                    f"The reader {self._name} gave {far[0]:.3g} for {trait.name}, "
                    f"which runs from {low:.3g} to {high:.3g}."
                )
        return estimates


def _in_order(given: Any, traits: list[str]) -> Any:
    """A data frame's columns go by their names, if those are the traits'."""
    if isinstance(given, list | tuple) and len(given) == _ARRAYS_WITH_INTERVALS:
        return [_in_order(part, traits) for part in given]
    return given[traits] if set(getattr(given, "columns", ())) >= set(traits) else given


def _entry(name: str, kind: Any) -> Entry:
    known = known_readers().get(name)
    if known and getattr(known.build, "func", None) is not _OwnReader:
        raise PlaytellError(f"playtell has a reader named {name} already. Give yours another name.")
    if not (inspect.isclass(kind) and hasattr(kind, "read")):
        raise PlaytellError(
            f"The reader {name} must be a class with a method read(self, sessions)."
        )
    takes = {"test", "logs", "policy", "ablation", "style"}
    if hasattr(kind, "fit"):
        takes.add("train")
    return Entry(functools.partial(_OwnReader, name, kind), frozenset(takes), usual=True)


def register_reader(name: str, reader: type) -> None:
    """Make a reader of your own known by name, to `read`, `adapt` and `study` in this process.

    Args:
        name: Its `reader_id`.
        reader: A class with `read(self, sessions)`, and `fit(self, sessions, truth)` if it learns.
    """
    if not (isinstance(name, str) and name.isprintable() and name.strip()) or name.endswith(".py"):
        raise PlaytellError(
            f"{name!r} cannot name a reader: use printable text, not ending in .py."
        )
    known_readers()[name] = _entry(name, reader)


@functools.lru_cache(8)
def _loaded(path: Path, _text: str) -> Entry:
    with users_code(f"The reader {path.stem}"):
        made = runpy.run_path(str(path))
    if "Reader" not in made:
        raise PlaytellError(f"{path.name} has no class named Reader.")
    return _entry(path.stem, made["Reader"])


def load_reader(path: Path) -> Entry:
    """The class `Reader` in a file, under the file's name."""
    return _loaded(path.absolute(), read_text(path, "reader file", _MAX_BYTES))
