"""Stepwise search: add components while one clearly helps, and then take away whatever does not."""

import itertools
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from infra.actors.pool import Pool
from infra.progress import note, progress
from readers.discovery.candidates import Candidate, ModelChange, ModelSpace
from readers.discovery.fitting.panel import ChoicePanel
from readers.discovery.fitting.validation import PredictiveGain, ScoredFit, scored_fit
from readers.discovery.fitting.variational import CandidateFit, screening_score
from readers.discovery.reliability import split_half_reliability

MOST_TRAITS = 12  # more than a reader can keep in mind
# How many of the screened additions are fitted in full. A full fit costs about as much as screening twenty.
_FIRST_SHORTLIST = 3
_SECOND_SHORTLIST = 4


class TriedChange(NamedTuple):
    """One line of a search's path.

    Attributes:
        gain: Of the larger model over the smaller, whichever way the change goes. None if it was only screened.
        split_half: For a trait, its correlation across sessions, if people have several.
    """

    change: ModelChange
    gain: PredictiveGain | None
    is_accepted: bool = False
    split_half: float | None = None


SearchStep = list[TriedChange]  # the accepted changes are in the order in which they apply


def _is_growth(step: SearchStep) -> bool:
    return step[0].change.action == "add"


def _accepted(step: SearchStep) -> list[ModelChange]:
    return [tried.change for tried in step if tried.is_accepted]


def _gained_clearly(step: SearchStep) -> bool:
    return any(tried.gain.is_clear for tried in step if tried.gain)


