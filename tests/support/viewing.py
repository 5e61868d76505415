"""The viewer as a command, and text that would do harm if it were anything but text."""

import signal
from contextlib import contextmanager
from subprocess import PIPE, Popen

from tests.support.command import RUNBACK

HOSTILE = '=1+1</script><img src=x onerror="alert(1)">\x1b[2J\u202e'


@contextmanager
def viewing(*folders, before=()):
    """Yields its address. Ctrl-C must then end it quietly."""
    command = [*before, *RUNBACK, "view", *folders, "--no-browser"]
    with Popen(command, stdout=PIPE, stderr=PIPE, text=True) as viewer:
        try:
            yield viewer.stdout.readline().strip()
        finally:
            viewer.send_signal(signal.SIGINT)
        assert (viewer.communicate(timeout=60), viewer.returncode) == (("", ""), 0)
