"""The options of commands that can use a language model."""

import json
import os
from typing import TYPE_CHECKING, Any

import click

from flows.cli.options import Count, stacked
from infra.errors import PlaytellError, first_problem
from infra.settings import OF_MODELS, setting

if TYPE_CHECKING:
    from infra.llm.options import ModelOptions

_NAMES = (*OF_MODELS, "params", "concurrency", "timeout", "attempts")


def _params(_context: Any, _option: Any, pairs: tuple[str, ...]) -> dict[str, Any] | None:
    params: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not (name and equals):
            raise click.BadParameter("write KEY=VALUE, as in temperature=0.2.")
        try:
            json.dumps(value := json.loads(text), allow_nan=False)
        except ValueError:
            value = text
        params[name] = value
    return params or None


def _base_url(_context: Any, _option: Any, url: str | None) -> None:
    if url:  # an address may hold credentials, so it stays out of every stored or logged value
        os.environ["OPENAI_BASE_URL"] = url


model_options = stacked(
    click.option("--model", metavar="NAME", help="The model. [default: $PLAYTELL_MODEL]"),
    click.option(
        "--base-url",
        metavar="URL",
        expose_value=False,
        callback=_base_url,
        help="An OpenAI-compatible server. [default: $OPENAI_BASE_URL, else OpenAI]",
    ),
    click.option(
        "--param",
        "params",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_params,
        help="Add this to each request. The value is JSON or text. Repeatable.",
    ),
    click.option(
        "--price-in", type=float, metavar="X", help="The price of a million input tokens."
    ),
    click.option("--price-out", type=float, metavar="X", help="The same for output tokens."),
    click.option("--max-cost", type=float, metavar="X", help="Spend no more than this."),
    click.option("--max-tokens", type=Count(1, 10**15), metavar="N", help="Use no more in all."),
    click.option("--rpm", type=float, metavar="N", help="At most this many requests a minute."),
    click.option("--tpm", type=float, metavar="N", help="At most this many tokens a minute."),
    click.option("--concurrency", type=Count(1, 1000), metavar="N", help="At most. [default: 256]"),
    click.option("--timeout", type=float, metavar="S", help="For one request. [default: 600]"),
    click.option(
        "--attempts", type=Count(1, 100), metavar="N", help="For one request. [default: 10]"
    ),
)


def take_model(options: dict[str, Any], configured: bool = True) -> "ModelOptions | None":
    """Remove the model's options from a command's. None if no model is named.

    With `configured` off, only `--model` names one, and the settings' model does not.
    """
    from pydantic import ValidationError

    from infra.llm.options import ModelOptions

    given = {name: options.pop(name) for name in _NAMES}
    if not configured and not given["model"]:
        return None
    given |= {name: setting(name, given[name]) for name in OF_MODELS}
    if not given["model"]:
        return None
    try:
        return ModelOptions(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise PlaytellError(f"{first_problem(error)}.") from None
