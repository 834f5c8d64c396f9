"""Following players through their attempts under a fitted model. Each row is predicted from those before it."""

from typing import NamedTuple

import numpy as np

from infra.compiling import entry, rule
from readers.skill import model
from readers.skill.binomial import outcome_terms, win_probability
from readers.skill.experience import Attempts, Experience, experience_of
from readers.skill.model import LevelParameters, SkillPopulation, StateSpace
from readers.tracking import jumps
from readers.tracking.jumps import JumpBelief, OutcomeTerms

_SHARES_OF_JUMPS = (0, 0.3, 0.6, 0.8, 0.95)  # in the drift, among which a fit chooses
_LEAST_JUMP_RATE = 2e-5  # which lets a profile follow a jump even where none has been seen
_MOST_JUMP_RATE = 0.2
# A forecast allows for a jump after each row with at least this probability, whatever the log showed. That costs
# little where nobody jumps, and spares someone who does a long run of levels that are far too easy or too hard.
JUMP_PROBABILITY_OF_FORECASTS = 0.008


class Track(NamedTuple):
    """One entry for each row of the attempts. Skill is as it stands after the row, and chance as it stood before."""

    chance: np.ndarray
    log_evidence: np.ndarray
    skill: np.ndarray
    skill_variance: np.ndarray


@rule
def _forecast(belief: JumpBelief, space: StateSpace, row: int, design: np.ndarray) -> float:
    """The chance of winning that row, if it came next. It does not change the belief."""
    noise = 0.0
    for part in range(len(design)):
        design[part] = space.design[row, part] * space.decay[row, part]
        noise += space.design[row, part] ** 2 * space.noise[row, part]
    jumps.project(belief, design)
    chance = 0.0
    for a in range(len(belief.weight)):
        logit = belief.signal_mean[a] + space.offset[row]
        chance += belief.weight[a] * win_probability(logit, belief.signal_variance[a] + noise)
    return chance


@rule
def _observe(
    belief: JumpBelief, offset: float, tries: int, wins: int, outcome: OutcomeTerms
) -> float:
    """Condition on a row whose signal has been projected, and give its log evidence."""
    for a in range(len(belief.weight)):
        outcome.log_evidence[a], outcome.score[a], outcome.information[a] = outcome_terms(
            belief.signal_mean[a] + offset, belief.signal_variance[a], tries, wins
        )
    return jumps.update(belief, outcome)


@entry
def _track(
    attempts: Attempts,
    space: StateSpace,
    jump_probability: np.ndarray,
    skill_design: np.ndarray,
    belief: JumpBelief,
    outcome: OutcomeTerms,
    scratch: np.ndarray,
    found: Track,
) -> None:
    for row in range(len(space.offset)):
        if space.decay[row, model.LASTING] == 0:  # a new player
            belief.weight[:] = 1 / len(belief.weight)
        found.chance[row] = _forecast(belief, space, row, scratch)
        if attempts.tries[row] == 0:
            continue
        jumps.transition(belief, space.decay[row], space.noise[row])
        jumps.project(belief, space.design[row])
        found.log_evidence[row] = _observe(
            belief, space.offset[row], attempts.tries[row], attempts.wins[row], outcome
        )
        found.skill[row], found.skill_variance[row] = jumps.project(belief, skill_design[row])
        jumps.allow_jump(belief, jump_probability[row], model.JUMP_VARIANCE)


def _skill_design(experience: Experience, parts: int) -> np.ndarray:
    """Skill is a player's ability apart from any topic or level."""
    design = np.zeros((len(experience.practice), parts))
    design[:, [model.LASTING, model.SLOW, model.QUICK]] = 1
    design[:, model.GROWTH] = np.log1p(experience.practice)
    return design


def track(
    attempts: Attempts,
    population: SkillPopulation,
    level: LevelParameters,
    least_jump_probability: float = 0,
) -> Track:
    """`level` has an entry for each row."""
    experience = experience_of(attempts, population.topic_slots)
    space = model.state_space(attempts, experience, population, level)
    rows, parts = space.decay.shape
    jump_probability = 1 - (1 - population.jump_rate) ** attempts.tries
    jump_probability = np.maximum(jump_probability, least_jump_probability)
    design, found = _skill_design(experience, parts), Track(*np.full((4, rows), np.nan))
    belief, outcome = JumpBelief.of_size(parts), OutcomeTerms.blank()
    _track(attempts, space, jump_probability, design, belief, outcome, np.empty(parts), found)
    growth = model.shared_growth(experience, population)
    return found._replace(
        skill=found.skill + growth, skill_variance=found.skill_variance + level.shared_variance
    )


def track_all(attempts: Attempts, population: SkillPopulation, levels: LevelParameters) -> Track:
    """`levels` has an entry for each level."""
    tracks = [track(part, population, levels.take(part.level)) for part in attempts.parts()]
    return Track(*map(np.concatenate, zip(*tracks, strict=True)))


def with_jumps(
    population: SkillPopulation, levels: LevelParameters, attempts: Attempts
) -> SkillPopulation:
    """Divide the drift between gradual change and jumps, in the way that best predicts these attempts."""
    drift = population.variances[model.DRIFT]

    def divided(share: float) -> SkillPopulation:
        variances = population.variances.copy()
        variances[model.DRIFT] = (1 - share) * drift
        rate = np.clip(share * drift / model.JUMP_VARIANCE, _LEAST_JUMP_RATE, _MOST_JUMP_RATE)
        return population._replace(variances=variances, jump_rate=float(rate))

    def log_evidence(candidate: SkillPopulation) -> float:
        return track_all(attempts, candidate, levels).log_evidence.sum()

    return max(map(divided, _SHARES_OF_JUMPS), key=log_evidence)
