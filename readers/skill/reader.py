"""The name `skill`, which `read` accepts although that model reads attempts, and not decisions."""

from readers.interface import Materials, Reader
from readers.registry import Unsuited, register
from readers.skill import NAME


@register(NAME, takes=["logs"], usual=False)
def _build(materials: Materials) -> Reader:
    raise Unsuited(f"{NAME} reads imported attempts, and this needs a reader of a game's traits.")
