"""The opportunity-aware recorder. It sees the world and the controls, and no bot.

A decision's row is written when its offer opens, with the state at that moment, and answered later.
An offer that is cut short (by a missile, or the end of the session) stays open and is not stored,
since the player neither took nor declined it.
"""

from infra.compiling import rule
from sim.shooter import constants as c
from sim.shooter import layout, tallies
from sim.shooter.engine.basics import berserk_ready, is_berserk, missile_ready
from sim.shooter.hazards import danger_at
from sim.shooter.layout import Controls, RecorderState, World
from sim.shooter.openings import (
    BERSERK_CHECK,
    CHECK_FRAMES,
    MISSILE_CHECK,
    berserk_opening,
    missile_opening,
)


@rule
def begin(record: RecorderState) -> None:
    """`record` must be zeroed."""
    record.open_missile = record.open_berserk = -1
    record.last_x, record.last_y = c.START_X, c.START_Y


@rule
def _open(record: RecorderState, world: World, kind: int) -> int:
    row = record.n_decisions
    record.n_decisions += 1
    decision = record.decisions[row]
    decision.frame, decision.kind = world.frame, kind
    decision.hp, decision.missiles = world.ship.hp, world.ship.missiles
    decision.nearest_bullet = int(world.nearest_bullet)
    decision.danger = int(danger_at(world, world.ship.x, world.ship.y) * 100.0 + 0.5)
    decision.enemies, decision.berserk = world.n_visible, is_berserk(world)
    return row


@rule
def _answer(record: RecorderState, row: int, answer: int) -> None:
    """The first answer stands. Ability offers are counted here, so open ones count for nothing."""
    if row < 0 or record.decisions[row].answer != layout.OPEN:
        return
    decision = record.decisions[row]
    decision.answer = answer
    window = record.windows[record.frames // c.WINDOW_FRAMES]
    window.missile_offers += decision.kind == layout.MISSILE_OFFER
    window.berserk_offers += decision.kind == layout.BERSERK_OFFER


@rule
def _follow_ability(
    record: RecorderState, world: World, kind: int, row: int, due: bool, opening: bool, used: bool
) -> int:
    """An offer stands until the next check, and a use without one counts as its own offer.

    Takes and returns the row of the standing offer.
    """
    if due:
        _answer(record, row, layout.DECLINED)
        row = -1
    if opening or (used and row < 0):
        row = _open(record, world, kind)
    if used:
        _answer(record, row, layout.TAKEN)
        row = -1
    return row


@rule
def before_step(record: RecorderState, world: World, controls: Controls) -> None:
    if (controls.missile and not missile_ready(world)) or (
        controls.berserk and not berserk_ready(world)
    ):
        record.windows[record.frames // c.WINDOW_FRAMES].dry_presses += 1
    moment = world.frame % CHECK_FRAMES
    if moment == MISSILE_CHECK or controls.missile:
        due, used = moment == MISSILE_CHECK, controls.missile and missile_ready(world)
        record.open_missile = _follow_ability(
            record,
            world,
            layout.MISSILE_OFFER,
            record.open_missile,
            due,
            missile_opening(world),
            used,
        )
    if moment == BERSERK_CHECK or controls.berserk:
        due, used = moment == BERSERK_CHECK, controls.berserk and berserk_ready(world)
        record.open_berserk = _follow_ability(
            record,
            world,
            layout.BERSERK_OFFER,
            record.open_berserk,
            due,
            berserk_opening(world),
            used,
        )


@rule
def _note_offers(record: RecorderState, world: World, what: int, serial: int) -> None:
    if what == layout.ENEMY_SEEN:
        record.row_of[serial] = _open(record, world, layout.ENEMY_OFFER)
    elif what == layout.ORB_OFFERED:
        record.row_of[serial] = _open(record, world, layout.ORB_OFFER)
    elif what == layout.GIFT_OFFERED:
        record.row_of[serial] = _open(record, world, layout.GIFT_OFFER)
    elif what in (
        layout.ENEMY_ENGAGED,
        layout.ORB_PICKED,
        layout.GUN_PICKED,
        layout.MISSILE_PICKED,
    ):
        _answer(record, record.row_of[serial], layout.TAKEN)
    elif what in (layout.ENEMY_ESCAPED, layout.ORB_EXPIRED, layout.GIFT_EXPIRED):
        _answer(record, record.row_of[serial], layout.DECLINED)


@rule
def _note_event(record: RecorderState, world: World, what: int, amount: int) -> None:
    pickup = what in (layout.ORB_PICKED, layout.GUN_PICKED, layout.MISSILE_PICKED)
    used = what in (layout.LAUNCHED, layout.WENT_BERSERK)
    if pickup or used or what in (layout.HIT, layout.BOSS_PHASE, layout.PACED):
        event = record.events[record.n_events]
        event.frame, event.what, event.amount = world.frame, what, 0 if pickup else amount
        record.n_events += 1


@rule
def after_step(record: RecorderState, world: World) -> None:
    for i in range(world.n_happenings):
        what, subject = world.happenings[i].what, world.happenings[i].subject
        tallies.count_happening(record, world, what, subject)
        _note_offers(record, world, what, subject)
        _note_event(record, world, what, subject)
    tallies.count_frame(record, world)
    record.frames = world.frame


@rule
def take_stock(record: RecorderState, world: World) -> None:
    """Note how things stand. The last call describes the end of the session."""
    record.outcome, record.overflows = world.outcome, world.overflows
    record.final_hp, record.missiles_left = world.ship.hp, world.ship.missiles
    record.enemies_left, record.orbs_left = world.n_visible, 0
    for i in range(world.n_pickups):
        record.orbs_left += world.pickups[i].kind == c.ORB
    record.gifts_left = world.n_pickups - record.orbs_left
