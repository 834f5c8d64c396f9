"""The shooter as the rest of playtell sees it: traits, measures, features and wording."""

from sim.shooter import constants as c
from sim.shooter.layout import POLICIES
from sim.shooter.level import BUILT_IN
from sim.shooter.probes import SHORT_PROBES
from warehouse.games.description import Challenge, Feature, Game, Gauge, Measure, Trait, Wording

_A_MINUTE = 60.0 * c.FPS

TRAITS = (
    Trait(
        name="dodge",
        about="keeps clear of enemy fire",
        signature="hit_rate",
        direction=-1,
        chances=("bullets_fired",),
        evidence="was hit {hits} times and grazed {grazes} times by {bullets_fired} bullets",
        scoring="Go by hits a minute of normal flight, not by final HP or the outcome. Under the "
        "usual fire, 12 or more is about 0, 10 is 0.2, 7 is 0.4, 4 is 0.6 and under 2 is 0.8 to 1.",
    ),
    Trait(
        name="collector",
        about="goes out of the way for orbs and gifts",
        signature="orb_pickup_share",
        direction=1,
        chances=("orbs_picked", "orbs_expired", "gifts_picked", "gifts_expired"),
        evidence="took {orbs_picked} of {orbs_spawned} orbs and {gifts_picked} of {gifts_spawned} "
        "gifts on offer",
        scoring="Go by orbs picked over orbs spawned. Half are picked by accident, so 0.5 is about "
        "0, 0.7 is 0.5 and 0.9 is 1.",
    ),
    Trait(
        name="aggression",
        about="presses up the screen to fight",
        signature="mean_y",
        direction=-1,
        chances=("flight_frames",),
        evidence="flew at the front for {front_frames} of {flight_frames} frames, and engaged "
        "{enemies_engaged} of {enemies_spawned} enemies",
        scoring="Go by position in normal flight, then by engagement, and discount berserk kills. "
        "Always back (y near 630) is 0 to 0.2, middle (y near 555) is 0.5, and front (y under 490) "
        "is 0.8 to 1.",
    ),
    Trait(
        name="skill",
        about="uses missiles and berserk when there is an opening",
        signature="ability_rate",
        direction=1,
        chances=("missile_offers", "berserk_offers"),
        evidence="used {missiles_used} of {missile_offers} missile offers and {berserks_used} of "
        "{berserk_offers} berserk offers",
        scoring="Work out uses over offers, for both abilities together: that share is the score. "
        "Leave out moments with no missile in stock, and on an empty screen go by missiles alone. "
        "Berserk 5.5 times a minute or more is 0.9 to 1, 4 times is 0.5, and under 2.5 is 0 to 0.2.",
    ),
)


def _done(name: str, label: str | None, about: str) -> Measure:
    return Measure(name=name, label=label, about=about)


def _offered(name: str, label: str, about: str) -> Measure:
    return Measure(name=name, label=label, about=about, opportunity=True)


def _total(name: str, label: str, about: str) -> Measure:
    return Measure(name=name, label=label, about=about, place="totals")


