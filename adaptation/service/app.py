"""The service's routes."""

from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    ProcessCollector,
    generate_latest,
)
from pydantic import BaseModel, ValidationError
from pydantic.json_schema import models_json_schema
from starlette.types import ASGIApp

from adaptation.service.forms import (
    Acknowledgement,
    EventBatch,
    NextRequest,
    PlayerTraits,
    Recommendation,
)
from adaptation.service.guard import ServiceGuard
from adaptation.service.intake import BadRequest
from adaptation.service.keeping import UnknownGame
from adaptation.service.service import LiveService
from infra.errors import CannotWrite, PlaytellError, first_problem
from warehouse.events.forms import checked_name
from warehouse.upkeep.forgetting import UnknownPlayer

Body = TypeVar("Body", bound=BaseModel)

_GAME = "/v1/games/{game}"
_PLAYER = _GAME + "/players/{player:path}"  # A name may hold a slash.
_STATUSES = {BadRequest: 422, UnknownGame: 404, UnknownPlayer: 404, CannotWrite: 503}
_SCHEMAS = "#/components/schemas/{model}"


async def _body(request: Request, form: type[Body]) -> Body:
    """It is read as JSON whatever its declared type, so that a plain `curl -d` works."""
    try:
        return form.model_validate_json(await request.body() or b"{}")
    except ValidationError as error:
        raise BadRequest(f"{first_problem(error)}.") from None


def _takes(form: type[BaseModel]) -> dict[str, Any]:
    schema = {"$ref": _SCHEMAS.format(model=form.__name__)}
    return {"requestBody": {"content": {"application/json": {"schema": schema}}}}


def _player(given: str) -> str:
    try:
        return checked_name(given)
    except ValueError as error:
        raise BadRequest(f"The player is not a name: {error}.") from None


async def _refused(_request: Request, error: Exception) -> Response:
    status = _STATUSES.get(type(error), 500)
    return JSONResponse(
        {"detail": str(error)}, status, {"Retry-After": "5"} if status == 503 else None
    )


def _complete_description(app: FastAPI) -> None:
    """Add the token and the requests' bodies, which FastAPI does not see, to the OpenAPI description."""
    description = app.openapi()
    forms = models_json_schema(
        [(EventBatch, "validation"), (NextRequest, "validation")], ref_template=_SCHEMAS
    )
    description["components"]["schemas"] |= forms[1]["$defs"]
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}]


def make_service_app(service: LiveService, token: str) -> ASGIApp:
    # FastAPI's own pages of documentation would load scripts from another host.
    app = FastAPI(
        title="playtell", version="1", lifespan=service.running, docs_url=None, redoc_url=None
    )
    app.add_exception_handler(PlaytellError, _refused)
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    events_seen = Counter(
        "playtell_events", "Events, by what became of them.", ["fate"], registry=registry
    )
    log_size = Gauge(
        "playtell_event_log_entries", "Entries that are still in the event log.", registry=registry
    )
    failures = Gauge(
        "playtell_upkeep_failures", "Failures to move events, refit or load.", registry=registry
    )
    failures.set_function(lambda: service.keeper.upkeep_failures)

    @app.post(f"{_PLAYER}/next", response_model=Recommendation, openapi_extra=_takes(NextRequest))
    async def recommend(request: Request, game: str, player: str) -> Response:
        """Give the player's next level or difficulty."""
        return JSONResponse(
            await service.recommend(game, _player(player), await _body(request, NextRequest))
        )

    @app.post(f"{_GAME}/events", response_model=Acknowledgement, openapi_extra=_takes(EventBatch))
    async def events(request: Request, game: str) -> Response:
        """Store events. They are on the disk when this answers. If any is bad, none is stored."""
        receipt = await service.record(game, (await _body(request, EventBatch)).events)
        for fate, count in receipt._asdict().items():
            events_seen.labels(fate).inc(count)
        return JSONResponse(receipt._asdict())

    @app.get(_PLAYER, response_model=PlayerTraits)
    async def traits(game: str, player: str) -> Response:
        """Give the player's traits. Someone unknown has those of the population."""
        return JSONResponse(await service.profile(game, _player(player)))

    @app.delete(_PLAYER, status_code=204)
    async def forget(game: str, player: str) -> None:
        """Delete the player's data and all that was derived from it. It cannot be undone."""
        await service.forget(game, _player(player))

    @app.get("/healthz", openapi_extra={"security": []})
    async def health() -> Response:
        """Answer, as long as the service is up."""
        return JSONResponse({"status": "ok"})

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Give metrics in Prometheus's format."""
        log_size.set(await service.intake.in_turn(service.intake.log.size))
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    _complete_description(app)
    return ServiceGuard(app, token, registry)
