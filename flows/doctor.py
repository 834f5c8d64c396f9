"""Checking everything that playtell depends on. Each check returns what it found, or raises."""

import os
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from infra.actors.pool import actor_pool
from infra.errors import PlaytellError
from infra.loops import run_to_end
from infra.orchestration.session import prefect_session
from infra.settings import setting
from warehouse import Workspace
from warehouse.storage.folder import Folder
from warehouse.storage.landing import Writer
from warehouse.upkeep.checking import problems_in
from warehouse.upkeep.generations import batches_of

_LEAST_FREE_BYTES = 200_000_000
_MANY_BATCHES = 1000


def _workspace(path: Path) -> str:
    if not any(path.glob("[!.]*")):
        return f"{path} has not been made yet"
    if problems := list(problems_in(Workspace(path))):
        raise PlaytellError("\n".join(problems))
    if (free := shutil.disk_usage(path).free) < _LEAST_FREE_BYTES:
        raise PlaytellError(f"The disk of {path} has only {free / 1e6:.0f} MB free.")
    Writer(path)
    batches = len(batches_of(Folder(path).generation()))
    advice = "; `playtell compact` would speed up queries" if batches > _MANY_BATCHES else ""
    return f"{path}: {batches:,} batches, all whole, and {free / 1e9:,.0f} GB free{advice}"


def _ray(_path: Path) -> str:
    with actor_pool(setting("workers")) as pool:
        hosts = set(pool.map(socket.gethostname, [()] * 4 * pool.size))
        return (
            f"{pool.size} actors, and those on {', '.join(sorted(hosts))} answered with this code"
        )


def _prefect(_path: Path) -> str:
    with tempfile.TemporaryDirectory() as home, prefect_session(Path(home)):
        return (
            "the server at PREFECT_API_URL answers"
            if os.environ.get("PREFECT_API_URL")
            else "a private server starts"
        )


def _model(_path: Path) -> str:
    """It asks only for the list of models, which costs nothing."""
    import openai

    from infra.llm.endpoint import Endpoint
    from infra.llm.replies import one_line

    if not ((model := setting("model")) or setting("base_url")):
        return "none is set, so none was contacted"
    (endpoint := Endpoint.from_settings()).require_key()

    async def listed() -> list[str]:
        async with endpoint.client(timeout=15) as client:
            return [entry.id for entry in (await client.models.list()).data]

    try:
        names = run_to_end(listed())
    except openai.NotFoundError:
        return f"{endpoint.name} answers, but does not list its models"
    except (openai.OpenAIError, AttributeError, TypeError, ValueError) as error:
        cause = one_line(endpoint.redact(str(error.__cause__ or error)))
        raise PlaytellError(
            f"{endpoint.name}: {cause}. Check OPENAI_BASE_URL and OPENAI_API_KEY."
        ) from None
    if model and model not in names:
        raise PlaytellError(
            f"{endpoint.name} does not list {model!r}. It has: {one_line(', '.join(names))}"
        )
    return f"{endpoint.name} lists {model or f'{len(names)} models'}"


CHECKS: dict[str, Callable[[Path], str]] = {
    "workspace": _workspace,
    "ray": _ray,
    "prefect": _prefect,
    "model": _model,
}


def examine(path: Path, names: list[str]) -> Iterator[tuple[str, bool, str]]:
    for name in names or CHECKS:
        try:
            yield name, True, CHECKS[name](path)
        except PlaytellError as error:
            yield name, False, str(error)