class ModelSearch:
    """A search over one panel. Its outcome does not depend on the number of actors.

    Attributes:
        current: The best model so far.
        steps: The path that led to it.
        on_step: Is called with each new step's number and the step, so that it can be stored.
    """

    def __init__(
        self, space: ModelSpace, panel: ChoicePanel, pool: Pool, start: ScoredFit | None = None
    ) -> None:
        self._space, self._panel, self._pool = space, panel, pool
        self._shared_panel = pool.share(panel)
        self.current = start or scored_fit(Candidate(), panel, CandidateFit.of_chance(panel.people))
        self.steps: list[SearchStep] = []
        self.on_step: Callable[[int, SearchStep], None] = lambda _number, _step: None

    def _fits(
        self, models: Sequence[Candidate], advance: Callable[[int], None] = lambda _count: None
    ) -> list[ScoredFit]:
        start = self._pool.share(self.current.fit)
        # The largest take longest, so they go first and no actor is left alone with one at the end.
        order = sorted(range(len(models)), key=lambda place: -len(models[place].parameters))
        calls = [(models[place], self._shared_panel, start) for place in order]
        fits = dict(zip(order, self._pool.map_in_order(scored_fit, calls, advance), strict=True))
        return [fits[place] for place in range(len(models))]

    def _changed(self, changes: Sequence[ModelChange]) -> list[Candidate]:
        return [self._space.changed(self.current.model, change) for change in changes]

    def _in_turn(self, changes: Sequence[ModelChange]) -> list[Candidate]:
        """The model after each of the changes, when each applies on top of those before."""
        models = itertools.accumulate(changes, self._space.changed, initial=self.current.model)
        return list(models)[1:]

    def _gain(self, change: ModelChange, larger: ScoredFit, smaller: ScoredFit) -> PredictiveGain:
        is_of_variation = change.action == "make constant"
        tried = len(larger.model.parameters) if is_of_variation else self._space.size
        return PredictiveGain.of(larger, smaller, tried)

    def _record(self, step: SearchStep) -> None:
        self.steps.append(step)
        self.on_step(len(self.steps), step)

    def resume(self, steps: Sequence[SearchStep]) -> None:
        """Follow an earlier run's path. Fits are reproducible, so only the accepted ones are made again."""
        for step in steps:
            if _accepted(step):
                (self.current,) = self._fits(self._in_turn(_accepted(step))[-1:])
            self.steps.append(step)

    def _screened(self, changes: Sequence[ModelChange]) -> dict[ModelChange, float]:
        """Each change's rough gain, less Akaike's penalty, from the most promising down."""
        models = [self.current.model, *self._changed(changes)]
        start = self._pool.share(self.current.fit)
        calls = [(model, self._shared_panel, start) for model in models]
        scores = self._pool.map_in_order(screening_score, calls)
        before, *after = (s - len(m.parameters) for s, m in zip(scores, models, strict=True))
        gains = {change: score - before for change, score in zip(changes, after, strict=True)}
        return dict(sorted(gains.items(), key=lambda item: -item[1]))

    def _shortlists(self, changes: Sequence[ModelChange]) -> list[list[ModelChange]]:
        """The changes to fit in full, and those to fit if none of them helps clearly."""
        screened = self._screened(changes)

        def tried(when: str) -> list[ModelChange]:
            return [one for one in screened if self._space.when_tried(one) == when]

        promising = [change for change in tried("if promising") if screened[change] > 0]
        first = tried("always") + promising[:_FIRST_SHORTLIST]
        second = tried("last") + promising[_FIRST_SHORTLIST:]
        return [first, second[:_SECOND_SHORTLIST]]

    def _add_one(self, changes: Sequence[ModelChange]) -> None:
        """If none helps clearly, the best is added on trial, provided that it helps at all.

        It may be the right component, where one that came earlier only mimics it. `reduce` then drops the weaker.
        """
        fits: dict[ModelChange, ScoredFit] = {}
        with progress(f"additions tried at step {len(self.steps) + 1}", len(changes)) as advance:
            shortlists = self._shortlists(changes)
            advance(len(changes) - sum(map(len, shortlists)))
            for shortlist in shortlists:
                fits |= zip(shortlist, self._fits(self._changed(shortlist), advance), strict=True)
                gains = {one: self._gain(one, fit, self.current) for one, fit in fits.items()}
                clear = [change for change, gain in gains.items() if gain.is_clear]
                if clear:
                    break
        helpful = clear or [change for change, gain in gains.items() if gain.nats > 0]
        best = max(helpful, key=lambda change: gains[change].nats, default=None)
        if best:
            self.current = fits[best]
        if best and clear:
            note(f"Added {best.words}, which gains {gains[best].nats:,.0f} nats.")
        self._record([TriedChange(one, gains.get(one), one == best) for one in changes])

    def grow(self, seconds: float) -> bool:
        """Add components. False if time ran out first. A step that has begun is finished."""
        deadline = time.monotonic() + seconds
        while True:
            changes = list(self._space.additions(self.current.model))
            growth = [step for step in self.steps if _is_growth(step)]
            if not changes or (growth and not _gained_clearly(growth[-1])):
                return True
            # A search that is resumed after it began to take things away had run out of time.
            has_begun_reducing = len(growth) < len(self.steps)
            if has_begun_reducing or (growth and time.monotonic() > deadline):
                return False
            self._add_one(changes)

    def _accept_in_turn(
        self, doubtful: Sequence[ModelChange], forced: set[ModelChange], first_fit: ScoredFit
    ) -> list[ModelChange]:
        """Apply the changes one on top of another, and return those that were applied.

        Each was harmless alone. But of two parts that do one job, the second is needed once the first has gone.
        So this stops at the first change that now loses clearly, unless it is `forced`. A change that an earlier
        one has made pointless is passed over. `first_fit` is the fit after the first change, which is known.
        """
        after = self._in_turn(doubtful)
        turns = zip(doubtful, [self.current.model, *after], after, strict=False)
        effective = {change: model for change, before, model in turns if model != before}
        fits = [first_fit, *self._fits(list(effective.values())[1:])]
        accepted = []
        for change, smaller in zip(effective, fits, strict=True):
            if change not in forced and self._gain(change, self.current, smaller).is_clear:
                break
            self.current = smaller
            accepted.append(change)
        return accepted

    def _take_away(self, changes: Sequence[ModelChange]) -> None:
        with progress(f"reductions tried at step {len(self.steps) + 1}", len(changes)) as advance:
            fits = dict(zip(changes, self._fits(self._changed(changes), advance), strict=True))
        gains = {change: self._gain(change, self.current, fit) for change, fit in fits.items()}
        weakest_first = sorted(changes, key=lambda change: gains[change].nats)
        of_traits = [change for change in weakest_first if change.action == "make constant"]
        by_trait = split_half_reliability(self.current.fit, self._panel) if of_traits else {}
        split_halves = {change: by_trait[change.target] for change in of_traits if by_trait}

        forced = {change for change, test in split_halves.items() if not test.is_clear}
        doubtful = [one for one in weakest_first if one in forced or not gains[one].is_clear]
        if not doubtful:
            over_the_limit = max(len(of_traits) - MOST_TRAITS, 0)
            doubtful = of_traits[:over_the_limit]
            forced = set(doubtful)
        accepted = self._accept_in_turn(doubtful, forced, fits[doubtful[0]]) if doubtful else []

        rhos = {change: test.rho for change, test in split_halves.items()}
        in_order = dict.fromkeys([*accepted, *changes])
        self._record(
            [TriedChange(one, gains[one], one in accepted, rhos.get(one)) for one in in_order]
        )

    def reduce(self) -> None:
        """Take away components and traits. The last step takes nothing, and so says what each part is worth."""
        while True:
            changes = list(self._space.reductions(self.current.model))
            last = self.steps[-1] if self.steps else []
            if not changes or (last and not _is_growth(last) and not _accepted(last)):
                return
            self._take_away(changes)
