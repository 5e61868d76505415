"""Folders on a network's file system, as the kernel's table of mounts tells of them."""

import pytest

import runback
from runback.core import mounts
from runback.sandbox import host


@pytest.fixture
def shared(tmp_path, monkeypatch):
    (folder := tmp_path / "my home").mkdir()
    point = str(folder).replace(" ", r"\040")
    lines = [
        mounts.TABLE.read_text().strip(),
        f"90 1 0:50 / {point} rw shared:1 - nfs4 files:/home rw,vers=4.2",
        f"91 90 0:51 / {point}/local rw - ext4 /dev/sdb rw",
    ]
    (table := tmp_path / "mountinfo").write_text("\n".join([*lines, ""]))
    monkeypatch.setattr(mounts, "TABLE", table)
    return folder


def test_the_innermost_mount_counts_wherever_a_link_leads(tmp_path, shared):
    (tmp_path / "link").symlink_to(shared)
    found = [shared / "a/b", tmp_path / "link/a", shared / "local/a", tmp_path / "my home2"]
    assert [*map(mounts.network_under, found)] == ["nfs4", "nfs4", None, None]


def test_nothing_is_journaled_there_but_a_run_that_is_copied_there_is_read(tmp_path, shared):
    usual = {"model": "oracle", "limit": 1, "progress": False}
    for where in ({"out": shared / "run"}, {"out": tmp_path / "run", "memory": shared / "m"}):
        with pytest.raises(runback.BadInput, match=r"network file system \(nfs4\)"):
            runback.run("starter", **usual, **where)
    assert not [path for path in shared.rglob("*") if path.is_file()]
    runback.run("starter", **usual, out=tmp_path / "run")
    assert runback.replay((tmp_path / "run").rename(shared / "copy")).solved == 1


def test_scratch_space_is_never_there(shared, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(shared))
    assert host.temporary_folder() == "/var/tmp"