MEASURES = (
    _total("frames", "frames played", "Frames played."),
    _total("berserk_frames", "frames berserk", "Frames spent berserk, and so invulnerable."),
    _done("exposed_frames", None, "Frames not spent berserk."),
    _total("flight_frames", "frames of normal flight", "Exposed frames before the boss."),
    _total("flight_hits", "hits in normal flight", "Hits before the boss."),
    _done("front_frames", None, f"Frames of normal flight with y under {c.FRONT_Y:g}."),
    _done("back_frames", None, f"Frames of normal flight with y over {c.BACK_Y:g}."),
    _done("y_sum", None, "The ship's y, summed over normal flight."),
    _done("y_squares", None, "The square of the ship's y, summed over normal flight."),
    _done("bullet_distance_sum", None, f"Pixels to the nearest bullet, to {c.FAR:g}, summed."),
    _offered("bullets_fired", "enemy bullets", "Bullets that enemies fired."),
    _done("volleys", None, "Volleys that enemies fired."),
    _done("aimed_volleys", None, "Volleys that were aimed at the ship."),
    _done("volley_speed_sum", None, "Their speeds, summed, in tenths of a pixel a frame."),
    _done("danger_frames", None, "Frames with a bullet within 110 pixels."),
    _done("flown_across", None, "Pixels flown left and right."),
    _done("flown_along", None, "Pixels flown up and down."),
    _done("stray_frames", None, f"Frames with y under {c.USUAL_TOP:g} or over {c.USUAL_BOTTOM:g}."),
    _done("dry_presses", None, "Frames with an ability's button down while it was not ready."),
    _done("threat_frames", None, "Frames with a bullet near, and on course to hit within 0.25 s."),
    _done("threats", None, "Unbroken spells of such frames."),
    _done("aimed_spawned", None, "Enemies that aim, among those spawned."),
    _done("strong_spawned", None, "Gunners among those spawned."),
    _done("slanted_spawned", None, "Enemies that came in at a slant."),
    _done("enemy_hp_spawned", None, "The HP of all enemies spawned."),
    _done("peak_enemies", None, "The most enemies on screen at once."),
    _done("placed_orbs", None, "Orbs that the level offered without a kill."),
    _done("placed_orb_checks", None, "Looks at such an orb while it waited, three a second."),
    _done("placed_orb_danger_sum", None, "The danger where it lay at each look, in hundredths."),
    _done("hits", "hits", "Hits that cost HP."),
    _done("grazes", "grazes", "Bullets that passed close and missed."),
    _offered("enemies_spawned", "enemies spawned", "Enemies that came on screen."),
    _done("enemies_engaged", None, "Enemies that the gun struck."),
    _done("gun_kills", "gun kills", "Enemies shot down outside berserk."),
    _done("berserk_kills", "berserk kills", "Enemies shot down during berserk."),
    _done("missile_kills", "missile kills", "Enemies destroyed by missiles."),
    _offered("enemies_escaped", "escaped", "Enemies that left alive."),
    _offered("orbs_spawned", "orbs spawned", "Orbs that appeared."),
    _done("orbs_picked", "orbs picked", "Orbs taken."),
    _offered("orbs_expired", "orbs expired", "Orbs left to expire."),
    Measure(
        name="gifts_spawned",
        label="gifts spawned",
        about="Gifts that appeared.",
        place="totals",
        opportunity=True,
    ),
    _total("gifts_picked", "gifts picked", "Gifts taken."),
    _done("gifts_expired", None, "Gifts left to expire."),
    Measure(
        name="missile_offers",
        label="missile offers",
        about="Missile offers that were taken or declined.",
        place="totals",
        opportunity=True,
    ),
    _total("missiles_used", "missiles launched", "Missiles launched."),
    Measure(
        name="berserk_offers",
        label="berserk offers",
        about="Berserk offers that were taken or declined.",
        place="totals",
        opportunity=True,
    ),
    _total("berserks_used", "berserks started", "Times that berserk was started."),
    Measure(name="final_hp", label="final HP", about="HP at the end.", place="header"),
    Measure(name="missiles_left", label="missiles left", about="Stock at the end.", place="header"),
    _done("enemies_left", None, "Enemies on screen at the end."),
    _done("orbs_left", None, "Orbs waiting at the end."),
    _done("gifts_left", None, "Gifts waiting at the end."),
)


def _ratio(name: str, about: str, count: str, per: str, scale: float = 1.0) -> Feature:
    return Feature(name=name, about=about, count=tuple(count.split()), per=(per,), scale=scale)


