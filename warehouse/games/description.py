"""How a game describes itself. Admission, readers, views and the report work from this alone."""

import re
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, computed_field, model_validator

from infra.digests import digest
from infra.errors import PlaytellError
from warehouse.games.priors import Prior

IMPORTED = "imported"  # the version of every game's imported sessions
DEFAULT_KIND = "choice"  # of decisions whose log names none
MAX_OPTIONS = 1000  # in one decision
KNOB = "difficulty set"  # the measure that holds it, in a game whose `play` takes a difficulty


def check_game_name(name: str) -> None:
    if not (name.strip() and name.isprintable() and len(name) <= 100) or name.endswith(".py"):
        raise PlaytellError(
            f"{name[:40]!r} cannot name a game: use 1 to 100 printable characters, not ending in .py."
        )


def tombstone(game: str, player: str) -> str:
    """Give the digest that is kept of a forgotten player, so that an import does not bring them back."""
    return digest("forgotten", game, player)


def own_table_name(game: str, suffix: str) -> str:
    """Name one of a game's own tables. A game whose name is not a plain identifier gets a digest, to keep it unique."""
    if re.fullmatch(r"[a-z][a-z0-9_]*", game) and not game.endswith("_log"):
        return f"{game}_{suffix}"
    words = "_".join(re.findall(r"[a-z][a-z0-9]*", game.lower())) or "game"
    return f"{words[:40]}_{digest(game)[:6]}_{suffix}"


def own_column(name: str) -> str:
    """Rename a game's column if it would clash with a key of its table."""
    return f"{name}_" if name.lower() in ("session_id", "seq", "option") else name


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class TraitCondition(_Value):
    """Marks a trait as the value that a `Player`'s own trait has where a column of state has one value."""

    trait: str  # as the plug-in declares it
    column: str
    value: str
    baseline: str  # the name of the trait for the column's first value

    @property
    def name(self) -> str:
        return f"{self.trait}[{self.value}]"


class Trait(_Value):
    """A latent parameter of a player, which readers estimate."""

    name: str
    about: str
    signature: str | None = None  # the feature that must move with it, if it is to be admitted
    direction: Literal[1, -1] = 1
    scoring: str = ""  # how a language model should turn a transcript into a score
    chances: tuple[str, ...] = ()  # measures that count its opportunities; at zero it is unobserved
    evidence: str = ""  # in plain words, with `{measure}` for each total
    prior: Prior = Prior()
    condition: TraitCondition | None = None


class Measure(_Value):
    """A quantity that is counted in a session."""

    name: str
    about: str
    label: str | None = None  # its name in a transcript, which leaves out measures without one
    place: Literal["header", "windows", "totals"] = "windows"  # window counts are totalled too
    opportunity: bool = False  # tells what was on offer, not what was done
    choice: tuple[str, str] | None = None  # the kind and option, if it counts decisions


class Feature(_Value):
    """A statistic of a session, computed from its measures.

    It is `scale` times the sum of the measures in `count`, divided by the sum of those in `per` if there are
    any. With `squares`, it is the standard deviation of the quantity whose sum is `count`.
    """

    name: str
    about: str
    count: tuple[str, ...]
    per: tuple[str, ...] = ()
    squares: tuple[str, ...] = ()
    scale: float = 1.0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def form(self) -> str:
        return "spread" if self.squares else "ratio" if self.per else "total"


class Gauge(_Value):
    """An average over one window, which a transcript gives exactly or as a named band."""

    label: str
    total: str
    per: str
    unit: str
    cuts: tuple[float, ...]
    bands: tuple[str, ...]  # one more than cuts


class Wording(_Value):
    """The words in which a game's transcripts and prompts are written."""

    rules: str = ""
    events: dict[str, str] = {}  # by kind; `{value}` is the event's value
    gauges: tuple[Gauge, ...] = ()
    constants: str = ""  # what turns the totals into rates
    totals: str = ""  # for the compact prompt: what the totals mean, where their labels do not say
    # For the compact prompt: a rule that scores each trait from the totals.
    scoring: dict[str, str] = {}
    declines: tuple[str, ...] = ()  # the options that mean doing nothing
    private: tuple[str, ...] = ()  # internals of the bots, which no transcript may hold
    # The words that a transcript may hold, even if a trait has the same name.
    vocabulary: tuple[str, ...] = ()


