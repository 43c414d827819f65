"""What a clone or a download leaves under a file's name, in place of the file."""

import re

from tournament_worker.base.errors import InputError

_START_BYTES = 2048
_STAND_INS = {
    rb"version https://(git-lfs|hawser)\.github\.com": (
        "a Git LFS pointer, not the file itself. Run `git lfs pull` in its repository."
    ),
    rb"/annex/objects/\w+-": (
        "a git-annex pointer, not the file itself. Run `git annex get` in its repository."
    ),
    rb"(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype\s+html|html|head|body)\b": (
        "a web page, not the file itself. Download the file again, by the page's download button "
        "or raw link."
    ),
    rb"(<\?xml[^>]*>\s*)?<Error>\s*<Code>|[45]\d\d:? (Not Found|Forbidden|Unauthorized)\s*\Z": (
        "a server's error message, not the file itself. Download the file again, by a fresh link."
    ),
}


def stand_in(content: bytes) -> str | None:
    """What this is and how to get the real file, in words that follow "X is". Else None."""
    start = content[:_START_BYTES].removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((what for sign, what in _STAND_INS.items() if re.match(sign, start, re.I)), None)


def refuse_stand_in(content: bytes, source: str) -> None:
    if what := stand_in(content):
        raise InputError(f"{source} is {what}")
