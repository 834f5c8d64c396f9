"""Calling a user's own function."""

import contextlib
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from infra.errors import PlaytellError

_OURS = str(Path(__file__).parents[1] / "readers")


@contextlib.contextmanager
def users_code(subject: str) -> Iterator[None]:
    """Sends what the code prints to standard error, and turns its exceptions into one line that says where."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except PlaytellError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [
            f
            for f in frames
            if f.filename != __file__
            and not f.filename.startswith(_OURS)
            and "runpy" not in f.filename
            and "contextlib" not in f.filename
        ]
        place = f" at {Path(theirs[0].filename).name}, line {theirs[0].lineno}" if theirs else ""
        raise PlaytellError(f"{subject} raised {type(error).__name__}{place}: {error}") from error
