"""Runs the real `tournament` command."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "tournament_worker"]


def tournament(*arguments, status=0, **options):
    """Run it to the end, check its exit status and that it showed no traceback."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def with_small_disk(size):
    """The words that run a command with its `TMPDIR` on a disk of this size."""
    mount = f'mount -t tmpfs -o size={size} none "$TMPDIR" && exec "$@"'
    return [
        "unshare",
        "--mount",
        *["--map-root-user"] * bool(os.geteuid()),
        "sh",
        "-c",
        mount,
        "sh",
    ]


def preparing(folder, module, code):
    """An environment in which `python -m` runs `code` first, if its module's name starts so."""
    (folder / "sitecustomize.py").write_text(
        "import sys\n"
        "words = sys.orig_argv\n"
        f"if '-m' in words and words[words.index('-m') + 1].startswith({module!r}):\n"
        f"    exec({code!r})\n"
    )
    paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
