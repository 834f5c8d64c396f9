"""Querying a workspace."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from warehouse import catalog
from warehouse.folder import Folder

if TYPE_CHECKING:
    import pyarrow as pa


class Workspace:
    """An existing workspace. Each query sees the batches that had landed when it began."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        folder = Folder(path)
        folder.generation()
        self.path = folder.path

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """The result of a query as dictionaries. Each `?` in it takes one of `parameters`."""

        def read() -> list[dict[str, Any]]:
            with connect(self, sql) as db:
                result = db.execute(sql, parameters)
                names = [column[0] for column in result.description]
                return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

        return Folder(self.path).steadily(read)

    def arrow(self, sql: str, parameters: Sequence[Any] = ()) -> "pa.Table":
        """The result of a query as an Arrow table."""

        def read() -> "pa.Table":
            with connect(self, sql) as db:
                return db.sql(sql, params=parameters).to_arrow_table()

        return Folder(self.path).steadily(read)


@contextlib.contextmanager
def connect(workspace: Workspace, sql: str) -> Iterator[catalog.Database]:
    """A private in-memory database with the views that `sql` names. It locks nothing."""
    files = Folder(workspace.path).snapshot()
    with catalog.in_memory() as db, catalog.explained():
        catalog.define(db, catalog.sources(files), only_for=sql)
        yield db
