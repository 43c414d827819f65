"""One contract for both kinds of store, then what only a folder can meet."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.storage.locations import join, open_store, parent, read_file
from tournament_worker.storage.lock import exclusive


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    root = request.getfixturevalue("minio").bucket() if request.param == "s3" else tmp_path
    return open_store(f"{root}/out put")


def test_files_come_back_under_their_keys(store):
    assert store.read("a/b.txt") is None
    assert store.sizes() == {}
    store.write("a/b.txt", b"old")
    store.write("a/b.txt", b"newer")
    store.write("ab/Ада + 1%?#.txt", b"")
    assert store.read("a/b.txt") == b"newer"
    assert store.read("a") is None
    assert store.read("a/b.txt/c") is None
    assert store.sizes() == {"a/b.txt": 5, "ab/Ада + 1%?#.txt": 0}
    assert store.sizes("a/") == {"a/b.txt": 5}


def test_a_taken_file_is_gone(store, tmp_path):
    source = tmp_path / "video.mp4"
    source.write_bytes(b"frames")
    store.take("mp4/0.mp4", source)
    assert store.read("mp4/0.mp4") == b"frames"
    assert not source.exists()


@pytest.mark.parametrize("key", ["../up", "/absolute", "a/../../up", "nul\0"])
def test_keys_stay_inside(store, key):
    with pytest.raises(InputError, match="not a path inside"):
        store.write(key, b"")


def test_reading_has_a_limit(store):
    store.write("file", b"12345")
    location = join(store.location, "file")
    assert read_file(location, 5) == b"12345"
    with pytest.raises(InputError, match="limit of 4 bytes"):
        read_file(location, 4)
    with pytest.raises(InputError, match="does not exist"):
        read_file(location + "x", 4)


@pytest.mark.slow
def test_one_run_at_a_time(store):
    with exclusive(store):
        assert store.sizes() == {}
        with pytest.raises(InputError, match="in use"), exclusive(open_store(store.location)):
            pass
    with exclusive(open_store(store.location)):
        store.write("after", b"")


@pytest.mark.slow
def test_a_killed_run_holds_nothing(store, caplog):
    program = (
        "import sys\n"
        "from tournament_worker.storage import locations, lock\n"
        "with lock.exclusive(locations.open_store(sys.argv[1])):\n"
        "    print(flush=True)\n"
        "    sys.stdin.read()\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, store.location], **pipes) as holder:
        assert holder.stdout.readline()
        with pytest.raises(InputError, match="in use"), exclusive(store):
            pass
        holder.kill()
    with exclusive(store):
        assert "Waiting" not in caplog.text


@pytest.mark.parametrize(
    ("base", "path", "joined"),
    [
        ("/league", "models/ada", "/league/models/ada"),
        ("/league", "/models", "/models"),
        ("/league", "S3://bucket/key", "s3://bucket/key"),
        ("/league", "~/ada", str(Path.home() / "ada")),
        ("s3://bucket/a/b/", "./../c", "s3://bucket/a/c"),
        ("s3://bucket", ".", "s3://bucket"),
        ("s3://bucket/a", "/local", "/local"),
    ],
)
def test_join(base, path, joined):
    assert join(base, path) == joined


@pytest.mark.parametrize("path", ["../../x", "ftp://files/x", "s3:/bucket/x", "a\0", "\ud800"])
def test_join_refuses(path):
    with pytest.raises(InputError):
        join("s3://bucket/a", path)


def test_parent():
    assert parent("s3://bucket/a/b.yaml") == "s3://bucket/a"
    assert parent("s3://bucket/b.yaml") == "s3://bucket"
    assert parent("b.yaml") == str(Path.cwd())


def test_a_reader_never_sees_half_a_file(tmp_path):
    store, versions = open_store(str(tmp_path)), [bytes([n]) * 200_000 for n in range(20)]
    store.write("results.json", versions[0])
    with ThreadPoolExecutor(2) as pool:
        writes = [pool.submit(store.write, "results.json", version) for version in versions]
        while not all(write.done() for write in writes):
            assert store.read("results.json") in versions
            assert store.sizes() == {"results.json": 200_000}
    assert [write.result() for write in writes] == [None] * 20


def test_a_full_disk_keeps_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    store = open_store(str(tmp_path))
    store.write("results.json", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(TournamentError, match="the disk is full") as raised:
        store.write("results.json", b"new")
    assert raised.value.exit_status == 1
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"results.json": b"old"}


def test_take_copies_between_file_systems(tmp_path, monkeypatch):
    source, replace = tmp_path / "source", Path.replace
    source.write_bytes(b"frames")

    def across(path, target):
        if path == source:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", across)
    store = open_store(str(tmp_path))
    store.take("out/video", source)
    assert store.sizes() == {"out/video": 6}


def test_a_file_is_no_output_folder(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(InputError, match="in the way"), exclusive(open_store(f"{tmp_path}/out")):
        pass


def test_listings_follow_links_but_not_loops(tmp_path):
    store = open_store(str(tmp_path / "league"))
    store.write("own", b"1")
    open_store(str(tmp_path)).write("elsewhere/model", b"12")
    (tmp_path / "league/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "league/loop").symlink_to(tmp_path / "league")
    (tmp_path / "league/broken").symlink_to(tmp_path / "gone")
    assert store.sizes() == {"linked/model": 2, "own": 1}


def test_a_folder_needs_no_boto3(tmp_path):
    program = (
        "import sys\n"
        "from tournament_worker.storage import locations, lock\n"
        "with lock.exclusive(locations.open_store(sys.argv[1])):\n"
        "    assert 'botocore' not in sys.modules\n"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
