"""Using a model from an experiment: its ledger, its budget, and the ways that requests can travel."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeAlias

from infra.files import read_text
from infra.llm.account import Account
from infra.llm.batch_files import import_results, without_bodies
from infra.llm.batch_jobs import run_batches
from infra.llm.budget import Budget
from infra.llm.client import Client
from infra.llm.endpoint import Endpoint
from infra.llm.options import ModelOptions
from infra.llm.requests import Request
from infra.progress import note, progress
from warehouse import Workspace
from warehouse.storage.ledger import WarehouseLedger, open_ledger

_MAX_RESULTS_BYTES = 1_000_000_000

Groups: TypeAlias = Callable[[], Iterable[list[Request]]]


class Model(NamedTuple):
    account: Account
    ledger: WarehouseLedger
    workspace: Workspace

    def charge_to(self, run_id: str) -> None:
        """File the coming attempts under a run. What it spent before a restart counts to the cap."""
        self.ledger.run_id = run_id
        spent = "SELECT input_tokens, output_tokens FROM llm_cost WHERE run_id = ?"
        for row in self.workspace.rows(spent, [run_id]):
            self.account.budget.spend(row["input_tokens"] or 0, row["output_tokens"] or 0)


@contextlib.contextmanager
def open_model(path: Path, options: ModelOptions) -> Iterator[Model]:
    """Everything sent within shares one budget."""
    endpoint = Endpoint.from_settings()
    with open_ledger(path, endpoint.name, options.model) as ledger:
        account = Account(endpoint, options, ledger, Budget(options))
        yield Model(account, ledger, Workspace(path))
    if account.cap_reached:
        note("The cap was reached, so some requests were not sent. Run again to send more.")
    if failures := [
        f"{n:,} {cause}" for cause, n in account.statuses.most_common() if cause != "ok"
    ]:
        note(f"Failed attempts: {', '.join(failures)}. See the view llm_failures.")
    if account.seems_truncated:
        note(
            "Warning: the server counted far fewer tokens than were sent. It may be cutting prompts."
        )


# Each of these gets answers into the ledger.
Route: TypeAlias = Callable[[Account, Groups, int], None]


def live(account: Account, groups: Groups, count: int) -> None:
    async def ask() -> None:
        async with Client(account) as client:
            await client.ask_all(groups(), advance)

    with progress(f"requests to {account.options.model}", count) as advance:
        asyncio.run(ask())


def batch(account: Account, groups: Groups, count: int) -> None:
    asyncio.run(run_batches(account, lambda: chain.from_iterable(groups())))


def from_file(path: Path) -> Route:
    text = read_text(path, "results file", _MAX_RESULTS_BYTES)

    def route(account: Account, groups: Groups, count: int) -> None:
        known = without_bodies(chain.from_iterable(groups()))
        imported = import_results(account, text, known, "import")
        for problem in imported.problems:
            note(f"{path}, {problem}")
        good = sum(verdict.status == "ok" for verdict, _ in imported.outcomes.values())
        note(f"Imported {good:,} answers. {len(imported.problems):,} lines gave none.")

    return route
