import pytest
from support.command import tournament
from support.runs import write_tournament

from tournament_worker.running.file_or_model import is_tournament
from tournament_worker.storage.locations import open_store

CUP = "track: oval\nentrants: ['builtin:centerline']\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, CUP.encode()) for name in ("club.txt", "club", "CLUB.YML", "cup.yaml.1", "a.pt")),
        ("club.txt", CUP.upper().replace("\n", "\r").encode("utf-16")),
        ("club.txt", f"name: Café\n{CUP}".encode("latin-1")),
        ("club.cfg", b'{"track": "oval", "entrants": ["ada"]}'),
        ("faulty.txt", b"track: oval\nentrnts: ["),
        ("settings.sh", b"export DR_WORLD_NAME=oval"),
        ("robomaker", b"WORLD_NAME=oval"),
        ("params.txt", b"WORLD_NAME: oval"),
    ],
)
def test_a_tournament_may_have_any_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert is_tournament(str(tmp_path / name))


@pytest.mark.parametrize(
    ("key", "content"),
    [
        ("ada.py", b"DR_SPEED = 1\ntrack: str = ''\ndef make_policy(): ..."),
        ("ada.env.zip", b"PK\3\4\0\0\ntrack: oval"),
        ("ada.yaml/model.onnx", b""),
        ("ada", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"),
        ("model_metadata.json", b'{"action_space": []}'),
    ],
)
def test_a_model_is_still_a_model(tmp_path, key, content):
    open_store(str(tmp_path)).write(key, content)
    assert not is_tournament(str(tmp_path / key.split("/")[0]))


@pytest.mark.slow
def test_on_s3(minio):
    store = open_store(minio.bucket())
    for key in ("club", "ada/model.onnx"):
        store.write(key, CUP.encode())
    assert is_tournament(f"{store.location}/club")
    assert not is_tournament(f"{store.location}/ada")


@pytest.mark.slow
def test_check_reads_it_as_run_does(tmp_path):
    file = write_tournament(tmp_path, "club.txt", gui=True)
    assert "club.txt: gui: true opens Gazebo's" in tournament("check", file, status=2).stderr
