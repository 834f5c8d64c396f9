"""Components that learn each option's value from results, and that explore."""

from collections.abc import Iterator

from readers.discovery.library.columns import PRESENT, LogColumn, LogContents
from readers.discovery.library.component import Component, ComponentParameter

_INVERSE_TEMPERATURE = ComponentParameter(
    name="inverse_temperature",
    about="follows the option that has paid best",
    domain="positive",
    start=2.0,
)
_FOLLOW_VALUES = "weight += self.inverse_temperature * self.value[on_offer]"
# Values are kept relative to the initial value, so that they start at 0, and forgetting leads back to it.
_PREDICTION_ERROR = "reward = reward - self.initial_value\nerror = reward - self.value[taken]"
_LEARN = "self.value[taken] += rate * error"


def _learners(result: LogColumn, is_sought: bool) -> Iterator[Component]:
    """A result may be a reward or a cost, so each rule is made for both."""
    aim = result.words if is_sought else f"avoiding {result.words}"
    reward = result.as_result("reward", "{}" if is_sought else "-{}")
    mean_result = (result.mean - result.origin) / result.unit
    initial_value = ComponentParameter(
        name="initial_value",
        about="expects much of an option that they have not tried",
        start=mean_result if is_sought else -mean_result,
        width=1.0,
    )
    provides = ("learning", f"learning from {result.slug}")
    yield Component(
        name=f"delta rule ({aim})",
        about="Moves the chosen option's value toward each reward.",
        citation="Rescorla and Wagner, 1972",
        equation="w(a) += inverse_temperature × Q(a). Q starts at initial_value, and then "
        "Q(chosen) += learning_rate × (reward − Q(chosen)).",
        parameters=(
            _INVERSE_TEMPERATURE,
            ComponentParameter(
                name="learning_rate", about="goes by the latest results", domain="rate", start=0.4
            ),
            initial_value,
        ),
        inputs=(reward,),
        memories={"value": "0.0"},
        provides=provides,
        simpler=f"win-stay, lose-shift ({result.words})",
        weigh=_FOLLOW_VALUES,
        compare=f"{_PREDICTION_ERROR}\nrate = self.learning_rate",
        update=_LEARN,
    )
    yield Component(
        name=f"Kalman filter ({aim})",
        about="Learns faster about an option while its value is uncertain.",
        citation="Daw, O'Doherty, Dayan, Seymour and Dolan, 2006",
        equation="w(a) += inverse_temperature × Q(a). Q starts at initial_value, and V at initial_variance. "
        "Each choice adds volatility to every V. Then k = V(chosen) / (V(chosen) + 1), "
        "Q(chosen) += k × (reward − Q(chosen)), and V(chosen) ×= 1 − k.",
        parameters=(
            _INVERSE_TEMPERATURE,
            initial_value,
            ComponentParameter(
                name="initial_variance",
                about="trusts an option's first results",
                domain="positive",
                start=2.0,
            ),
            ComponentParameter(
                name="volatility",
                about="expects the options to change",
                domain="positive",
                start=0.1,
            ),
        ),
        inputs=(reward,),
        memories={"value": "0.0", "variance": "self.initial_variance"},
        provides=(*provides, "uncertainty"),
        simpler=f"delta rule ({aim})",
        tried="last",
        weigh=_FOLLOW_VALUES,
        after_choice="self.variance += self.volatility",
        compare=f"{_PREDICTION_ERROR}\nrate = self.variance[taken] / (self.variance[taken] + 1)",
        update=f"{_LEARN}\nself.variance[taken] /= self.variance[taken] + 1",
    )


_TWO_RATES = Component(
    name="two learning rates",
    about="Learns at one rate from results that beat expectations, and at another from those that fall short.",
    citation="Frank, Moustafa, Haughey, Curran and Hutchison, 2007",
    equation="logit(rate) += positivity_bias × sign(reward − Q(chosen))",
    parameters=(
        ComponentParameter(
            name="positivity_bias", about="learns more from good news than from bad", width=2.5
        ),
    ),
    needs=("learning",),
    compare="tilted = rate * np.exp(self.positivity_bias * np.sign(error))\n"
    "rate = tilted / (tilted + 1 - rate)",
)
_FORGETTING = Component(
    name="forgetting",
    about="Lets the values of the options that were not chosen fade to their initial value.",
    citation="Ito and Doya, 2009",
    equation="Q(a) += forgetting_rate × (initial_value − Q(a)), for each a that was not chosen",
    parameters=(
        ComponentParameter(
            name="forgetting_rate",
            about="soon forgets what other options paid",
            domain="rate",
            start=0.15,
        ),
    ),
    needs=("learning",),
    tried="always",
    after_choice="kept = self.value[taken].copy()\n"
    "self.value *= 1 - self.forgetting_rate\n"
    "self.value[taken] = kept",
)
_COUNTERFACTUAL = Component(
    name="counterfactual updating",
    about="Learns as if the options that were passed over would have paid the opposite.",
    citation="Gläscher, Hampton and O'Doherty, 2009",
    equation="Q(a) += counterfactual_rate × (2 × initial_value − reward − Q(a)), for each other a on offer",
    parameters=(
        ComponentParameter(
            name="counterfactual_rate",
            about="takes a loss as good news about the other options",
            domain="rate",
            start=0.15,
        ),
    ),
    needs=("learning",),
    tried="always",
    update="kept = self.value[taken].copy()\n"
    "self.value[on_offer] += self.counterfactual_rate * (-reward - self.value[on_offer])\n"
    "self.value[taken] = kept",
)
_UNCERTAINTY_BONUS = Component(
    name="uncertainty bonus",
    about="Explores the options whose values are least certain.",
    citation="Gershman, 2018",
    equation="w(a) += uncertainty_bonus × √V(a)",
    parameters=(
        ComponentParameter(name="uncertainty_bonus", about="seeks out what they know least about"),
    ),
    needs=("uncertainty",),
    brings_needs=True,
    tried="last",
    weigh="weight += self.uncertainty_bonus * np.sqrt(self.variance[on_offer])",
)
_THOMPSON_SAMPLING = Component(
    name="Thompson sampling",
    about="Follows the values more closely as the total uncertainty falls.",
    citation="Gershman, 2018",
    equation="w(a) += thompson_weight × (Q(a) − initial_value) / √(the sum of V over the offer)",
    parameters=(
        ComponentParameter(name="thompson_weight", about="chooses at random only while unsure"),
    ),
    inputs=(PRESENT,),
    needs=("uncertainty",),
    weigh="uncertainty = np.sqrt((present * self.variance[on_offer]).sum(axis=0))\n"
    "weight += self.thompson_weight * self.value[on_offer] / uncertainty",
)
_NOVELTY_BONUS = Component(
    name="novelty bonus",
    about="Is drawn to options that have not been tried in this session.",
    citation="Kakade and Dayan, 2002",
    equation="w(a) += novelty_bonus, until a has been chosen",
    parameters=(ComponentParameter(name="novelty_bonus", about="tries everything once"),),
    memories={"untried": "1.0"},
    weigh="weight += self.novelty_bonus * self.untried[on_offer]",
    after_choice="self.untried[taken] = 0",
)


def components(log: LogContents) -> Iterator[Component]:
    for result in log.results:
        yield from _learners(result, is_sought=True)
        yield from _learners(result, is_sought=False)
    if log.results:
        yield from (_TWO_RATES, _FORGETTING, _COUNTERFACTUAL)
        yield from (_UNCERTAINTY_BONUS, _THOMPSON_SAMPLING)
    yield _NOVELTY_BONUS
