"""A language model in use, whose requests go live, as batches or as files, all under one budget."""

import itertools
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from infra.errors import NothingSent
from infra.event_loop import run_to_end
from infra.files import read_text
from infra.llm.account import Account
from infra.llm.batch_files import import_results, take_stock, write_requests
from infra.llm.batch_jobs import run_batches
from infra.llm.client import LiveClient
from infra.llm.requests import ModelRequest
from infra.progress import note, progress

_LARGE_TOKENS = 1_000_000  # a job without a cap that sends more than this gets a warning
_MAX_RESULTS_BYTES = 1_000_000_000


class RequestGroups(NamedTuple):
    """A job's requests, made lazily in groups. A cap never leaves a group half answered."""

    groups: Callable[[], Iterable[list[ModelRequest]]]
    total: int

    @classmethod
    def together(cls, several: Sequence[Self]) -> Self:
        """Interleave several jobs' groups, so that a cap stops them all at the same point."""

        def groups() -> Iterator[list[ModelRequest]]:
            for row in itertools.zip_longest(*(one.groups() for one in several), fillvalue=[]):
                yield list(itertools.chain.from_iterable(row))

        return cls(groups, sum(one.total for one in several))

    def each(self) -> Iterator[ModelRequest]:
        return itertools.chain.from_iterable(self.groups())


class LanguageModel:
    """Gets answers into the account's ledger, by the route that its options ask for."""

    def __init__(self, account: Account) -> None:
        self.account, self.options = account, account.options

    @property
    def answers(self) -> dict[str, Any]:
        return self.account.ledger.answers

    def charge_to(self, run_id: str) -> None:
        """Record the coming attempts under a run. What that run spent before a restart counts toward the cap."""
        spent, budget = self.account.ledger.take_up(run_id), self.account.budget
        if run_id not in budget.spending.runs:  # else the budget has counted all of it already
            budget.spending.runs.add(run_id)
            budget.spend(spent)

    def rehearse(self, requests: RequestGroups) -> None:
        """Quote or export the requests before a run starts.

        With --dry-run or --export-requests, raise `NothingSent`.
        """
        account = self.account
        if self.options.dry_run:
            said = "Nothing was sent. Tokens are estimates, without retries or reasoning."
            raise NothingSent([account.quote(requests.each())], [said])
        if self.options.sends and not self.options.is_capped:
            self._warn_if_large(requests)
        if target := self.options.export_requests:
            due = account.affordable(r for r in requests.each() if not account.is_answered(r))
            written = write_requests(account, due, target).items()
            raise NothingSent([], [f"{path}: {len(ids):,} requests" for path, ids in written])

    def _warn_if_large(self, requests: RequestGroups) -> None:
        """Warn of a large job that has no cap.

        All requests are counted only if the first group suggests it is large.
        """
        first = next(iter(requests.groups()), [])
        if first and statistics.mean(r.size for r in first) * requests.total > _LARGE_TOKENS:
            quote = self.account.quote(requests.each())
            if quote["input_tokens"] > _LARGE_TOKENS:
                note(
                    f"Warning: this will send about {quote['input_tokens'] / 1e6:,.1f} million tokens in "
                    f"{quote['to_send']:,} requests, with no cap. Ctrl-C stops it, and "
                    "--max-cost or --max-tokens sets one."
                )

    def finish(self) -> None:
        """Store every attempt, and raise an error if every request was refused."""
        self.account.ledger.flush()
        if self.account.refusal and not self.account.has_worked:
            raise self.account.error(self.account.refusal)

    def answer(self, run_id: str, requests: RequestGroups) -> None:
        self.charge_to(run_id)
        if self.options.import_results:
            self._import(self.options.import_results, requests)
        elif self.options.batch:
            run_to_end(run_batches(self.account, requests.each))
        else:
            with progress(f"requests to {self.options.model}", requests.total) as advance:
                run_to_end(self._ask(requests, advance))
        self.finish()

    async def _ask(self, requests: RequestGroups, advance: Callable[[int], None]) -> None:
        async with LiveClient(self.account) as client:
            await client.ask_all(requests.groups(), advance)

    def _import(self, path: Path, requests: RequestGroups) -> None:
        text = read_text(path, "results file", _MAX_RESULTS_BYTES)
        known = take_stock(self.account, requests.each())
        imported = import_results(self.account, text, known, "import")
        for problem in imported.problems:
            note(f"{path}, {problem}")
        good = sum(verdict.status == "ok" for verdict, _ in imported.outcomes.values())
        note(f"Imported {good:,} answers. {len(imported.problems):,} lines gave none.")

    def note_troubles(self) -> None:
        account = self.account
        if account.cap_reached:
            note(
                "The cap was reached, so some requests were not sent. Run again, or raise it, to send more."
            )
        share = account.budget.share_used
        if share > 1:
            note(
                f"The cap was passed by {share - 1:.0%}: the server charged more for a reply than it was allowed."
            )
        if failed := [f"{n:,} {why}" for why, n in account.statuses.most_common() if why != "ok"]:
            note(f"Failed attempts: {', '.join(failed)}. See the view llm_failures.")
        if account.refusal and account.has_worked:
            note(f"Some requests were refused. {account.error(account.refusal)}")
