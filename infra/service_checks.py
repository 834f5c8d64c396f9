"""Checking the services that playtell depends on. Each check returns what it found, or raises."""

import socket
import tempfile
from pathlib import Path

from infra.actors.pool import actor_pool
from infra.errors import PlaytellError
from infra.event_loop import run_to_end
from infra.orchestration.session import prefect_session
from infra.settings import setting


def check_ray() -> str:
    with actor_pool(setting("workers")) as pool:
        hosts = set(pool.map(socket.gethostname, [()] * 4 * pool.size))
        return (
            f"{pool.size} actors, and those on {', '.join(sorted(hosts))} answered with this code"
        )


def check_prefect() -> str:
    with tempfile.TemporaryDirectory() as home, prefect_session(Path(home)) as server:
        if server.secret:
            return "a private server starts"
        return f"the server at {server.address} lets us in"


def check_model() -> str:
    """Check the model's server by asking for its list of models, which costs nothing."""
    import openai

    from infra.llm.endpoint import Endpoint
    from infra.llm.replies import one_line

    model = setting("model")
    if not (model or setting("base_url")):
        return "none is set, so none was contacted"
    endpoint = Endpoint.from_settings()
    endpoint.require_key()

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
    if model and not {model, f"{model}:latest"} & set(names):
        raise PlaytellError(
            f"{endpoint.name} does not list {model!r}. It has: {one_line(', '.join(names))}"
        )
    return f"{endpoint.name} lists {model or f'{len(names)} models'}"
