"""Loading, failing to load, and stopping."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import msgspec
import pytest

import runback
from runback.core.chat import Message, Request, Sampling
from runback.core.errors import BadInput, Halt
from runback.models.local.model import Local

HELLO = Request((Message("user", "Hi"),), Sampling(max_tokens=1))
ENDLESS = Request(HELLO.messages, Sampling(max_tokens=10**6, temperature=0))

# Asks for one token, says so, and then asks for a great many.
PROGRAM = """
import asyncio, sys
from runback.core.chat import Message, Request, Sampling
from runback.core.errors import RunbackError
from runback.models.local.model import Local

async def main():
    async with Local(sys.argv[1]) as model:
        for text, length in ("Hi", 1), ("la " * 7000, 1000):
            await model(Request((Message("user", text),), Sampling(max_tokens=length)))
            print("answered", flush=True)
try:
    asyncio.run(main())
except (KeyboardInterrupt, RunbackError) as error:
    print(f"{type(error).__name__}: {error}")
"""


@pytest.fixture
def start():
    """Runs the program in a process of its own."""
    processes = []

    def start(name, **environment):
        process = subprocess.Popen(
            [sys.executable, "-c", PROGRAM, name],
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            # A shell's background jobs inherit an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        processes.append(process)
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def hub(tmp_path):
    """A hub on which `status/N` answers with that status, and any other model's files stall."""
    stalled, over = threading.Event(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            files = [{"rfilename": file} for file in ("config.json", "model.safetensors")]
            status = int(self.path.rpartition("/")[2]) if "/status/" in self.path else 200
            self.send_response(status)
            if status == 404:
                self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()
            self.wfile.write(json.dumps({"id": "slow/model", "siblings": files}).encode())

        def do_HEAD(self):
            stalled.set()
            over.wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        yield {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path), "HF_TOKEN": ""}, stalled
        over.set()
        server.shutdown()


async def refusal(folder, kind):
    """The one line that two waiting calls and a later one are all refused with."""
    async with Local(str(folder)) as model:
        errors = await asyncio.gather(model(HELLO), model(HELLO), return_exceptions=True)
        errors += await asyncio.gather(model(HELLO), return_exceptions=True)
    assert [type(error) for error in errors] == [kind] * 3
    (line,) = {str(error) for error in errors}
    assert "\n" not in line
    return line


def reconfigure(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def test_nothing_heavy_is_imported_before_the_first_call():
    program = """
import asyncio, sys
from runback.models.local.model import Local
async def main():
    async with Local("some/model") as model:
        print(model.name, {"torch", "transformers", "huggingface_hub"} & set(sys.modules))
asyncio.run(main())
"""
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output == "hf:some/model set()\n"


def test_a_missing_extra_names_its_install_command(tmp_path):
    for package in (runback, msgspec):
        (tmp_path / package.__name__).symlink_to(Path(package.__file__).parent)
    command = [sys.executable, "-S", "-c", PROGRAM, "some/model"]  # -S: no site-packages.
    output = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert output.startswith("BadInput") and "pip install" in output and "[local]" in output


async def test_folders_that_hold_no_model(tmp_path):
    assert "neither a folder nor" in await refusal(tmp_path / "absent", BadInput)
    assert "no config.json" in await refusal(tmp_path, BadInput)


async def test_a_model_with_no_chat_template(tiny):
    folder = tiny()
    (folder / "chat_template.jinja").unlink()
    assert "no chat template" in await refusal(folder, BadInput)


async def test_missing_and_damaged_weights(tiny):
    folder = tiny()
    reconfigure(folder, num_hidden_layers=3)
    assert "lacks 9 of its weights" in await refusal(folder, BadInput)
    os.truncate(folder / "model.safetensors", 1000)
    assert "cannot load" in await refusal(folder, BadInput)


async def test_a_model_larger_than_memory(tiny, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)  # A GPU says so by itself.
    folder = tiny()
    reconfigure(folder, vocab_size=10**12)
    assert "too little memory" in await refusal(folder, Halt)


async def test_a_models_own_code_is_not_run(tiny, tmp_path):
    folder = tiny()
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    reconfigure(folder, model_type="own", auto_map={"AutoConfig": "own.Config"})
    assert "code of its own" in await refusal(folder, BadInput)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("status", "expected"), [(404, "BadInput: "), (503, "Halt: cannot down")])
def test_a_hub_that_refuses(hub, start, status, expected):
    environment, _ = hub
    output, errors = start(f"status/{status}", **environment).communicate(timeout=60)
    assert output.startswith(expected)
    assert (output.count("\n"), errors) == (1, "")


def test_ctrl_c_abandons_a_download(hub, start):
    environment, stalled = hub
    process = start("slow/model", **environment)
    assert stalled.wait(60)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=8) == ("KeyboardInterrupt: \n", "")


def test_a_cached_model_runs_offline_and_ctrl_c_cuts_a_long_prompt_short(reference, start):
    process = start(reference.name_or_path, HF_HUB_OFFLINE="1")
    assert process.stdout.readline() == "answered\n"
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=15) == ("KeyboardInterrupt: \n", "")
    assert process.returncode == 0


async def test_cancelled_calls_make_room_and_closing_stops_the_rest(tiny):
    threads = set(threading.enumerate())
    async with Local(str(tiny(max_position_embeddings=10**6))) as model, asyncio.timeout(60):
        running, *others = [asyncio.create_task(model(ENDLESS)) for _ in range(15)]
        await asyncio.create_task(model(HELLO))
        others += [asyncio.create_task(model(ENDLESS)) for _ in range(60)]
        queued = asyncio.create_task(model(HELLO))
        await asyncio.sleep(0.2)
        assert not queued.done()
        for task in others:
            task.cancel()
        await queued

    with pytest.raises(Halt, match="closed"):
        await running
    assert "runback-local" not in {thread.name for thread in set(threading.enumerate()) - threads}
