"""The name `tendencies`, which `read` accepts although that model estimates no traits."""

from readers.interface import Materials, Reader
from readers.registry import Unsuited, register

NAME = "tendencies"


@register(NAME, takes=["logs"], usual=False)
def _build(materials: Materials) -> Reader:
    raise Unsuited(f"{NAME} gives leanings toward options, and this needs a reader of traits.")
