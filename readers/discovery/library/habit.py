"""Components that repeat, avoid or favour a choice for its own sake."""

from collections.abc import Iterator

from readers.discovery.library.columns import (
    OPTION_COUNT,
    POSITION,
    LogColumn,
    LogContents,
    LogOption,
)
from readers.discovery.library.component import Component, ComponentParameter

_PERSEVERATION = Component(
    name="perseveration",
    about="Repeats the last choice, whatever came of it.",
    citation="Lau and Glimcher, 2005",
    equation="w(a) += perseveration, if a was chosen when it was last on offer",
    parameters=(ComponentParameter(name="perseveration", about="repeats their last choice"),),
    memories={"was_chosen": "0.0"},
    weigh="weight += self.perseveration * self.was_chosen[on_offer]",
    after_choice="self.was_chosen[on_offer] = 0\nself.was_chosen[taken] = 1",
)
_IMMEDIATE_PERSEVERATION = Component(
    name="immediate perseveration",
    about="Repeats the very last choice, if it is on offer again.",
    citation="Lau and Glimcher, 2005",
    equation="w(a) += immediate_perseveration, if a was chosen at the previous decision",
    parameters=(
        ComponentParameter(name="immediate_perseveration", about="repeats their very last choice"),
    ),
    memories={"just_chosen": "0.0"},
    weigh="weight += self.immediate_perseveration * self.just_chosen[on_offer]",
    after_choice="self.just_chosen[:] = 0\nself.just_chosen[taken] = 1",
)
_CHOICE_TRACE = Component(
    name="choice trace",
    about="Favours the options that have been chosen often of late.",
    citation="Wilson and Collins, 2019",
    equation="w(a) += habit_strength × C(a). Then C(a) += habit_rate × ([a was chosen] − C(a)), for each a on offer.",
    parameters=(
        ComponentParameter(name="habit_strength", about="keeps to what they have often chosen"),
        ComponentParameter(
            name="habit_rate", about="forms and drops habits quickly", domain="rate", start=0.25
        ),
    ),
    memories={"trace": "0.0"},
    simpler=_PERSEVERATION.name,
    weigh="weight += self.habit_strength * self.trace[on_offer]",
    after_choice="self.trace[on_offer] *= 1 - self.habit_rate\nself.trace[taken] += self.habit_rate",
)
_FIRST_POSITION = Component(
    name="position bias",
    about="Favours whichever option is listed first.",
    citation="Miller and Krosnick, 1998",
    equation="w(a) += position_bias, if a is first in the offer",
    parameters=(ComponentParameter(name="position_bias", about="takes the first option listed"),),
    inputs=(POSITION,),
    weigh="weight += self.position_bias * (position == 0)",
)
_SAME_POSITION = Component(
    name="motor perseveration",
    about="Repeats the last position, whichever option is there now.",
    citation="Shahar and others, 2019",
    equation="w(a) += motor_perseveration, if a is in the position that was chosen last",
    parameters=(
        ComponentParameter(name="motor_perseveration", about="presses the same key again"),
    ),
    inputs=(POSITION,),
    start="self.last_place = np.nan",
    weigh="weight += self.motor_perseveration * (position == self.last_place)",
    after_choice="self.last_place = place",
)
_ROTATION = Component(
    name="rotation",
    about="Goes round the positions in one direction, when switching.",
    citation="Dyson, Wilbiks, Sandhu, Papanicolaou and Lintag, 2016",
    equation="w(a) += rotation, if a is one position after the last choice, and −= if it is one before",
    parameters=(
        ComponentParameter(
            name="rotation", about="switches to the next position, not the previous"
        ),
    ),
    inputs=(POSITION, OPTION_COUNT),
    start="self.turned_from = np.nan",
    weigh="turn = (position - self.turned_from) % option_count\n"
    "weight += self.rotation * (turn == 1) - self.rotation * (turn == option_count - 1)",
    after_choice="self.turned_from = place",
)


def _win_stay_lose_shift(result: LogColumn) -> Component:
    """Wins and losses count equally and oppositely. Any difference between them is perseveration."""
    return Component(
        name=f"win-stay, lose-shift ({result.words})",
        about="Repeats a choice whose result was above average, and leaves one whose result was below.",
        citation="Worthy, Hawthorne and Otto, 2013",
        equation="w(a) += win_stay_lose_shift, if a won when it was last on offer, and −= if it lost",
        parameters=(
            ComponentParameter(
                name="win_stay_lose_shift", about="stays after a win and shifts after a loss"
            ),
        ),
        inputs=(result.as_result("won", "np.sign({})", is_centred=True),),
        memories={"last_result": "0.0"},
        weigh="weight += self.win_stay_lose_shift * self.last_result[on_offer]",
        after_choice="self.last_result[on_offer] = 0",
        update="self.last_result[taken] = won",
    )


def _immediate_win_stay_lose_shift(result: LogColumn) -> Component:
    usual = _win_stay_lose_shift(result)
    changes = {
        "name": f"immediate {usual.name}",
        "equation": "w(a) += win_stay_lose_shift, if a won at the previous decision, and −= if it lost",
        "after_choice": "self.last_result[:] = 0",
    }
    return usual.model_copy(update=changes)


def _option_bias(option: LogOption) -> Component:
    name = f"bias_for_{option.slug}"
    return Component(
        name=f"bias for {option.text}",
        about="Favours this option, other things being equal.",
        citation="McFadden, 1974",
        equation=f"w({option.text}) += {name}",
        parameters=(ComponentParameter(name=name, about=f"favours {option.text}"),),
        inputs=(option.input,),
        weigh=f"weight += self.{name} * {option.input.name}",
    )


def components(log: LogContents) -> Iterator[Component]:
    yield from (_PERSEVERATION, _CHOICE_TRACE)
    yield from map(_win_stay_lose_shift, log.results)
    # Where the offer never changes, an option was last on offer at the previous decision.
    if log.has_varying_offers:
        yield _IMMEDIATE_PERSEVERATION
        yield from map(_immediate_win_stay_lose_shift, log.results)
    yield from map(_option_bias, log.contrasted_options)
    if log.has_moving_options:
        yield _FIRST_POSITION
    # Where options keep their positions, it differs from perseveration only once habits are kept by cue.
    if log.has_moving_options:
        yield _SAME_POSITION
    elif log.cues:
        yield _SAME_POSITION.model_copy(update={"needs": ("cue",)})
    if log.widest_offer > 2:
        yield _ROTATION
