"""A plug-in's `Game`, from its `TRAITS` and from what a few trial sessions record."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from infra.errors import PlaytellError, first_problem
from sim.plugin.recording import Played
from sim.plugin.source import Source, loaded
from warehouse.game import Feature, Game, Measure, Trait, Wording, check_game_name, own_table_name

MAX_TRAITS = 20
_MOST_OPTIONS = 60  # the commonest become features
CLOCK = "duration_s"


class _Declared(BaseModel):
    model_config = ConfigDict(extra="forbid")

    about: str = ""
    signature: str
    direction: Literal[1, -1]
    scoring: str = ""


def declared_traits(source: Source) -> tuple[Trait, ...]:
    module, file = loaded(source), Path(source.path).name
    if not hasattr(module, "TRAITS") or not callable(getattr(module, "play", None)):
        raise PlaytellError(f"{file} must define TRAITS and play(traits, rng, log).")
    try:
        declared = TypeAdapter(dict[str, _Declared]).validate_python(module.TRAITS)
    except ValidationError as error:
        raise PlaytellError(f"{file}, TRAITS: {first_problem(error)}.") from None
    if not 1 <= len(declared) <= MAX_TRAITS:
        raise PlaytellError(f"{file} must have from 1 to {MAX_TRAITS} TRAITS.")
    return tuple(Trait(name=name, **trait.model_dump()) for name, trait in declared.items())


def _choice_parts(choices: Iterable[tuple[str, str]]) -> tuple[list[Measure], list[Feature]]:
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


def _event_wording(trials: Sequence[Played]) -> dict[str, str]:
    return {
        kind: f"{kind}, {numeric[0]} {{value}}"
        for played in trials
        for _, kind, details in played.events
        if (numeric := [name for name, value in details.items() if isinstance(value, float)])
    }


def describe(source: Source, traits: tuple[Trait, ...], trials: Sequence[Played]) -> Game:
    module, file = loaded(source), Path(source.path)
    name = str(getattr(module, "NAME", file.stem))
    check_game_name(name)
    returned = list(dict.fromkeys(measure for played in trials for measure in played.measures))
    offers = Counter(
        (k, o) for played in trials for _, k, offered, *_ in played.decisions for o in offered
    )
    signatures = {trait.signature for trait in traits}
    common = sorted(
        offers, key=lambda choice: (":".join(choice) not in signatures, -offers[choice], choice)
    )
    measures, features = _choice_parts(sorted(common[:_MOST_OPTIONS]))
    measures += [Measure(name=name, about=name) for name in returned]
    features = [Feature(name=name, about=name, count=(name,)) for name in returned] + features
    for trait in traits:
        if trait.signature not in (names := [feature.name for feature in features]):
            raise PlaytellError(
                f"{file.name}: the signature {trait.signature!r} of {trait.name} is not among its "
                f"measures: {', '.join(names[:20]) or 'it returned none'}."
            )
    events = sorted({kind for played in trials for _, kind, _ in played.events})
    stated = any(state for played in trials for *_, state in played.decisions)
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
        state_table=own_table_name(name, "state") if stated else None,
        clock=CLOCK if CLOCK in returned else None,
        clock_per_minute=60.0 if CLOCK in returned else 1.0,
    )
