"""The ways in which a file of the cache gets damaged."""

import os
import shutil


def empty(file):
    file.write_bytes(b"")


def cut_short(file):
    os.truncate(file, file.stat().st_size // 2)


def flip_a_bit(file):
    """It keeps the file's size and its time of modification."""
    before, content = file.stat(), bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def delete(file):
    file.unlink()


def add_strays(file):
    (file.parent / "json.py").write_text("raise SystemExit(3)")
    (file.parent / "stray/empty").mkdir(parents=True, exist_ok=True)


def replace_by_a_folder(file):
    file.unlink()
    (file / "inner").mkdir(parents=True)


def replace_by_a_pipe(file):
    file.unlink()
    os.mkfifo(file)


def replace_its_folder_by_a_file(file):
    shutil.rmtree(file.parent)
    file.parent.touch()


HARMS = (
    *(empty, cut_short, flip_a_bit, delete, add_strays),
    *(replace_by_a_folder, replace_by_a_pipe, replace_its_folder_by_a_file),
)
