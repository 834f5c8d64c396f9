"""Recognising a log of Inspect's, and reading it one sample at a time.

Inspect's own classes parse the header and each sample, and so bring older versions of the format up to date.
"""

import contextlib
import io
import json
import re
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from infra.errors import PlaytellError

MAX_MEMBER_BYTES = 256_000_000  # of one sample, unpacked
MAX_ARCHIVE_BYTES = 20_000_000_000
# Inspect writes these beside its logs.
MANIFESTS = ("logs.json", "listing.json", "eval-set.json")
_HEAD_BYTES = 4096
_JSON_HEAD = re.compile(rb'\s*\{\s*"(version|status|eval)"\s*:.*?"(run_id|task_id)"\s*:', re.DOTALL)
# An archive can understate a member's size. Read in small pieces, it is cut off at the size that it stated.
_PIECE_BYTES = 4096
_LINES_BYTES = 1_000_000
_TEXT_OR_NOT_FINITE = re.compile(rb'("[^"\\]*+(?:\\.[^"\\]*+)*+")|NaN|-?Infinity')


def is_inspect_log(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return path.suffix.lower() == ".eval"
    with contextlib.suppress(OSError), path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        return b'"eval"' in head and bool(_JSON_HEAD.match(head))
    return False


class _StrictJson:
    """A file in which NaN and the infinities, which Inspect writes and JSON lacks, read as null."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lines = file, io.BytesIO()

    def _next_lines(self) -> bytes:
        lines = b"".join(self._file.readlines(_LINES_BYTES))
        if b"NaN" in lines or b"Infinity" in lines:
            return _TEXT_OR_NOT_FINITE.sub(lambda found: found[1] or b"null", lines)
        return lines

    def read(self, size: int) -> bytes:
        if self._lines.tell() == self._lines.getbuffer().nbytes:
            self._lines = io.BytesIO(self._next_lines())
        return self._lines.read(size)


def _refuse_large(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        sizes = [member.file_size for member in archive.infolist()]
    if sum(sizes) > MAX_ARCHIVE_BYTES or max(sizes, default=0) > MAX_MEMBER_BYTES:
        raise PlaytellError(
            f"{path} would unpack past the limit of {MAX_MEMBER_BYTES // 10**6} MB for a sample, "
            f"or {MAX_ARCHIVE_BYTES // 10**9} GB in all."
        )


def _archived_samples(path: Path) -> Iterator[dict[str, Any]]:
    with zipfile.ZipFile(path) as archive:
        # A sample that was run again is there twice, and its name opens the later.
        for name in dict.fromkeys(archive.namelist()):
            if name.startswith("samples/") and name.endswith(".json"):
                with archive.open(name) as member:
                    shutil.copyfileobj(member, content := io.BytesIO(), _PIECE_BYTES)
                yield json.loads(content.getvalue())


def _listed_samples(path: Path) -> Iterator[dict[str, Any]]:
    import ijson

    with path.open("rb") as file:
        # Its default parser fails on a whole number of over 64 bits, unless fractions come as `Decimal`.
        for sample in ijson.items(_StrictJson(file), "samples.item"):
            yield json.loads(json.dumps(sample, default=float))


class InspectLog:
    """Its `header` is an `inspect_ai.log.EvalLog` with no samples."""

    def __init__(self, path: Path) -> None:
        try:
            from inspect_ai.log import read_eval_log
        except ImportError:
            raise PlaytellError(
                f"{path} is a log of Inspect's. To read it: pip install 'playtell[inspect]'"
            ) from None
        self.path, self._is_archive = path, path.suffix.lower() == ".eval"
        with self._explained():
            if self._is_archive:
                _refuse_large(path)
            form = "eval" if self._is_archive else "json"
            self.header = read_eval_log(str(path.absolute()), header_only=True, format=form)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except PlaytellError:
            raise
        except Exception as error:  # Four libraries parse it, each with errors of its own.
            cause = " ".join(str(error).split())[:200] or type(error).__name__
            raise PlaytellError(
                f"Cannot read {self.path} as a log of Inspect's: {cause}.\nIt may be cut short, or still being written."
            ) from None

    def samples(self) -> Iterator[Any]:
        """Each is an `inspect_ai.log.EvalSample`."""
        from inspect_ai.log import EvalSample

        with self._explained():
            for sample in (_archived_samples if self._is_archive else _listed_samples)(self.path):
                yield EvalSample.model_validate(
                    _parts_in_use(sample), context={"deserializing": True}
                )


def _parts_in_use(sample: dict[str, Any]) -> dict[str, Any]:
    """Leave out the conversation that each call of the model repeats, which is most of a log."""
    scores = sample.get("scores") or {}
    for score in (*scores.values(), sample.get("score") or {}):
        if score.get("value") is None:  # it was NaN
            score["value"] = float("nan")
    for holder in (sample, sample.get("transcript") or {}):
        holder["events"] = [
            event | {"input": [], "call": None}
            for event in holder.get("events") or ()
            if event.get("event") == "model" and event.get("tools")
        ]
    return sample | {"timelines": None, "events_data": None, "error_retries": None}
