"""Calls as bytes, and folders as uploads."""

import math
import os
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runback.core.errors import BadInput, SandboxFault, VerifierFault
from runback.core.workspace import SetupFailed, Source
from runback.sandbox.remote import wire
from runback.sandbox.remote.uploads import Inbox, pieces_of
from runback.sandbox.remote.web import Address
from runback.sandbox.remote.wire import Entry, Upload

ANY_TEXT = st.text(st.characters() | st.sampled_from("\udc80\udcff"))
NAMES = st.binary(min_size=1, max_size=4).filter(lambda n: not {*n} & {*b"/\0"} and n.strip(b"."))
TREES = st.recursive(
    st.binary(max_size=40) | st.sampled_from(["/etc/passwd", "..", "absent"]),
    lambda inner: st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(ANY_TEXT, st.binary())
def test_any_text_and_any_bytes_cross(text, data):
    for act in (wire.RunBash(text, 1.0, data, {text: text}), wire.Put({text: data})):
        assert wire.unpack(wire.pack(wire.Within(1, act)), wire.Call) == wire.Within(1, act)


@given(st.sampled_from([b"", b"m", b"j", b"!"]), st.binary())
def test_noise_is_bad_input(form, noise):
    with pytest.raises(BadInput, match="malformed"):
        wire.unpack(form + noise, wire.Call)


@pytest.mark.parametrize(
    ("raised", "heard"),
    [(SetupFailed, SetupFailed), (VerifierFault, SandboxFault), (KeyError, SandboxFault)],
)
def test_an_error_crosses_as_its_kind(raised, heard):
    with pytest.raises(heard, match="why") as caught:
        wire.unpack(wire.failure(raised("why")), None)
    assert caught.type is heard


def plant(path, tree):
    if isinstance(tree, str):
        os.symlink(tree, path)
    elif isinstance(tree, bytes):
        path.write_bytes(tree)
        path.chmod(0o755 if len(tree) % 2 else 0o644)
    else:
        path.mkdir()
        for name, inner in tree.items():
            plant(path / os.fsdecode(name), inner)


@given(TREES.filter(lambda tree: not isinstance(tree, str)))
async def test_a_folder_arrives_as_it_left(tree):
    with tempfile.TemporaryDirectory() as folder, closing(Inbox(math.inf)) as inbox:
        plant(top := Path(folder, "top"), tree)
        for piece in pieces_of(source := Source.of(top), 16):
            await inbox.take(piece)
        arrived = inbox.files({"x": source})["x"]
        assert arrived.digest == source.digest and not arrived.path.startswith(folder)


async def test_an_upload_stays_in_its_folder_and_its_room(tmp_path):
    top, link = Entry((), "folder"), Entry((b"out",), "link", bytes(tmp_path))
    for entries in [
        [top, Entry((b"..", b"x"), "file")],
        [top, Entry((bytes(tmp_path / "x"),), "file")],
        [top, link, Entry((b"out", b"x"), "file")],
        [top, Entry((b"x",), "link", bytes(tmp_path / "x")), Entry((b"x",), "more", b"!")],
        [Entry((), "link", bytes(tmp_path))],
        [Entry((b"x",), "file")],
    ]:
        with closing(Inbox(math.inf)) as inbox, pytest.raises(BadInput, match="`path`"):
            await inbox.take(Upload("d", entries, last=True))
    assert not [*tmp_path.iterdir()]
    with closing(Inbox(2**20)) as inbox:
        with pytest.raises(BadInput, match="no upload"):
            inbox.files({"x": Source.of(tmp_path)})
        with pytest.raises(SandboxFault, match="1 MB"):
            await inbox.take(Upload("d", [Entry((), "file", bytes(2**20))], last=True))


def test_an_address_keeps_its_token_out_of_its_url(monkeypatch):
    monkeypatch.setenv("RUNBACK_TOKEN", "usual")
    assert Address.of("https://h/below/t/own/") == ("https://h/below", "own")
    assert Address.of("http://h:1/") == ("http://h:1", "usual")
    with pytest.raises(BadInput, match="ends the server's URL"):
        Address.of("http://h/t/own/run_code")
    for wrong in ("", "h:1", "ftp://h", "http://h:x", "http://u:secret@h", "http://h?t=secret"):
        with pytest.raises(BadInput, match="http://HOST:PORT") as caught:
            Address.of(wrong)
        assert "secret" not in str(caught.value)
