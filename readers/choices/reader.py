"""The name `tendencies`, which `read` accepts although that model estimates no traits."""

from readers.interface import Materials, Reader
from readers.registry import Unsuited, register

NAME = "tendencies"


@register(NAME, takes=["logs"], usual=False)
def _build(materials: Materials) -> Reader:
    raise Unsuited(f"{NAME} gives random intercepts and slopes, and this needs a reader of traits.")
