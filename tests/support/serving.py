"""A real `runback serve`, on loopback."""

import json
import os
import re
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import psutil

from tests.support.command import RUNBACK, running

TOKEN = "a-token-for-these-tests"


class Server:
    def __init__(self, process):
        self.process, self.url = process, process.stdout.readline().strip()
        assert self.url, "the server did not start"
        self.port = int(self.url.rpartition(":")[2])
        self.whole_url = f"{self.url}/t/{TOKEN}"

    def send(self, path, body=None, method=None, **headers):
        """The connection, with the answer unread."""
        body = json.dumps(body) if isinstance(body, dict) else body
        connection = HTTPConnection("127.0.0.1", self.port)
        headers = {"Authorization": f"Bearer {TOKEN}"} | headers
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
        return connection

    def ask(self, path, body=None, method=None, **headers):
        return answer_on(self.send(path, body, method, **headers))

    def get(self, path, body=None, method=None):
        status, said = self.ask(path, body, method)
        assert status == 200, said
        return said

    def figure(self, name):
        with closing(self.send("/metrics")) as connection:
            text = connection.getresponse().read().decode()
        return float(re.search(rf"(?m)^{re.escape(name)} (\S+)", text)[1])

    def runs(self, word):
        """Whether any process of its has this among its arguments."""
        for child in psutil.Process(self.process.pid).children(recursive=True):
            try:
                if running(child) and word in child.cmdline():
                    return True
            except psutil.NoSuchProcess:
                pass
        return False


def answer_on(connection):
    with closing(connection), connection.getresponse() as response:
        return response.status, json.load(response)


@contextmanager
def server(*arguments, token=TOKEN, before=(), env=None):
    """Unless it is killed, it must stop cleanly when it is told to."""
    command = [*before, *RUNBACK, "serve", "--port", "0", "--workers", "2", *map(str, arguments)]
    env = os.environ | {"RUNBACK_TOKEN": token} | (env or {})
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()
    assert process.returncode in (0, -9)


@contextmanager
def serving(*arguments):
    with server(*arguments) as running:
        yield running.url
