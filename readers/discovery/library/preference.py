"""Components that say what an option's attributes, or a result, are worth to a person."""

import itertools
from collections.abc import Iterator

from readers.discovery.library.columns import LogColumn, LogContents
from readers.discovery.library.component import Component, ComponentParameter


def _weight_name(column: LogColumn) -> str:
    return f"weight on {column.words}"


def _attribute_weight(column: LogColumn) -> Component:
    name = f"weight_on_{column.slug}"
    return Component(
        name=_weight_name(column),
        about="Weighs this attribute of the options.",
        citation="McFadden, 1974",
        equation=f"w(a) += {name} × {column.words}(a) / {column.unit:g}",
        parameters=(ComponentParameter(name=name, about=f"favours more of {column.words}"),),
        inputs=(column.as_attribute,),
        weigh=f"weight += self.{name} * {column.as_attribute.name}",
    )


def _utilities(column: LogColumn, is_result: bool) -> Iterator[Component]:
    """Curvature and loss aversion, of an attribute or of the reward that is learnt from."""
    if is_result:
        amount, stage, needed = "reward", "appraise", f"learning from {column.slug}"
        words, slug = f"the result {column.words}", "in_reward"
    else:
        amount, stage, needed = column.as_attribute.name, "perceive", _weight_name(column)
        words, slug = column.words, f"of_{column.slug}"

    def utility(
        name: str, about: str, equation: str, code: str, of: ComponentParameter
    ) -> Component:
        return Component.model_validate(
            {
                "name": f"{name} in {words}",
                "about": about,
                "citation": "Tversky and Kahneman, 1992",
                "equation": equation,
                "parameters": [of],
                "needs": [needed],
                stage: f"{amount} = {code}",
            }
        )

    if column.is_amount:
        exponent = f"curvature_{slug}"
        yield utility(
            "curvature",
            "Values an amount by a power of its size.",
            f"x becomes sign(x) × |x| ^ {exponent}, where x is {words} / {column.unit:g}",
            f"np.sign({amount}) * np.abs({amount}) ** self.{exponent}",
            ComponentParameter(
                name=exponent,
                about=f"tells large values of {words} apart more than small ones",
                domain="positive",
                start=1.0,
                width=1.0,
            ),
        )
    if column.has_losses:
        factor = f"loss_aversion_{slug}"
        yield utility(
            "loss aversion",
            "Weighs a loss differently from a gain of the same size.",
            f"x ×= {factor} if x < 0, where x is {words}",
            f"np.where({amount} < 0, self.{factor} * {amount}, {amount})",
            ComponentParameter(
                name=factor,
                about=f"minds losses in {words} more than gains",
                domain="positive",
                start=1.0,
                width=1.5,
            ),
        )


def _discounting(amount: LogColumn, delay: LogColumn) -> Component:
    name = f"discount_rate_of_{delay.slug}"
    worth, wait = amount.as_attribute.name, f"delay_{delay.slug}"
    return Component(
        name=f"discounting of {amount.words} by {delay.words}",
        about="Values an amount less the longer its delay, along a hyperbola.",
        citation="Mazur, 1987",
        equation=f"{amount.words}(a) /= 1 + {name} × {delay.words}(a) / {delay.unit:g}",
        parameters=(
            ComponentParameter(
                name=name, about=f"is put off by {delay.words}", domain="positive", start=0.5
            ),
        ),
        # The delay has a name of its own, since other components may transform it as an attribute.
        inputs=(delay.as_attribute.model_copy(update={"name": wait}),),
        needs=(_weight_name(amount),),
        brings_needs=True,
        tried="last",
        perceive=f"{worth} = {worth} / (1 + self.{name} * np.abs({wait}))",
    )


def _probability_weighting(amount: LogColumn, probability: LogColumn) -> Component:
    name = f"risk_aversion_by_{probability.slug}"
    worth, odds = amount.as_attribute.name, f"probability_{probability.slug}"
    # The unit is the certain value: 1, or 100 for a percentage.
    certain = probability._replace(unit=1.0 if probability.values[-1] <= 1 else 100.0)
    return Component(
        name=f"weighting of {amount.words} by {probability.words}",
        about="Values an amount by a power of its probability. A power of 1 gives the expected value.",
        citation="Kahneman and Tversky, 1979",
        equation=f"{amount.words}(a) ×= ({probability.words}(a) / {certain.unit:g}) ^ {name}",
        parameters=(
            ComponentParameter(
                name=name, about="shuns long odds", domain="positive", start=1.0, width=1.5
            ),
        ),
        inputs=(certain.as_attribute.model_copy(update={"name": odds}),),
        needs=(_weight_name(amount),),
        brings_needs=True,
        tried="last",
        perceive=f"{worth} = {worth} * np.abs({odds}) ** self.{name}",
    )


def _second_result(main: LogColumn, other: LogColumn) -> Component:
    name, variable = f"worth_of_{other.slug}", f"result_{other.slug}"
    return Component(
        name=f"{other.words} as part of {main.words}",
        about="Counts a second column of results toward the reward, as when gains and losses are logged apart.",
        citation="Busemeyer and Stout, 2002",
        equation=f"reward += {name} × {other.words} / {other.unit:g}, about its mean",
        parameters=(ComponentParameter(name=name, about=f"welcomes {other.words}", width=2.0),),
        inputs=(other.as_result(variable, is_centred=True),),
        needs=(f"learning from {main.slug}",),
        appraise=f"reward = reward + self.{name} * {variable}",
    )


def components(log: LogContents) -> Iterator[Component]:
    for column in log.attributes:
        yield _attribute_weight(column)
        yield from _utilities(column, is_result=False)
    for amount, other in itertools.permutations(log.attributes, 2):
        if not amount.is_amount or other.level is not None:
            continue
        if other.origin == 0 and other.values[0] >= 0:
            yield _discounting(amount, other)
            if other.values[-1] <= 1 or other.values[-1] == 100:
                yield _probability_weighting(amount, other)
    for column in log.results:
        yield from _utilities(column, is_result=True)
    for main, other in itertools.permutations(log.results, 2):
        yield _second_result(main, other)
