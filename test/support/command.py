"""Runs the real `tournament` command."""

import os
import subprocess
import sys

from support import nursery

COMMAND = [sys.executable, "-m", "tournament_worker"]


def tournament(*arguments, status=0, cwd=".", **options):
    """Run it to the end, check its exit status and that it showed no traceback.

    It is forked from `support.nursery`, unless it is given an `env` or another option of `Popen`.
    """
    words = list(map(str, arguments))
    uses_ray = not {"ray", "--ray-address"}.isdisjoint(words)  # Only a subreaper ends all of Ray.
    if options or uses_ray or not nursery.suits_this_environment():
        done = subprocess.run(
            [*COMMAND, *words], cwd=cwd, capture_output=True, text=True, check=False, **options
        )
    else:
        done = nursery.run(words, cwd)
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
