"""A listening socket, or in plain words why there is none."""

import errno
import socket

from runback.core.errors import BadInput, Halt


def listening(address: str, port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise BadInput(f"a port is from 0 to 65535, not {port}")
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise Halt(f"port {port} is in use: choose another --port") from None
        raise BadInput(f"cannot listen on {address}, port {port}: {error}") from None
    # Connections inherit it. Without it, a reply's body waits for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
