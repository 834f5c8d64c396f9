"""One whole discovery: the search, the written file, and the tests of it."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from infra.actors.pool import InProcess, Pool
from infra.digests import derive_seed
from infra.errors import PlaytellError
from infra.progress import note, progress
from readers.checking.statistics import summed_over_players
from readers.discovery import storing
from readers.discovery.candidates import Candidate, ModelChange, ModelSpace
from readers.discovery.ceiling import ceiling_log_losses
from readers.discovery.final_test import FinalScore, final_score, likelihood_difference
from readers.discovery.fitting.panel import ChoicePanel
from readers.discovery.fitting.probabilities import log_likelihoods
from readers.discovery.fitting.validation import PredictiveGain, ScoredFit, scored_fit
from readers.discovery.fitting.variational import CandidateFit
from readers.discovery.library.catalogue import library_for
from readers.discovery.library.columns import LogContents
from readers.discovery.library.component import Component
from readers.discovery.people import PeopleSplit, real_choices
from readers.discovery.plug_in import as_written, plug_in_source
from readers.discovery.reliability import recovery_trials, returning_people
from readers.discovery.rivals import RivalModel, missing_components, rival_prior
from readers.discovery.search import ModelSearch
from readers.sampling.likelihood import PlayerRecord
from readers.sampling.player_likelihood import PlayerLikelihood
from readers.situations.vocabulary import Vocabulary
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run

# In decisions × components. A smaller search takes about ten seconds, and so gains nothing by starting Ray.
_WORTH_ACTORS = 100_000
_VOCABULARY_PEOPLE = 200  # enough to show which options and columns are common


@dataclass(frozen=True)
class DiscoveryRequest:
    """What the user asked for, and what only `flows` can do.

    Attributes:
        seconds: The time after which no more components are added.
        load: Gives the likelihood of a plug-in's source, as `read` would load it.
    """

    game: str
    seed: int
    seconds: float
    load: Callable[[str], PlayerLikelihood]
    own_components: Sequence[Component] = ()
    rivals: Sequence[RivalModel] = ()


def _try_out(components: Sequence[Component], space: ModelSpace, panel: ChoicePanel) -> None:
    """Run each of the user's components once, so that a fault is reported under its name."""
    for component in components:
        model = Candidate()
        for need in component.needs:
            providers = [one for one in space.library.values() if need in one.provided]
            if not providers:
                raise PlaytellError(
                    f"The component {component.name!r} needs {need!r}, which nothing provides for this log."
                )
            model = space.changed(model, ModelChange("add", providers[0].name))
        model = space.changed(model, ModelChange("add", component.name))
        start = CandidateFit.of_chance(panel.people).carried_to(model)
        try:
            log_likelihoods(model, panel, start.centres[:, None].repeat(2, axis=1))
        except Exception as error:
            raise PlaytellError(f"The component {component.name!r} raised {error!r}.") from None


def carry_over_gain(
    found: ScoredFit, records: Sequence[PlayerRecord], panel: ChoicePanel
) -> PredictiveGain | None:
    """What the model would gain if its memories went on from one session to the next. None if that cannot be told."""
    if not (found.model.memories and len(returning_people(panel))):
        return None
    joined = [one._replace(sessions=[list(itertools.chain(*one.sessions))]) for one in records]
    carried = scored_fit(found.model, ChoicePanel.of(joined, found.model.components), found.fit)
    return PredictiveGain.of(carried, found, tried=1)


def _chance_loss(record: PlayerRecord) -> float:
    return float(np.log([len(one.offered) for session in record.sessions for one in session]).sum())


