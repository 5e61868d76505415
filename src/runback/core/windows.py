"""What a client on Windows cannot do, and the names that mean something else there."""

import re
import sys

from runback.core.errors import Halt

_SPECIAL = re.compile(
    r"""[\\:*?"<>|] | [. ](/|$) | ~\d | (^|/) (con|prn|aux|nul|com\d|lpt\d) ([./]|$)""", re.X | re.I
)


def refuse_on_windows(what: str, why: str) -> None:
    if sys.platform == "win32":
        raise Halt(f"{what} {why}, and so does not run on Windows: use WSL, or Linux")


def is_misread(path: str) -> bool:
    """Whether this host would take a workspace's relative path for a drive, a device or another."""
    return sys.platform == "win32" and bool(_SPECIAL.search(path))
