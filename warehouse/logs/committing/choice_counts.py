"""Counting the imported decisions by session and option."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from warehouse.query.catalog import Database
from warehouse.storage.batches import Tables, coded, table_of

_COUNTED_AT_ONCE = 500_000  # decisions


def counts(db: Database) -> Iterator[Tables]:
    """As a product of sparse matrices, which is several times faster than unnesting every offer."""
    db.execute("""
        CREATE TABLE items AS
        SELECT *, dense_rank() OVER (ORDER BY kind, option) - 1 AS code FROM (
            SELECT menu, called AS kind, unnest(offered) AS option, chosen FROM menus)""")
    items = db.sql(
        "SELECT menu, code, coalesce(option = chosen, false) AS taken FROM items"
    ).fetchnumpy()
    names = db.sql("SELECT DISTINCT code, kind, option FROM items ORDER BY code").to_arrow_table()
    ids = db.sql("SELECT session_id FROM visits ORDER BY visit").to_arrow_table()["session_id"]
    # One integer holds both counts: offers in its low half, and takings in its high half.
    by_menu = sparse.csr_array(
        (1 + (items["taken"].astype(np.int64) << 32), (items["menu"], items["code"]))
    )
    made = db.sql("SELECT visit - 1 AS visit, menu FROM choices").fetchnumpy()
    ones, shape = np.ones(len(made["menu"]), np.int8), (len(ids), by_menu.shape[0])
    met = sparse.coo_array((ones, (made["visit"], made["menu"])), shape, dtype=np.int32).tocsr()
    step = max(len(ids) * _COUNTED_AT_ONCE // len(ones), 1)
    for first in range(0, len(ids), step):
        cells = (met[first : first + step] @ by_menu).tocoo()
        table = table_of(
            "choice_counts",
            session_id=coded(cells.row, ids[first : first + step].combine_chunks()),
            kind=coded(cells.col, names["kind"].combine_chunks()),
            option=coded(cells.col, names["option"].combine_chunks()),
            offered=cells.data & 0xFFFFFFFF,
            taken=cells.data >> 32,
        )
        yield {"choice_counts": table}
