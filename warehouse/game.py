"""How a game describes itself. Admission, readers, views and the report work from this alone."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, computed_field, model_validator


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Trait(_Value):
    name: str
    about: str
    signature: str  # the feature that must move with the trait
    direction: Literal[1, -1]
    scoring: str = ""  # how a language model should turn a transcript into a score
    chances: tuple[str, ...] = ()  # measures that count its opportunities; at zero it is unobserved
    evidence: str = ""  # in plain words, with `{measure}` for each total


class Measure(_Value):
    """Something counted in a session."""

    name: str
    about: str
    label: str | None = None  # its name in a transcript, which leaves out measures without one
    place: Literal["header", "windows", "totals"] = "windows"  # window counts are totalled too
    opportunity: bool = False  # tells what was on offer, not what was done


class Feature(_Value):
    """`scale` × the sum of the measures in `count`, over the sum of those in `per` if any.

    With `squares`, it is the standard deviation of the quantity whose sum is `count`.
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
    rules: str = ""
    events: dict[str, str] = {}  # by kind; `{value}` is the event's value
    gauges: tuple[Gauge, ...] = ()
    constants: str = ""  # what turns the totals into rates
    declines: tuple[str, ...] = ()  # the options that mean doing nothing
    private: tuple[str, ...] = ()  # internals of the bots, which no transcript may hold


class Game(_Value):
    name: str
    version: str
    traits: tuple[Trait, ...]
    measures: tuple[Measure, ...]
    features: tuple[Feature, ...]
    cues: tuple[Feature, ...] = ()  # what the posterior reader sees, if not the features
    habits: tuple[Feature, ...] = ()  # quirks that tell odd play, but must not inform an estimate
    wording: Wording = Wording()
    policies: tuple[str, ...] = ("default",)  # the first is the default
    levels: tuple[str, ...] = ("standard",)  # the first is where readers are tested
    probes: dict[str, str] = {}  # level to the trait that it is built to show
    short_probes: tuple[str, ...] = ()  # the levels to choose the next question from
    state_table: str | None = None  # the game's own table of state at each decision
    clock: str | None = None  # the measure of time played
    clock_per_minute: float = 1.0
    shows_offers: bool = True  # false in the ablation's view of the game

    @property
    def trait_names(self) -> list[str]:
        return [trait.name for trait in self.traits]

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        measures = {measure.name for measure in self.measures}
        for feature in (*self.features, *self.cues, *self.habits):
            if unknown := {*feature.count, *feature.per, *feature.squares} - measures:
                raise ValueError(f"feature {feature.name} uses unknown measure {min(unknown)}")
        for trait in self.traits:
            if trait.signature not in self.feature_names:
                raise ValueError(f"trait {trait.name} has unknown signature {trait.signature}")
        return self
