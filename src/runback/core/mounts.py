"""Whether a path is on a network's file system, where locks and SQLite's log cannot be trusted."""

import os
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from runback.core.errors import BadInput

_OVER_A_NETWORK = re.compile(
    r"nfs4?|cifs|smb3|smbfs|afs|ceph|lustre|gpfs|beegfs|wekafs|panfs"
    r"|fuse\.(?:sshfs|glusterfs|ceph-fuse|s3fs|gcsfuse|rclone|juicefs)"
)
TABLE = Path("/proc/self/mountinfo")


def network_under(path: str | Path) -> str | None:
    """The kind of that file system, if it is one. Only Linux tells."""
    real, kind = PurePosixPath(os.path.realpath(path)), ""
    with suppress(OSError):
        for line in os.fsdecode(TABLE.read_bytes()).split("\n")[:-1]:
            before, _, after = line.partition(" - ")
            point = re.sub(r"\\(\d{3})", lambda code: chr(int(code[1], 8)), before.split(" ")[4])
            if real.is_relative_to(point):  # A later mount covers an earlier one.
                kind = after.split(" ")[0]
    return kind if _OVER_A_NETWORK.fullmatch(kind) else None


def refuse_network(path: Path) -> None:
    if kind := network_under(path):
        raise BadInput(
            f"{path} is on a network file system ({kind}), where a crash or a second writer could "
            "damage it: work on a local disk, and copy the results there afterwards"
        )
