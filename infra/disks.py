"""Checks that a path is on a real disk, and is not a URL or a mounted bucket that only looks like a folder."""

import errno
import re
from pathlib import Path

from infra.errors import PlaytellError

# One slash is enough, since `pathlib` turns s3://bucket into s3:/bucket. fsspec chains schemes with `::`.
_ADDRESS = re.compile(r"(\w+::)*[a-z][a-z0-9+.-]+:/", re.IGNORECASE)
_BUCKET_DRIVERS = re.compile(
    "s3fs|gcsfuse|blobfuse|mountpoint-s3|goofys|geesefs|rclone|ossfs|cosfs", re.IGNORECASE
)


def refuse_address(path: object) -> None:
    """Refuse a URL that is given as a path. Otherwise s3://bucket would become a local folder named `s3:`."""
    if _ADDRESS.match(str(path).strip()):
        raise PlaytellError(
            f"{path} is an address, and this must be a path on a disk. "
            "Only `import` and `export` take an address, and only one that starts with s3://."
        )


def refuse_bucket_mount(folder: Path) -> None:
    """Refuse a folder on a mounted bucket.

    Such a mount renames a folder one file at a time and shares no locks, so a commit would not be atomic.
    """
    import psutil

    mounts = [
        one for one in psutil.disk_partitions(all=True) if folder.is_relative_to(one.mountpoint)
    ]
    if not mounts:
        return
    # Of several mounts at one place, the last hides the others.
    mount = max(reversed(mounts), key=lambda one: len(one.mountpoint))
    driver = _BUCKET_DRIVERS.search(f"{mount.fstype} {mount.device}")
    if driver and "fuse" in mount.fstype:
        raise PlaytellError(
            f"{folder} is on a bucket mount ({driver[0]}), which cannot rename a folder in one step "
            "or share locks. Keep the workspace on a disk, and copy it to the bucket as a backup."
        )


def is_out_of_space(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)