def _called(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


class ModelDiscovery:
    """Adds a discovery's results to a run."""

    def __init__(self, request: DiscoveryRequest, people: PeopleSplit, pool: Pool) -> None:
        self._request, self._people = request, people
        self._contents = LogContents(people.searched)
        if self._contents.omissions:
            note(
                " ".join(
                    ["The search has no room for all that is logged.", *self._contents.omissions]
                )
            )
        library = library_for(self._contents, request.own_components)
        self._space, self._panel = ModelSpace(library), ChoicePanel.of(people.searched, library)
        is_large = len(self._panel.chosen) * self._space.size >= _WORTH_ACTORS
        self._pool = pool if pool.is_started or is_large else InProcess()
        _try_out(request.own_components, self._space, self._panel)
        sample = people.searched[:_VOCABULARY_PEOPLE]
        self._vocabulary = Vocabulary.of([one for record in sample for one in record.sessions])

    def _search(self, run: Run, writer: Writer) -> tuple[ScoredFit, bool]:
        """The model, and whether the search ended before its time did."""
        search = ModelSearch(self._space, self._panel, self._pool)
        earlier = storing.stored_steps(writer.workspace, run.id)
        if earlier:
            note(f"Resuming the search after step {len(earlier)}.")
            search.resume(earlier)
        search.on_step = functools.partial(storing.commit_step, writer, run.id)
        is_complete = search.grow(self._request.seconds)
        search.reduce()
        return search.current, is_complete

    def _add_final_test(
        self, run: Run, fit: CandidateFit, written: PlayerLikelihood | None
    ) -> None:
        """The trees take longest, so they start first, and the other actors score the file meanwhile."""
        people = self._people
        seed = derive_seed(self._request.seed, "ceiling")
        calls: list[tuple[Any, ...]] = [
            (ceiling_log_losses, people.searched, people.final, self._contents.vocabulary, seed)
        ]
        if written:
            calls += [(final_score, written, None, self._vocabulary, one) for one in people.final]
        with progress("final tests", len(calls)) as advance:
            of_trees, *scores = self._pool.map_in_order(_called, calls, advance)

        if written:
            losses = [score.log_loss for score in scores]
            storing.add_behaviours(run, summed_over_players(one.behaviours for one in scores))
        else:  # with no trait there is no file, and nothing to integrate over
            panel = ChoicePanel.of(people.final, fit.model.components)
            constants = np.tile(fit.population.mean, (panel.people, 1, 1))
            losses = (-log_likelihoods(fit.model, panel, constants)[:, 0]).tolist()
        storing.add_losses(run, people, "chance", "chance", list(map(_chance_loss, people.final)))
        storing.add_losses(run, people, "discovered", "the discovered model", losses)
        storing.add_losses(run, people, "ceiling", "boosted trees", of_trees)

    def _add_rival(self, run: Run, rival: RivalModel, fit: CandidateFit) -> None:
        note(f"Fitting the rival {rival.name}, and looking for what it lacks.")
        searched, pool = self._people.searched, self._pool
        prior = rival_prior(rival, searched, pool, derive_seed(self._request.seed, "rival"))
        final = rival.as_it_sees(self._people.final)
        calls = [(rival.likelihood, prior, self._vocabulary, record) for record in final]
        scores: list[FinalScore] = pool.map_in_order(final_score, calls)
        storing.add_losses(run, self._people, "rival", rival.name, [s.log_loss for s in scores])
        missing = missing_components(rival, prior, searched, self._panel, fit, pool)
        storing.add_missing(run, rival.name, missing)

    def add_to(self, run: Run, writer: Writer) -> str | None:
        """Returns the plug-in's source, or None if the model has no trait."""
        request, searched = self._request, self._people.searched
        found, is_complete = self._search(run, writer)
        fit = found.fit._replace(population=as_written(found.model, found.fit.population))
        storing.add_model(run, fit)

        source, written, difference = None, None, None
        if fit.model.traits:
            source = plug_in_source(request.game, fit.model, fit.population)
            written = request.load(source)
            difference = likelihood_difference(written, fit, searched)
            trials = recovery_trials(fit, self._panel, derive_seed(request.seed, "recovery"))
            storing.add_recovery(run, fit, *trials)
        self._add_final_test(run, fit, written)
        for rival in request.rivals:
            self._add_rival(run, rival, fit)

        carry_over = carry_over_gain(found, searched, self._panel)
        summary = {
            "players": self._panel.people,
            "decisions": sum(map(real_choices, searched)),
            "library_size": self._space.size,
            "complete": is_complete,
            "tested_across_sessions": bool(len(returning_people(self._panel))),
            "carry_over_gain": carry_over.nats if carry_over else None,
            "carry_over_needed": carry_over.needed if carry_over else None,
            "likelihood_difference": difference,
            "source": source,
        }
        storing.add_rows(run, "discovery_searches", [summary])
        return source