_KILLS = "gun_kills berserk_kills missile_kills"
FEATURES = (
    _ratio("hit_rate", "hits a minute of normal flight", "flight_hits", "flight_frames", _A_MINUTE),
    _ratio("graze_rate", "grazes a minute", "grazes", "frames", _A_MINUTE),
    _ratio("bullet_distance", "mean pixels to the nearest bullet", "bullet_distance_sum", "frames"),
    _ratio("gun_kill_conversion", "gun kills per enemy", "gun_kills", "enemies_spawned"),
    _ratio("kill_conversion", "kills of any kind per enemy", _KILLS, "enemies_spawned"),
    _ratio("kill_rate", "kills a minute", _KILLS, "frames", _A_MINUTE),
    _ratio("escape_share", "share of enemies that escaped", "enemies_escaped", "enemies_spawned"),
    _ratio("orb_pickup_share", "share of orbs picked", "orbs_picked", "orbs_spawned"),
    _ratio("orb_expired_share", "share of orbs that expired", "orbs_expired", "orbs_spawned"),
    _ratio("gift_rate", "share of gifts picked", "gifts_picked", "gifts_spawned"),
    _ratio("missile_rate", "share of missile offers taken", "missiles_used", "missile_offers"),
    _ratio("berserk_rate", "share of berserk offers taken", "berserks_used", "berserk_offers"),
    _ratio(
        "ability_rate",
        "abilities used per exposed minute",
        "missiles_used berserks_used",
        "exposed_frames",
        _A_MINUTE,
    ),
    _ratio("mean_y", "mean y in normal flight", "y_sum", "flight_frames"),
    Feature(
        name="sd_y",
        about="standard deviation of y in normal flight",
        count=("y_sum",),
        per=("flight_frames",),
        squares=("y_squares",),
    ),
    _ratio("front_share", "share of normal flight at the front", "front_frames", "flight_frames"),
    _ratio("invulnerable_share", "share of time spent berserk", "berserk_frames", "frames"),
)


def _cue(count: str, per: str = "") -> Feature:
    name = f"{count} per {per}" if per else count
    return Feature(name=name, about=name, count=tuple(count.split()), per=tuple(per.split()))


# What was done, against what was on offer and in what conditions. Nothing here depends on the rhythm
# of a bot's turns.
CUES = (
    _cue("hits", "exposed_frames"),
    _cue("flight_hits", "flight_frames"),
    _cue("hits", "aimed_volleys"),
    _cue("hits", "bullets_fired"),
    _cue("hits", "hits grazes"),
    _cue("grazes", "bullets_fired"),
    _cue("hits", "threats"),
    _cue("threat_frames", "threats"),
    _cue("threat_frames", "bullets_fired"),
    _cue("orbs_picked gifts_picked", "orbs_picked orbs_expired gifts_picked gifts_expired"),
    _cue("gifts_picked", "gifts_spawned"),
    _cue("enemies_engaged", "enemies_spawned"),
    _cue("enemies_escaped", "enemies_spawned"),
    _cue("missiles_used berserks_used", "missile_offers berserk_offers"),
    _cue("berserk_frames", "frames"),
    _cue("y_sum", "flight_frames"),
    # Exposure.
    _cue("frames"),
    _cue("flight_frames"),
    _cue("missile_offers berserk_offers"),
    _cue("orbs_spawned"),
    _cue("threats"),
    # Conditions.
    _cue("bullets_fired", "frames"),
    _cue("aimed_volleys", "frames"),
    _cue("bullets_fired", "volleys"),
    _cue("volley_speed_sum", "volleys"),
    _cue("enemies_spawned", "frames"),
    _cue("aimed_spawned", "enemies_spawned"),
    _cue("strong_spawned", "enemies_spawned"),
    _cue("slanted_spawned", "enemies_spawned"),
    _cue("orbs_spawned", "frames"),
    _cue("placed_orbs", "orbs_spawned"),
    _cue("placed_orb_danger_sum", "placed_orb_checks"),
)
HABITS = (
    _cue("flown_across", "frames"),
    _cue("flown_along", "frames"),
    _cue("stray_frames", "frames"),
    _cue("dry_presses", "frames"),
    _cue("missiles_used", "frames"),
    *(feature for feature in FEATURES if feature.name in ("sd_y", "bullet_distance")),
)

# What a player can see of a level, and how hard it feels.
SIGHTS = (
    _ratio("enemies a minute", "", "enemies_spawned", "frames", _A_MINUTE),
    _ratio("share of enemies that aim", "", "aimed_spawned", "enemies_spawned"),
    _ratio("share of gunners", "", "strong_spawned", "enemies_spawned"),
    _ratio("share at a slant", "", "slanted_spawned", "enemies_spawned"),
    _ratio("HP of an enemy", "", "enemy_hp_spawned", "enemies_spawned"),
    _ratio("bullets a minute", "", "bullets_fired", "frames", _A_MINUTE),
    _ratio("bullet speed", "", "volley_speed_sum", "volleys"),
    _ratio("free orbs a minute", "", "placed_orbs", "frames", _A_MINUTE),
    _ratio("gifts a minute", "", "gifts_spawned", "frames", _A_MINUTE),
    _ratio("own hits a minute", "", "hits", "frames", _A_MINUTE),
)