class Challenge(_Value):
    """The measure that adaptation keeps within a range, and that range."""

    measure: str
    band: tuple[float, float]
    lost: str | None = None  # the outcome that is never inside the band
    a_minute: bool = False  # the band is for the measure's rate
    is_yes_or_no: bool = False  # the measure is 0 or 1, and the band is for the rate of 1s
    usual: float = 0.5  # the standard level's difficulty
    trait: str | None = None  # the one that lowers it, in a game whose bots can hide that


class Game(_Value):
    """Everything that is known of one version of a game. It is stored as JSON in `game_descriptions`."""

    name: str
    version: str
    traits: tuple[Trait, ...] = ()
    measures: tuple[Measure, ...] = ()
    features: tuple[Feature, ...] = ()
    cues: tuple[Feature, ...] = ()  # what the posterior reader sees, if not the features
    habits: tuple[Feature, ...] = ()  # quirks that tell odd play, but must not inform an estimate
    # The cues whose meaning depends on how a family of bot is built.
    mannerisms: tuple[str, ...] = ()
    wording: Wording = Wording()
    policies: tuple[str, ...] = ("default",)  # the first is the default
    levels: tuple[str, ...] = ("standard",)  # the first is where readers are tested
    probes: dict[str, str] = {}  # level to the trait that it is built to show
    short_probes: tuple[str, ...] = ()  # the levels to choose the next question from
    state_table: str | None = None  # the game's own table of state at each decision
    options_table: str | None = None  # its table of each option's attributes
    results_table: str | None = None  # its table of each decision's results
    columns: dict[str, bool] = {}  # whether each column of those, as in `state hp`, holds numbers
    # For each policy that is a `Player`, the traits that it uses.
    player_traits: dict[str, tuple[str, ...]] = {}
    session_lengths: tuple[int, ...] = ()  # the decisions in each of a few trial sessions
    # How a plug-in played its trial sessions, by which a later load tells whether it has changed:
    # a digest of them, or their measures if no seed fixes a session.
    fingerprint: str | None = Field(default=None, repr=False)
    trial_measures: tuple[dict[str, float | None], ...] = Field(default=(), repr=False)
    code: str | None = Field(default=None, repr=False)  # a digest of its source without comments
    meets_logs: bool = False  # its simulated players meet the offers of its imported sessions
    challenge: Challenge | None = None
    clock: str | None = None  # the measure of time played
    clock_per_minute: float = 1.0
    shows_offers: bool = True  # false in the ablation's view of the game
    from_choices: bool = False  # true in the view of it that logs give: see `choices_only`

    @property
    def trait_names(self) -> list[str]:
        return [trait.name for trait in self.traits]

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def options_by_kind(self) -> dict[str, list[str]]:
        """The simulator's commonest options, for each kind of decision."""
        options: dict[str, list[str]] = {}
        for kind, option in (m.choice for m in self.measures if m.choice and m.opportunity):
            options.setdefault(kind, []).append(option)
        return options

    def quantiles(self, traits: np.ndarray) -> np.ndarray:
        """Convert values in the traits' own units, with a column for each trait, to quantiles of their priors."""
        columns = zip(self.traits, traits.T, strict=True)
        return np.column_stack([trait.prior.quantile_of(column) for trait, column in columns])

    def in_units(self, quantiles: np.ndarray, margin: float = 0.0) -> np.ndarray:
        """Invert `quantiles`, keeping `margin` away from the far tails."""
        columns = zip(self.traits, quantiles.T, strict=True)
        return np.column_stack([trait.prior.at(column, margin) for trait, column in columns])

    def family_of(self, policy: str | None) -> str | None:
        """Name the game's own family of bot that a policy is, or is a variant of, as `heuristic-hiding-0.3` is."""
        return next((own for own in self.policies if f"{policy}-".startswith(f"{own}-")), None)

    def played_by(self, policy: str) -> Self:
        """Return the game without the traits that only the rivals of this policy use."""
        others = {name for names in self.player_traits.values() for name in names}
        others -= set(self.player_traits.get(policy, ()))
        return self.model_copy(
            update={"traits": tuple(t for t in self.traits if t.name not in others)}
        )

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        measures = {measure.name for measure in self.measures}
        for feature in (*self.features, *self.cues, *self.habits):
            if unknown := {*feature.count, *feature.per, *feature.squares} - measures:
                raise ValueError(f"feature {feature.name} uses unknown measure {min(unknown)}")
        for trait in self.traits:
            if trait.signature and trait.signature not in self.feature_names:
                raise ValueError(f"trait {trait.name} has unknown signature {trait.signature}")
        return self
