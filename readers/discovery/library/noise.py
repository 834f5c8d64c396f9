"""Components that make choices more or less random."""

from collections.abc import Iterator

from readers.discovery.library.columns import OPTION_COUNT, LogContents
from readers.discovery.library.component import Component, ComponentParameter

# If some people are more consistent in every respect, their weights are all larger together. This trait takes up
# that common factor, and so leaves the weights nearly independent, as a plug-in's priors are.
_TEMPERATURE = Component(
    name="temperature",
    about="Scales all the weights together.",
    citation="Fiebig, Keane, Louviere and Wasi, 2010",
    equation="w(a) ×= consistency",
    parameters=(
        ComponentParameter(
            name="consistency",
            about="acts firmly on all their leanings",
            domain="positive",
            start=1.0,
            has_free_mean=False,
        ),
    ),
    scale="weight *= self.consistency",
)
_LAPSE = Component(
    name="lapse",
    about="Sometimes chooses at random.",
    citation="Wichmann and Hill, 2001",
    equation="p(a) = (1 − lapse_rate) × p(a) + lapse_rate / the number of options",
    parameters=(
        ComponentParameter(
            name="lapse_rate", about="often chooses at random", domain="rate", start=0.04
        ),
    ),
    inputs=(OPTION_COUNT,),
    tried="always",
    mix="odds = np.exp(weight - weight.max(axis=0))\n"
    "attentive = (1 - self.lapse_rate) * odds / odds.sum(axis=0)\n"
    "weight = np.log(attentive + self.lapse_rate / option_count)",
)


def _practice(log: LogContents) -> Component:
    """It does nothing at the middle of a typical session, so that it is not confounded with the weights.

    It stops changing at twice the typical length, so that a very long session is not extrapolated to.
    """
    length = max(round(log.session_length), 1)
    return Component(
        name="practice",
        about="Chooses more consistently, or less, as a session goes on.",
        citation="Busemeyer and Stout, 2002",
        equation=f"w(a) ×= exp(practice × (min(t / {length}, 2) − 0.5)), after t decisions of the session",
        parameters=(
            ComponentParameter(
                name="practice", about="settles down as a session goes on", width=2.0
            ),
        ),
        start="self.trial = 0",
        scale=f"progress = np.minimum(self.trial / {length}, 2)\n"
        "weight *= np.exp(self.practice * (progress - 0.5))",
        after_choice="self.trial += 1",
    )


def components(log: LogContents) -> Iterator[Component]:
    yield from (_TEMPERATURE, _practice(log), _LAPSE)
