"""A plug-in's `Game`, from its `TRAITS` and from what a few trial sessions record."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter, ValidationError

from infra.errors import PlaytellError, first_problem
from sim.plugin.challenge import as_played
from sim.plugin.conditions import by_condition
from sim.plugin.own_checks import OwnChecks
from sim.plugin.player import PlayerModel, player_classes
from sim.plugin.recording import SessionLog
from sim.plugin.source import PlugInSource, described, loaded
from warehouse.games.description import (
    KNOB,
    Challenge,
    Feature,
    Game,
    Measure,
    Trait,
    Wording,
    check_game_name,
    own_table_name,
)
from warehouse.games.priors import Prior
from warehouse.query.decisions import column_key

MAX_TRAITS = 20
_MOST_OPTIONS = 60  # the commonest become features
CLOCK = "duration_s"
OWN_TABLES = {"state": "state", "attr": "option_attributes", "result": "decision_results"}


class _Declared(BaseModel):
    model_config = ConfigDict(extra="forbid")

    about: str = ""
    signature: str | None = None
    direction: Literal[1, -1] = 1
    scoring: str = ""
    prior: Any = None
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    by: dict[str, list[str | float]] = Field(default={}, max_length=1)


def declared_name(source: PlugInSource) -> str:
    name = str(getattr(loaded(source), "NAME", Path(source.path).stem))
    check_game_name(name)
    return name


def declared_determinism(source: PlugInSource) -> bool:
    declared = getattr(loaded(source), "DETERMINISTIC", True)
    if not isinstance(declared, bool):
        raise PlaytellError(f"{Path(source.path).name}: DETERMINISTIC must be True or False.")
    return declared


def _prior(source: PlugInSource, name: str, trait: _Declared) -> Prior:
    where = f"{Path(source.path).name}, TRAITS: {name}"
    if trait.prior is None:
        low, high = trait.range or (0.0, 1.0)
        if low >= high:
            raise PlaytellError(f"{where}: a range is (low, high), with low the smaller.")
        return Prior(low=low, high=high)
    if trait.range:
        raise PlaytellError(f"{where}: give a prior or a range, not both.")
    ppf = getattr(trait.prior, "ppf", trait.prior)
    if not callable(ppf):
        raise PlaytellError(
            f"{where}: a prior has a ppf, as scipy.stats.gamma(2) does, or is a function of a quantile."
        )
    try:
        return Prior.from_quantiles(ppf)
    except Exception as error:
        raise PlaytellError(f"{where}: its prior {described(error, source)}.") from None


def _traits_for(source: PlugInSource, name: str, declared: _Declared) -> list[Trait]:
    """The one trait, or else one for each value of its condition."""
    fields = declared.model_dump(exclude={"prior", "range", "by"})
    trait = Trait(name=name, prior=_prior(source, name, declared), **fields)
    if not declared.by:
        return [trait]
    ((column, values),) = declared.by.items()
    try:
        return by_condition(trait, column, values)
    except PlaytellError as error:
        raise PlaytellError(f"{Path(source.path).name}, TRAITS: {name}: {error}.") from None


def declared_traits(source: PlugInSource) -> tuple[Trait, ...]:
    module, file = loaded(source), Path(source.path).name
    if not hasattr(module, "TRAITS") or not (
        callable(getattr(module, "play", None)) or player_classes(source)
    ):
        raise PlaytellError(f"{file} must define TRAITS, and play(traits, rng, log) or a Player.")
    try:
        declared = TypeAdapter(dict[str, _Declared]).validate_python(module.TRAITS)
    except ValidationError as error:
        raise PlaytellError(f"{file}, TRAITS: {first_problem(error)}.") from None
    traits = [one for name, own in declared.items() for one in _traits_for(source, name, own)]
    if not 1 <= len(traits) <= MAX_TRAITS:
        raise PlaytellError(f"{file} must have from 1 to {MAX_TRAITS} TRAITS.")
    return tuple(traits)


def declared_checks(source: PlugInSource) -> OwnChecks | None:
    checks = getattr(loaded(source), "CHECKS", {})
    is_named = isinstance(checks, Mapping) and all(isinstance(name, str) for name in checks)
    if not (is_named and all(map(callable, checks.values()))):
        raise PlaytellError(
            f"{Path(source.path).name}: CHECKS must be a dict of names and functions."
        )
    return OwnChecks(source) if checks else None


def declared_models(source: PlugInSource, traits: Sequence[Trait]) -> dict[str, PlayerModel]:
    declared_as = {one.name: one.condition.trait if one.condition else one.name for one in traits}
    models, names = {}, list(dict.fromkeys(declared_as.values()))
    for policy, player in player_classes(source).items():
        used = getattr(player, "traits", names)
        used = [used] if isinstance(used, str) else used
        if not (isinstance(used, Iterable) and used and all(name in names for name in used)):
            raise PlaytellError(
                f"{Path(source.path).name}: the traits of the Player {policy!r} must be a list "
                f"of some of {', '.join(names)}."
            )
        own = [trait for trait in traits if declared_as[trait.name] in used]
        conditions = tuple(trait.condition for trait in own if trait.condition)
        models[policy] = PlayerModel(source, policy, tuple(t.name for t in own), conditions)
    return models


def _columns(trials: Sequence[SessionLog]) -> dict[str, bool]:
    """List each column of state, attributes or results, with whether it holds only numbers."""
    numeric: dict[tuple[str, str], bool] = {}
    for decision in (decision for played in trials for decision in played.decisions):
        for role, fields in (("state", decision.state), ("result", decision.result)):
            for name, value in fields.items():
                is_attribute = isinstance(value, list)
                key = ("attr" if is_attribute else role, name)
                cells = value if is_attribute else [value]
                numeric[key] = numeric.get(key, True) and not any(isinstance(c, str) for c in cells)
    return {f"{role} {column_key(name)}": only for (role, name), only in numeric.items()}


def _choice_parts(choices: Iterable[tuple[str, str]]) -> tuple[list[Measure], list[Feature]]:
    """Give each choice two measures, times taken and times offered, and their ratio as a feature."""
    measures, features = [], []
    for choice in choices:
        name = ":".join(choice)
        taken, offered = f"{name} taken", f"{name} offered"
        measures.append(Measure(name=taken, about=f"Times {name} was taken.", choice=choice))
        measures.append(
            Measure(
                name=offered, about=f"Times {name} was offered.", choice=choice, opportunity=True
            )
        )
        features.append(
            Feature(
                name=name, about=f"share of {name} offers taken", count=(taken,), per=(offered,)
            )
        )
    return measures, features


def _event_wording(trials: Sequence[SessionLog]) -> dict[str, str]:
    """Word each kind of event by its first numeric detail, which is the one stored as its value."""
    wording = {}
    for played in trials:
        for event in played.events:
            numeric = [name for name, value in event.details.items() if isinstance(value, float)]
            if numeric:
                wording[event.kind] = f"{event.kind}, {numeric[0]} {{value}}"
    return wording


def describe(
    source: PlugInSource,
    traits: tuple[Trait, ...],
    models: Mapping[str, PlayerModel],
    trials: Sequence[SessionLog],
    challenge: Challenge | None,
) -> Game:
    """Build the game's description from what it declares and what its trial sessions recorded."""
    module, file, name = loaded(source), Path(source.path), declared_name(source)
    returned = list(dict.fromkeys(measure for played in trials for measure in played.measures))
    offers = Counter(
        (decision.kind, option)
        for played in trials
        for decision in played.decisions
        for option in decision.offered
    )
    signatures = {trait.signature for trait in traits}
    common = sorted(
        offers, key=lambda choice: (":".join(choice) not in signatures, -offers[choice], choice)
    )
    measures, features = _choice_parts(sorted(common[:_MOST_OPTIONS]))
    measures += [Measure(name=name, about=name) for name in returned]
    returned = [name for name in returned if name != KNOB]
    if challenge:
        challenge = as_played(source, challenge, trials)
    features = [Feature(name=name, about=name, count=(name,)) for name in returned] + features
    for trait in traits:
        names = [feature.name for feature in features]
        if trait.signature not in (None, *names):
            raise PlaytellError(
                f"{file.name}: the signature {trait.signature!r} of {trait.name} is not among its "
                f"measures: {', '.join(names[:20]) or 'it returned none'}."
            )
    events = sorted({event.kind for played in trials for event in played.events})
    columns = _columns(trials)
    own = {role: own_table_name(name, OWN_TABLES[role]) for role in (c.split()[0] for c in columns)}
    wording = Wording(
        rules=(module.__doc__ or "").strip(),
        events=_event_wording(trials),
        vocabulary=(*sorted({word for choice in offers for word in choice}), *events),
    )
    return Game(
        name=name,
        version=source.version,
        traits=traits,
        measures=tuple(measures),
        features=tuple(features),
        wording=wording,
        policies=tuple(models) or ("default",),
        player_traits={policy: model.traits for policy, model in models.items()},
        state_table=own.get("state"),
        options_table=own.get("attr"),
        results_table=own.get("result"),
        columns=columns,
        challenge=challenge,
        session_lengths=tuple(len(played.decisions) for played in trials),
        clock=CLOCK if CLOCK in returned else None,
        clock_per_minute=60.0 if CLOCK in returned else 1.0,
    )
