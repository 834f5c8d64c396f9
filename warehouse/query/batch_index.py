"""Finding the batches that hold some sessions, so that a query about them opens no others."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from warehouse.folder import WorkspaceFolder
from warehouse.query.workspace import Workspace

_FEW_BATCHES = 12  # opening so many is quicker than choosing among them
_ids_by_batch: dict[str, pa.Array] = {}  # a cache, for the workspace that was last asked about


def _whole_batches(folder: WorkspaceFolder) -> dict[str, pa.Array]:
    """List the session ids of each batch that holds all its sessions' records. Imported sessions can grow later."""
    global _ids_by_batch
    known = _ids_by_batch
    _ids_by_batch = found = {
        batch: known[batch] if batch in known else _ids_in(batch)
        for batch, files in folder.batches().items()
        if "sessions" in files and "import_rows" not in files
    }
    return found


def _ids_in(batch: str) -> pa.Array:
    with pq.ParquetFile(f"{batch}/sessions.parquet") as file:
        return file.read(["session_id"], use_threads=False)["session_id"].combine_chunks()


def _located(workspace: Workspace, session_ids: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Return the batches, and for each session the position of its batch among them, or -1 if that is unknown."""
    places = np.full(len(session_ids), -1)
    try:
        few = len(workspace._folder.batches()) <= _FEW_BATCHES
        batches = {} if few else _whole_batches(workspace._folder)
    except (OSError, pa.ArrowException):  # the query will name a damaged file
        batches = {}
    if batches:
        stored = pa.chunked_array(batches.values(), pa.string())
        wanted = pc.index_in(stored, pa.array(session_ids, pa.string())).fill_null(-1).to_numpy()
        owner = np.repeat(np.arange(len(batches)), [len(ids) for ids in batches.values()])
        places[wanted[wanted >= 0]] = owner[wanted >= 0]
    return list(batches), places


def about(workspace: Workspace, session_ids: Sequence[str]) -> Workspace:
    """Narrow the workspace for a query about these sessions alone. Other sessions' records may be missing from it."""
    batches, places = _located(workspace, session_ids)
    return workspace._without({*batches} - {batches[i] for i in np.unique(places[places >= 0])})


def stored_order(workspace: Workspace, session_ids: Sequence[str]) -> np.ndarray:
    """Give the permutation of these sessions that puts those of each batch next to each other."""
    _, places = _located(workspace, session_ids)
    return places.argsort(kind="stable")
