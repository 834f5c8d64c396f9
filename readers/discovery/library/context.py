"""Components by which the state of the game changes a choice."""

from collections.abc import Iterator

from readers.discovery.library.columns import LogColumn, LogContents, LogCue, LogOption
from readers.discovery.library.component import Component, ComponentParameter

_OPTIONS_BY_STATE = 4  # the commonest, since each is paired with every column


def _effect_on_option(state: LogColumn, option: LogOption, can_vary: bool) -> Component:
    name = f"effect_of_{state.slug}_on_{option.slug}"
    return Component(
        name=f"effect of {state.words} on {option.text}",
        about="Favours this option more, or less, according to the state.",
        citation="McFadden, 1974",
        equation=f"w({option.text}) += {name} × ({state.words} − {state.mean:g}) / {state.unit:g}",
        parameters=(
            ComponentParameter(
                name=name,
                about=f"turns to {option.text} with more of {state.words}",
                can_vary=can_vary,
            ),
        ),
        inputs=(state.as_state, option.input),
        weigh=f"weight += self.{name} * ({state.as_state.name} * {option.input.name})",
    )


def _effect_on_temperature(state: LogColumn, can_vary: bool) -> Component:
    name = f"consistency_with_{state.slug}"
    return Component(
        name=f"effect of {state.words} on the temperature",
        about="Chooses more consistently, or less, according to the state.",
        citation="Swait and Louviere, 1993",
        equation=f"w(a) ×= exp({name} × ({state.words} − {state.mean:g}) / {state.unit:g})",
        parameters=(
            ComponentParameter(
                name=name,
                about=f"is more consistent with more of {state.words}",
                width=1.0,
                can_vary=can_vary,
            ),
        ),
        inputs=(state.as_state,),
        scale=f"weight *= np.exp(self.{name} * {state.as_state.name})",
    )


def _memory_by_cue(cue: LogCue) -> Component:
    return Component(
        name=f"memory for each {cue.name}",
        about="Keeps values and habits apart for each value of this column, and starts afresh at a new one.",
        citation="Collins and Frank, 2012",
        equation=f"Whatever is remembered of a is remembered of the pair ({cue.name}, a).",
        keys=cue.keys,
        needs=("memory",),
        brings_needs=True,
        provides=("cue",),
        tried="always",
    )


def components(log: LogContents) -> Iterator[Component]:
    yield from map(_memory_by_cue, log.cues)
    for state in log.states:
        # How one person responds to a column cannot be seen if it never changes for them.
        can_vary = state.name not in log.fixed_states
        for option in log.contrasted_options[:_OPTIONS_BY_STATE]:
            yield _effect_on_option(state, option, can_vary)
        yield _effect_on_temperature(state, can_vary)