WORDING = Wording(
    rules=(
        f"A vertically scrolling shooter, {c.WIDTH:g} pixels wide and {c.HEIGHT:g} high, with y "
        "growing downward. Enemies come from the top, and the ship fires upward by itself. It has "
        f"{c.MAX_HP} HP and loses {c.HIT_DAMAGE} with each hit. A bullet that passes close is a "
        "graze. Gun kills throw out orbs, which wait to one side of the ship and soon expire. Gifts "
        "upgrade the gun or add a missile. A missile wipes out all bullets and damages every enemy; "
        f"the stock is limited. Berserk gives {c.BERSERK_FRAMES // c.FPS} s of invulnerability and "
        f"stronger shots, at most once in {c.BERSERK_CYCLE_FRAMES // c.FPS} s. An ability is on "
        "offer only when it is ready. Normal flight is the time before the boss, outside berserk. "
        "Killing the boss is a WIN, losing all HP a LOSS, and running out of time a TIMEOUT."
    ),
    events={
        "hit": "hit, HP now {value}",
        "launch": "missile launched, {value} left",
        "berserk": "berserk started",
        "orb_pickup": "orb picked up",
        "gun_pickup": "gun upgrade picked up",
        "missile_pickup": "missile picked up",
        "boss_phase": "boss phase {value}",
        "pace": "enemy fire paced to {value}%",
    },
    gauges=(
        Gauge(
            label="position",
            total="y_sum",
            per="flight_frames",
            unit="px from the top",
            cuts=(c.FRONT_Y, c.BACK_Y),
            bands=("front", "middle", "back"),
        ),
        Gauge(
            label="nearest bullet",
            total="bullet_distance_sum",
            per="frames",
            unit="px",
            cuts=(140.0, 190.0),
            bands=("close", "near", "far"),
        ),
    ),
    constants=(
        f"{c.FPS} frames are one second and {_A_MINUTE:g} one minute. A hit costs {c.HIT_DAMAGE} "
        f"of {c.MAX_HP} HP. Berserk can start every {c.BERSERK_CYCLE_FRAMES // c.FPS} s."
    ),
    totals=(
        "Position is the ship's mean y in normal flight, so a smaller number is further forward. Nearest bullet is the "
        "mean distance to the closest one. An offer is a moment, checked every 5 s, at which an ability was ready and "
        "had a target. Using one at any other time also counts as an offer. An "
        "enemy escapes if it leaves the screen alive."
    ),
    scoring={
        "dodge": "Rate: 3600 × hits in normal flight / frames of normal flight. 12 or more is 0, 10 is 0.2, 7 is 0.4, "
        "4 is 0.6, 2 is 0.8 and under 1 is 0.9.",
        "collector": (
            "Rate: orbs picked / orbs spawned. Half are picked by accident, so "
            "0.5 is 0, 0.7 is 0.5 and 0.9 is 1."
        ),
        "aggression": "Go by position: 630 is 0, 605 is 0.2, 555 is 0.5, 485 is 0.8 and 420 is 1.",
        "skill": (
            "Rate: (missiles launched + berserks started) / (missile offers + "
            "berserk offers). That rate is the score."
        ),
    },
    declines=("ignore", "leave", "hold"),
    private=("wants_pickups", "wants_fight", "decide_at", "patrol_x", "target_x", "target_y"),
)

GAME = Game(
    name="shooter",
    version=c.VERSION,
    traits=TRAITS,
    measures=MEASURES,
    features=FEATURES,
    cues=CUES,
    habits=HABITS,
    mannerisms=tuple(cue.name for cue in CUES if "threat" in cue.name or "graze" in cue.name),
    wording=WORDING,
    policies=POLICIES,
    levels=BUILT_IN,
    probes={"probe": "collector"},
    short_probes=tuple(SHORT_PROBES),
    challenge=Challenge(measure="hits", band=(2.8, 7.3), lost="LOSS", a_minute=True, trait="dodge"),
    clock="frames",
    clock_per_minute=_A_MINUTE,
    state_table="shooter_state",
)
