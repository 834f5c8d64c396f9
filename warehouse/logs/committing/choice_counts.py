"""Counting the imported decisions by session and option."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from warehouse.query.catalog import Database
from warehouse.storage.batches import Tables, coded, table_of

_COUNTED_AT_ONCE = 500_000  # decisions, which bounds the memory of one product
_HALF_BITS = (
    32  # one 64-bit integer holds both counts: offers in its low half, and takings in its high half
)


def choice_counts(db: Database) -> Iterator[Tables]:
    """Yield the parts of the table `choice_counts`.

    They come from a product of sparse matrices, sessions by menus and menus by options. That is several times
    faster than unnesting every offer.
    """
    db.execute("""
        CREATE TABLE items AS
        SELECT *, dense_rank() OVER (ORDER BY kind, option) - 1 AS code FROM (
            SELECT menu, called AS kind, unnest(offered) AS option, chosen FROM menus)""")
    items = db.sql(
        "SELECT menu, code, coalesce(option = chosen, false) AS taken FROM items"
    ).fetchnumpy()
    names = db.sql("SELECT DISTINCT code, kind, option FROM items ORDER BY code").to_arrow_table()
    ids = db.sql("SELECT session_id FROM visits ORDER BY visit").to_arrow_table()["session_id"]
    both_counts = 1 + (items["taken"].astype(np.int64) << _HALF_BITS)
    menus_by_options = sparse.csr_array((both_counts, (items["menu"], items["code"])))
    made = db.sql("SELECT visit - 1 AS visit, menu FROM choices").fetchnumpy()
    ones = np.ones(len(made["menu"]), np.int8)
    shape = len(ids), menus_by_options.shape[0]
    entries = ones, (made["visit"], made["menu"])
    sessions_by_menus = sparse.coo_array(entries, shape, dtype=np.int32).tocsr()
    step = max(len(ids) * _COUNTED_AT_ONCE // len(ones), 1)
    for first in range(0, len(ids), step):
        cells = (sessions_by_menus[first : first + step] @ menus_by_options).tocoo()
        table = table_of(
            "choice_counts",
            session_id=coded(cells.row, ids[first : first + step].combine_chunks()),
            kind=coded(cells.col, names["kind"].combine_chunks()),
            option=coded(cells.col, names["option"].combine_chunks()),
            offered=cells.data & ((1 << _HALF_BITS) - 1),
            taken=cells.data >> _HALF_BITS,
        )
        yield {"choice_counts": table}
