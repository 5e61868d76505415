"""A real Ray cluster on loopback, whose nodes are processes of this machine."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.command import wait_until

RAY = str(Path(sys.executable).with_name("ray"))
ENV = {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_health_check_initial_delay_ms": "0",
    "RAY_health_check_period_ms": "500",
    "RAY_memory_monitor_refresh_ms": "0",
}


class Node:
    def __init__(self, process):
        self.process = psutil.Process(process.pid)

    def family(self):
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def workers(self, title):
        """Those that Ray has given this title, as it does while they work."""
        found = []
        for member in self.family():
            with suppress(psutil.NoSuchProcess):
                found += [member] if " ".join(member.cmdline()).startswith(title) else []
        return found

    def kill(self):
        for member in self.family():
            with suppress(psutil.NoSuchProcess):
                member.kill()


class Cluster:
    def __init__(self, stack, folder, before):
        self._stack, self._folder, self._before = stack, folder, before
        self._hosts = (f"127.0.0.{n}" for n in range(2, 99))  # Ray would replace 127.0.0.1.
        with socket.create_server(("127.0.0.2", 0)) as free:
            port = free.getsockname()[1]
        self.address = f"127.0.0.2:{port}"
        flags = ["--head", f"--port={port}", "--include-dashboard=false", f"--temp-dir={folder}"]
        self.head = self._start(*flags)

    def add_node(self):
        return self._start(f"--address={self.address}")

    def _start(self, *flags):
        """With one CPU, and a cache and a temporary folder of its own."""
        own = Path(tempfile.mkdtemp(dir=self._folder))
        own.chmod(0o755)
        command = [*self._before, RAY, "start", "--block", f"--node-ip-address={next(self._hosts)}"]
        command += flags
        command += ["--num-cpus=1", "--num-gpus=0", f"--object-store-memory={80 << 20}"]
        command += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
        env = {"XDG_CACHE_HOME": str(own / "cache"), "TMPDIR": str(own), "PYTHONUNBUFFERED": "1"}
        with (log := own / "log").open("w") as file:
            started = subprocess.Popen(
                command, env=os.environ | ENV | env, stdout=file, stderr=file
            )
        self._stack.callback(started.wait)
        self._stack.callback((node := Node(started)).kill)
        wait_until(lambda: "runtime started" in log.read_text() or started.poll() is not None, 120)
        assert started.poll() is None, log.read_text()
        return node


@contextmanager
def cluster(before=()):
    """It has its head alone. `before` goes before each node's command."""
    with ExitStack() as stack:
        # Not pytest's folder, whose path is too long for Ray's sockets.
        made = tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True)
        os.chmod(folder := stack.enter_context(made), 0o755)
        yield Cluster(stack, folder, before)
