"""Files in S3, or in any store with its API. They are copied to and from a scratch folder."""

import contextlib
import fnmatch
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from infra.errors import PlaytellError

if TYPE_CHECKING:
    from pyarrow.fs import S3FileSystem

_SCHEME = "s3://"
_COPIES = "s3:"  # the folder, within a scratch folder, that holds copies by their buckets and keys
_COPY = re.compile(rf"/\S*/{_COPIES}/")
_WILDCARD = re.compile(r"[*?\[]")
_TIMEOUT_S = 30


class BucketFile(NamedTuple):
    key: str  # with its bucket
    size: int
    changed_ns: int

    @property
    def address(self) -> str:
        return _SCHEME + self.key


def is_in_bucket(path: object) -> bool:
    return isinstance(path, str) and path.startswith(_SCHEME)


def as_addressed(text: object) -> str:
    """Write the paths of any copies in some text as the addresses that they came from."""
    return _COPY.sub(_SCHEME, str(text))


def is_hidden(relative: str) -> bool:
    """Whether a file under a folder or prefix is one that tools write beside the data, or before it is whole."""
    parts = relative.strip("/").split("/")
    is_partial = parts[-1].endswith(
        (".tmp", ".temp", ".part", ".partial", ".crdownload", ".filepart")
    )
    return is_partial or any(part.startswith((".", "_")) for part in parts)


@contextlib.contextmanager
def _connected(address: str) -> Iterator["S3FileSystem"]:
    # AWS's library would ask a cloud's metadata address for keys and a region, which is a host that nobody named.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    from pyarrow.fs import S3FileSystem

    try:
        yield S3FileSystem(
            endpoint_override=os.environ.get("AWS_ENDPOINT_URL_S3")
            or os.environ.get("AWS_ENDPOINT_URL"),
            region=os.environ.get("AWS_REGION")
            or os.environ.get("AWS_DEFAULT_REGION")
            or "us-east-1",
            request_timeout=_TIMEOUT_S,
        )
    except (OSError, ValueError) as error:
        cause = " ".join(str(error).split())[:300].rstrip(".")
        raise PlaytellError(
            f"Cannot use {address}: {cause}.\nCheck AWS_ENDPOINT_URL, AWS_REGION and your keys."
        ) from None


def _file(info: Any) -> BucketFile:
    return BucketFile(info.path, info.size, info.mtime_ns or 0)


def bucket_files(address: str) -> list[BucketFile]:
    """The file at an address, those under a prefix, or those that match a pattern, in which `*` spans folders."""
    from pyarrow.fs import FileSelector

    key = address.removeprefix(_SCHEME).rstrip("/")
    wildcard = _WILDCARD.search(key)
    prefix = key[: wildcard.start()].rpartition("/")[0] if wildcard else key
    if not prefix:
        raise PlaytellError(f"{address} names no bucket.")
    with _connected(address) as store:
        if not wildcard and (exact := store.get_file_info(key)).is_file:
            return [_file(exact)]
        is_bucket = "/" not in prefix
        found = store.get_file_info(
            FileSelector(prefix, recursive=True, allow_not_found=not is_bucket)
        )
    files = [
        _file(one) for one in found if one.is_file and not is_hidden(one.path.removeprefix(prefix))
    ]
    return sorted(one for one in files if not wildcard or fnmatch.fnmatchcase(one.key, key))


def download(files: Sequence[BucketFile], scratch: Path) -> list[Path]:
    from pyarrow.fs import copy_files

    copies = [scratch / _COPIES / file.key for file in files]
    with _connected(files[0].address) as store:
        for file, copy in zip(files, copies, strict=True):
            if ".." in Path(file.key).parts:
                raise PlaytellError(f"{file.address} has .. in its key. Rename it.")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy_files(file.key, str(copy), source_filesystem=store)
    return copies


def upload(file: Path, address: str) -> None:
    """The file appears there whole, or not at all."""
    from pyarrow.fs import copy_files

    with _connected(address) as store:
        copy_files(str(file), address.removeprefix(_SCHEME), destination_filesystem=store)
