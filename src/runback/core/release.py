"""Which runback this is."""

from functools import cache
from importlib import metadata


@cache
def release() -> str:
    return metadata.version("runback")
