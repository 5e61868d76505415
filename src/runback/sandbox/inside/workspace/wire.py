"""Messages between the host and a workspace's steward, one to a packet, with descriptors.

A packet arrives whole or not at all, so a cancelled call never leaves half of one behind.
"""

import marshal
import os
import socket
from collections.abc import Sequence
from typing import Any

from runback.sandbox.inside.linux import memory_file

Message = dict[str, Any]

_PACKET = 1 << 15
_MOST_DESCRIPTORS = 8
_ATTACHED = b"@"
"""Stands for a message too long for a packet, which is in the last descriptor."""


def pair() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(type=socket.SOCK_SEQPACKET)


def send(line: socket.socket, message: Message, descriptors: Sequence[int] = ()) -> None:
    data = marshal.dumps(message)
    if len(data) <= _PACKET:
        socket.send_fds(line, [data], descriptors)
        return
    with open(memory_file("message"), "wb") as file:
        file.write(data)
        file.flush()
        socket.send_fds(line, [_ATTACHED], [*descriptors, file.fileno()])


def receive(line: socket.socket) -> tuple[Message, list[int]]:
    """Raises `EOFError` once the other end has gone."""
    try:
        data, descriptors, _, _ = socket.recv_fds(line, _PACKET, _MOST_DESCRIPTORS)
    except ConnectionError:
        raise EOFError from None
    if not data:
        raise EOFError
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    if data == _ATTACHED:
        with open(descriptors.pop(), "rb") as file:
            file.seek(0)
            data = file.read()
    return marshal.loads(data), descriptors
