"""Having a model play sessions side by side, through the client and its cache, cap and retries."""

import asyncio
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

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


class ModelSession(NamedTuple):
    """One session that is to be played."""

    number: int
    seed: int
    wording: str = ""  # the name of its preamble
    preamble: str = ""


class ModelPlayer:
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
        players = "SELECT player_id FROM model_players WHERE game = ?"
        self._players = {row["player_id"] for row in lab.workspace.rows(players, [self.game.name])}

    def _check(self) -> None:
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
        states, results = (
            {n for one in played.decisions for n in getattr(one, part)}
            for part in ("state", "result")
        )
        if both := sorted(states & results):
            raise PlaytellError(
                f"{self.game.name} uses {both[0]!r} both as state and as a result, and a "
                "model's sessions land as logs, which have one column for each. Rename one."
            )

    def name(self, seat: ModelSession) -> str:
        """The player's, which differs with anything that could change the play."""
        options = self.model.options
        # A stored workspace may name the player by the reply limit too.
        stored = self._name(seat, options.params)
        return stored if stored in self._players else self._name(seat, options.shaping_params)

    def _name(self, seat: ModelSession, params: Mapping[str, Any]) -> str:
        account = self.model.account
        tag = digest(prompt.VERSION, self.game.version, account.endpoint.name, params, seat)[:6]
        return "-".join(
            filter(None, [account.options.model, seat.wording, f"{seat.number + 1:03}", tag])
        )

    def _request(self, seat: ModelSession, question: Question) -> ModelRequest:
        account = self.model.account
        shown = prompt.shown_order(seat.seed, len(question.before), question.offered)
        messages = prompt.messages(self.game.wording.rules, seat.preamble, question, shown)
        # Each session has its own draw, even where two have had the same history.
        asked = prompt.acceptor(shown), prompt.schema(shown), [seat.seed], self.name(seat)
        return chat_requests(account.endpoint, account.options, messages, *asked)[0]

    def _rehearsed(self, seat: ModelSession) -> list[ModelRequest]:
        """Past the stored answers, it takes the first option, to see how long the prompts would be."""
        requests: list[ModelRequest] = []

        def answer(question: Question) -> str:
            requests.append(self._request(seat, question))
            return (
                json.loads(self.model.answers.get(requests[-1].id, "null")) or question.offered[0]
            )

        self._plug_in.play_asking(seat.seed, answer)
        return requests

    def rehearse(self, seats: Sequence[ModelSession]) -> None:
        def groups() -> Iterator[list[ModelRequest]]:
            return map(self._rehearsed, seats)

        self.model.rehearse(RequestGroups(groups, len(seats) * len(self._rehearsed(seats[0]))))

    async def _play(self, client: LiveClient, seat: ModelSession) -> SessionLog | None:
        """None if a decision got no valid answer, or a cap was reached."""
        chosen: dict[int, str] = {}

        def known(question: Question) -> str | None:
            if (seq := len(question.before)) not in chosen and (
                stored := self.model.answers.get(self._request(seat, question).id)
            ):
                chosen[seq] = json.loads(stored)
            return chosen.get(seq)

        while True:
            try:
                return self._plug_in.play_asking(seat.seed, known)
            except Unanswered as stop:
                question = stop.question
            if (answer := await client.ask(self._request(seat, question))) is None:
                return None
            chosen[len(question.before)] = answer

    async def _play_all(
        self, seats: Sequence[ModelSession], advance: Callable[[int], None]
    ) -> list[SessionLog | None]:
        """Under a cap they go in waves that it can pay for, so that it buys whole sessions."""
        account, played = self.model.account, list[SessionLog | None]()
        turns = asyncio.Semaphore(self.model.options.concurrency)

        async def one(seat: ModelSession) -> SessionLog | None:
            async with turns:
                result = await self._play(client, seat)
            advance(1)
            return result

        async with LiveClient(account) as client:
            size = 1 if account.budget.capped else len(seats)
            while wave := seats[len(played) : len(played) + size]:
                before = account.budget.share_used
                tasks = [asyncio.create_task(one(seat)) for seat in wave]
                try:
                    played += await asyncio.gather(*tasks)
                finally:
                    for task in tasks:
                        task.cancel()
                each = (account.budget.share_used - before) / len(wave)
                size = max(int(0.8 * account.budget.share_spare / each), 1) if each > 0 else 1
        return played

    def play(self, run_id: str, seats: Sequence[ModelSession]) -> list[SessionLog | None]:
        self.model.charge_to(run_id)
        with progress(f"sessions of {self.model.options.model}", len(seats)) as advance:
            played = run_to_end(self._play_all(seats, advance))
        self.model.finish()
        return played
