"""Querying a workspace."""

import contextlib
import copy
import os
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from infra.errors import PlaytellError
from warehouse.folder import WorkspaceFolder
from warehouse.query import catalog

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")


class Workspace:
    """An existing workspace. Each query sees the batches that had been committed when it began."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._folder = WorkspaceFolder(path)
        self._folder.generation()
        self._passed_over: Container[str] = ()

    def _without(self, batches: Container[str]) -> "Workspace":
        narrowed = copy.copy(self)
        narrowed._passed_over = batches
        return narrowed

    @property
    def path(self) -> Path:
        return self._folder.path

    def _read(self, sql: str, fetch: Callable[[catalog.Database], T]) -> T:
        def read() -> T:
            files = self._folder.patterns(self._passed_over)
            with catalog.explained(), catalog.borrowed(files, sql) as db:
                return fetch(db)

        return self._folder.steadily(read)

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """The result of a query as dictionaries. Each `?` in it takes one of `parameters`."""

        def fetch(db: catalog.Database) -> list[dict[str, Any]]:
            names = [column[0] for column in db.execute(sql, parameters).description]
            return [dict(zip(names, row, strict=True)) for row in db.fetchall()]

        return self._read(sql, fetch)

    def arrow(self, sql: str, parameters: Sequence[Any] = ()) -> "pa.Table":
        """The result of a query as an Arrow table."""
        return self._read(sql, lambda db: db.sql(sql, params=parameters).to_arrow_table())


@contextlib.contextmanager
def connect(workspace: Workspace, sql: str) -> Iterator[catalog.Database]:
    """Open a private in-memory database with the views that `sql` names. It locks nothing."""
    with catalog.in_memory() as db, catalog.explained():
        catalog.define(db, WorkspaceFolder(workspace.path).patterns(), only_for=sql)
        yield db


@contextlib.contextmanager
def users_query(workspace: Workspace, sql: str) -> Iterator[catalog.Database]:
    """Open a connection for a user's statements, after checking that the last of them only reads."""
    with connect(workspace, sql) as db:
        statements = db.extract_statements(sql)
        if not statements:
            raise PlaytellError("The query is empty.")
        if statements[-1].type.name in ("INSERT", "UPDATE", "DELETE", "DROP", "ALTER", "CREATE"):
            raise PlaytellError("The warehouse is read-only: end the query with a SELECT.")
        yield db
