"""Who may talk to the server. A web page that the user visits must not."""

import hmac
import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from runback.core.errors import BadInput
from runback.sandbox.remote.wire import TOKEN_PREFIX, TOKEN_VARIABLE
from runback.serve.wire import OPEN_TO_ALL

_SHORTEST_TOKEN = 16
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9.-]+))(?::\d+)?")


class Refused(Exception):
    def __init__(self, status: int, why: str) -> None:
        super().__init__(why)
        self.status = status


@dataclass(frozen=True, slots=True)
class Guard:
    address: str
    """Where the server listens."""
    token: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not (self.token or is_loopback(self.address)):
            raise BadInput(
                f"whoever reaches {self.address or 'every address'} could run programs here: "
                f"set {TOKEN_VARIABLE}, or listen on 127.0.0.1"
            )
        if self.token and not re.fullmatch(rf"[\w.~+=-]{{{_SHORTEST_TOKEN},}}", self.token, re.A):
            raise BadInput(
                f"{TOKEN_VARIABLE} must be {_SHORTEST_TOKEN} or more letters, digits and -_.~+=, "
                "so that it fits in a URL: try `openssl rand -hex 16`"
            )

    def admit(self, path: str, headers: Mapping[str, str]) -> str:
        """The path without any token, or raises `Refused`. The headers' names are in lower case."""
        host = headers.get("host", "").lower()
        name = _HOST.fullmatch(host)
        # A page can point a name of its own at 127.0.0.1. Elsewhere, the token stops it.
        if is_loopback(self.address) and not (name and is_loopback(name[1] or name[2])):
            raise Refused(403, "the Host header must be localhost or a loopback address")
        if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            raise Refused(403, "the Origin header is another site's")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        offered = [given.strip()] if scheme.lower() == "bearer" else []
        if path.startswith(TOKEN_PREFIX):
            given, slash, rest = path.removeprefix(TOKEN_PREFIX).partition("/")
            offered, path = [*offered, given], slash + rest
        fits = any(hmac.compare_digest(each.encode(), self.token.encode()) for each in offered)
        if self.token and not fits and path not in OPEN_TO_ALL:
            raise Refused(
                401, f"give the token as `Authorization: Bearer`, or begin with {TOKEN_PREFIX}TOKEN"
            )
        return path


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
