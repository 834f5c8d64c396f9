"""Having a model play sessions side by side, through the client and its cache, cap and retries."""

import asyncio
import json
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from infra.digests import digest
from infra.errors import PlaytellError
from infra.event_loop import run_to_end
from infra.llm.client import LiveClient
from infra.llm.model import RequestGroups
from infra.llm.requests import ModelRequest, chat_requests
from infra.progress import progress
from sim.lab import Lab
from sim.model_player import prompt
from sim.plugin.asking import Question, Unanswered
from sim.plugin.recording import SessionLog
from sim.plugin.simulator import PlugIn

# Sessions vary in cost, so a wave is planned to use only this share of what a cap has left.
_SHARE_RISKED = 0.8


class ModelSession(NamedTuple):
    """One session that is to be played."""

    number: int
    seed: int
    wording: str = ""  # the name of its preamble
    preamble: str = ""


class ModelPlayer:
    """Has the lab's language model make the choices in a plug-in."""

    def __init__(self, lab: Lab) -> None:
        if not isinstance(lab.simulator, PlugIn):
            raise PlaytellError(
                "A model plays a game whose `play` calls log.ask: give --game FILE.py."
            )
        if not lab.simulator.is_deterministic:
            raise PlaytellError(
                f"A model cannot play {lab.game.name}, which has DETERMINISTIC = False: "
                "a session is played again from its seed after each answer."
            )
        assert lab.model
        self.game, self.model, self._plug_in = lab.game, lab.model, lab.simulator
        options = self.model.options
        if options.batch or options.export_requests or options.import_results:
            raise PlaytellError(
                "A model cannot play in batches, since each question depends on its last answer."
            )
        self._check()

    def _check(self) -> None:
        """Refuse a game whose choices a model cannot make, or whose records cannot be stored as logs."""
        asked: list[Question] = []

        def first(question: Question) -> str:
            asked.append(question)
            return question.offered[0]

        played = self._plug_in.play_asking(0, first)
        if not asked or len(asked) < sum(len(one.offered) > 1 for one in played.decisions):
            raise PlaytellError(
                f"{self.game.name} makes choices itself with log.decision. For a model "
                "to play, each must come from log.ask."
            )
        states = {name for decision in played.decisions for name in decision.state}
        results = {name for decision in played.decisions for name in decision.result}
        both = sorted(states & results)
        if both:
            raise PlaytellError(
                f"{self.game.name} uses {both[0]!r} both as state and as a result, and a "
                "model's sessions are stored as logs, which have one column for each. Rename one."
            )

    def name(self, session: ModelSession) -> str:
        """Name the session's player. The name differs with anything that could change the play."""
        options, endpoint = self.model.options, self.model.account.endpoint
        tag = digest(
            prompt.VERSION, self.game.version, endpoint.name, options.shaping_params, session
        )
        parts = [options.model, session.wording, f"{session.number + 1:03}", tag[:6]]
        return "-".join(part for part in parts if part)

    def _request(self, session: ModelSession, question: Question) -> ModelRequest:
        account = self.model.account
        shown = prompt.shown_order(session.seed, len(question.before), question.offered)
        messages = prompt.messages(self.game.wording.rules, session.preamble, question, shown)
        # Each session has its own draw, even where two have had the same history.
        asked = prompt.acceptor(shown), prompt.schema(shown), [session.seed], self.name(session)
        return chat_requests(account.endpoint, account.options, messages, *asked)[0]

    def _rehearsed(self, session: ModelSession) -> list[ModelRequest]:
        """List a session's requests without sending any. Past the stored answers, take the first option."""
        requests: list[ModelRequest] = []

        def answer(question: Question) -> str:
            requests.append(self._request(session, question))
            return (
                json.loads(self.model.answers.get(requests[-1].id, "null")) or question.offered[0]
            )

        self._plug_in.play_asking(session.seed, answer)
        return requests

    def rehearse(self, sessions: Sequence[ModelSession]) -> None:
        def groups() -> Iterator[list[ModelRequest]]:
            return map(self._rehearsed, sessions)

        self.model.rehearse(
            RequestGroups(groups, len(sessions) * len(self._rehearsed(sessions[0])))
        )

    async def _play(self, client: LiveClient, session: ModelSession) -> SessionLog | None:
        """Play one session. Return None if a decision got no valid answer, or a cap was reached."""
        chosen: dict[int, str] = {}

        def known(question: Question) -> str | None:
            seq = len(question.before)
            if seq not in chosen:
                stored = self.model.answers.get(self._request(session, question).id)
                if stored:
                    chosen[seq] = json.loads(stored)
            return chosen.get(seq)

        while True:
            try:
                return self._plug_in.play_asking(session.seed, known)
            except Unanswered as stop:
                question = stop.question
            answer = await client.ask(self._request(session, question))
            if answer is None:
                return None
            chosen[len(question.before)] = answer

    async def _play_all(
        self, sessions: Sequence[ModelSession], advance: Callable[[int], None]
    ) -> list[SessionLog | None]:
        """Play them all. Under a cap they go in waves that it can pay for, so that it buys whole sessions."""
        account, played = self.model.account, list[SessionLog | None]()
        turns = asyncio.Semaphore(self.model.options.concurrency)

        async def one(session: ModelSession) -> SessionLog | None:
            async with turns:
                result = await self._play(client, session)
            advance(1)
            return result

        async with LiveClient(account) as client:
            size = 1 if account.budget.capped else len(sessions)
            while len(played) < len(sessions):
                wave = sessions[len(played) : len(played) + size]
                before = account.budget.share_used
                tasks = [asyncio.create_task(one(session)) for session in wave]
                try:
                    played += await asyncio.gather(*tasks)
                finally:
                    for task in tasks:
                        task.cancel()
                each = (account.budget.share_used - before) / len(wave)
                size = (
                    max(int(_SHARE_RISKED * account.budget.share_spare / each), 1)
                    if each > 0
                    else 1
                )
        return played

    def play(self, run_id: str, sessions: Sequence[ModelSession]) -> list[SessionLog | None]:
        self.model.charge_to(run_id)
        with progress(f"sessions of {self.model.options.model}", len(sessions)) as advance:
            played = run_to_end(self._play_all(sessions, advance))
        self.model.finish()
        return played
