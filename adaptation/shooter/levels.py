"""Making levels on the actors, once each."""

import asyncio
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from adaptation.shooter.generation import procedural
from adaptation.shooter.generation.draft import Draft
from adaptation.shooter.generation.orders import GeneratedLevel, LevelOrder, fill_all
from adaptation.shooter.target import EASIEST, HARDEST, DifficultyTarget
from infra.digests import derive_seed, digest
from infra.errors import PlaytellError
from infra.event_loop import run_to_end
from infra.progress import progress
from sim.lab import Lab
from sim.shooter.level import StoredLevel
from warehouse.storage.batches import rows_of, table_of

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel

_CHUNK = 500  # the most levels in one call to an actor


def director_name(model: "LanguageModel | None") -> str:
    if model is None:
        return procedural.NAME
    options = model.account.options
    return f"llm:{options.model}" + (f"-{digest(options.params)[:8]}" if options.params else "")


async def _llm_drafts(
    model: "LanguageModel", orders: Sequence[LevelOrder]
) -> list[Draft | BaseException]:
    from adaptation.shooter.generation import llm_director
    from infra.llm.client import LiveClient

    async with LiveClient(model.account) as client:
        asking = (
            llm_director.draft(client, o.profile, o.target.intensity, o.seed, o.player)
            for o in orders
        )
        return await asyncio.gather(*asking, return_exceptions=True)


def _commit(lab: Lab, made: Sequence[GeneratedLevel]) -> None:
    specs = {one.level.key: one.level.spec for one in made}
    lab.writer.land_tables(
        generated_levels=rows_of("generated_levels", [one.facts for one in made]),
        levels=table_of(
            "levels",
            level=list(specs),
            game=lab.game.name,
            game_version=lab.game.version,
            spec=list(specs.values()),
        ),
    )


def _filled(
    lab: Lab, work: list[tuple[LevelOrder, Draft | None]]
) -> Iterable[list[GeneratedLevel]]:
    if len(work) <= 1:  # One level is not worth starting Ray for.
        return [fill_all(work)]
    size = min(_CHUNK, math.ceil(len(work) / lab.pool.size))
    return lab.pool.map(fill_all, ([work[i : i + size]] for i in range(0, len(work), size)))  # type: ignore[misc]


def make_levels(
    lab: Lab, label: str, orders: Sequence[LevelOrder], model: "LanguageModel | None" = None
) -> list[StoredLevel]:
    """Load or make each order's level. A given model is the director, and nothing stands in if it fails."""
    orders = [order._replace(director=director_name(model)) if model else order for order in orders]
    ids = [order.id for order in orders]
    made_before = lab.writer.committed_keys("generated_levels").intersection(ids)
    sql = """SELECT order_id, level, spec FROM generated_levels JOIN levels USING (level)
             WHERE order_id IN (SELECT unnest(?::VARCHAR[]))"""
    stored = lab.workspace.rows(sql, [list(made_before)]) if made_before else []
    levels = {row["order_id"]: StoredLevel(row["level"], row["spec"]) for row in stored}
    missing = list(
        {i: order for i, order in zip(ids, orders, strict=True) if i not in levels}.values()
    )
    drafts = run_to_end(_llm_drafts(model, missing)) if model and missing else [None] * len(missing)
    work = [
        (order, draft)
        for order, draft in zip(missing, drafts, strict=True)
        if not isinstance(draft, BaseException)
    ]
    with progress(label, len(work)) as advance:
        for made in _filled(lab, work):
            _commit(lab, made)
            levels |= {one.facts["order_id"]: one.level for one in made}
            advance(len(made))
    failures = [draft for draft in drafts if isinstance(draft, BaseException)]
    if failures:
        raise PlaytellError(
            f"The director gave no draft for {len(failures):,} of {len(orders):,} levels: "
            f"{str(failures[0]).rstrip('.')}. Finished levels are kept."
        )
    return [levels[order_id] for order_id in ids]


def random_orders(lab: Lab, purpose: str, count: int) -> list[LevelOrder]:
    """Order levels for random profiles, over the whole range of difficulty."""
    return [
        LevelOrder(
            lab.random_traits(purpose, "profile", i),
            DifficultyTarget.at(round(lab.rng(purpose, i).uniform(EASIEST, HARDEST), 3)),
            derive_seed(lab.seed, purpose, "level", i),
            refined=False,
        )
        for i in range(count)
    ]
