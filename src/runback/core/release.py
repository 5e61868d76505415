"""Which runback this is, and where it came from."""

import json
from functools import cache
from importlib import metadata
from urllib.parse import unquote


@cache
def release() -> str:
    return metadata.version("runback")


@cache
def installing(extra: str) -> str:
    """The command that adds an extra, from wherever this copy was installed from (PEP 610)."""
    try:
        origin = json.loads(metadata.distribution("runback").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return f'pip install ".[{extra}]" in the runback checkout'
    if not (url := origin.get("url")):
        return f'pip install "runback[{extra}]"'
    if origin.get("dir_info", {}).get("editable"):
        folder = unquote(url.removeprefix("file://"))
        return f'pip install -e "{folder}[{extra}]"'
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f'pip install "runback[{extra}] @ {url}"'
