"""Creating files that have the right permissions before their first byte is written."""

import os
import stat
from contextlib import suppress
from pathlib import Path

OWNER_ONLY = 0o600
# Where Linux keeps the permissions of named users and groups.
ACCESS_LIST = "system.posix_acl_access"


def create_private(path: Path) -> None:
    """Create an empty file that only its owner can read or write."""
    path.touch(mode=OWNER_ONLY, exist_ok=False)


def create_like(path: Path, original: Path) -> None:
    """Create an empty file with the group and permissions of `original`, which its owner can also write.

    The file stays private if the original is out of reach, or if the disk keeps no permissions.
    """
    create_private(path)
    with suppress(OSError):
        status = original.stat()
        mode = stat.S_IMODE(status.st_mode) | OWNER_ONLY
        if _join_group(path, status.st_gid):
            _copy_access_list(path, original)
        else:
            mode &= ~stat.S_IRWXG  # these rights were given to another group
        path.chmod(mode)


def _join_group(path: Path, group: int) -> bool:
    """Give the file to this group, and return whether that was allowed."""
    if path.stat().st_gid != group:
        with suppress(OSError):
            os.chown(path, -1, group)
    return path.stat().st_gid == group


def _copy_access_list(path: Path, original: Path) -> None:
    if not hasattr(os, "setxattr"):
        return
    with suppress(OSError):
        os.removexattr(path, ACCESS_LIST)  # one that the folder handed down
    try:
        access_list = os.getxattr(original, ACCESS_LIST)
    except OSError:
        return
    os.setxattr(path, ACCESS_LIST, access_list)
