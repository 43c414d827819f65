"""What is wrong with a hand-in, for its owner, who sees neither our files nor the tournament's."""

import os
import posixpath
import re
import sys
from collections.abc import Sequence

from tournament_worker.base.cache import cache_folder
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.sources.files import listing
from tournament_worker.policies.sources.names import own_part
from tournament_worker.storage.locations import is_s3

_ONE_CHECKPOINT = "tell the organiser which checkpoint is to race."
_OWNERS_REMEDIES = {
    r"does not exist\. (Paths start at [^.]*|Check the path)\.": "has not arrived. Hand it in.",
    r"^(cannot read .*?)\.?$": r"\1. Hand it in again.",
    r"Name the model's folder\.": "Hand in the model's whole folder.",
    r"Name one( of them, or enter them all with a glob)?\.": "Keep only the one that is to race.",
    r", or name the one to race\.": ".",
    r"Set checkpoint to best\.": "Hand in the model's whole folder.",
    r"Set checkpoint \(in a .*": f"Add the one that your training wrote, or {_ONE_CHECKPOINT}",
    r"(for the checkpoint .*)Set checkpoint to one of them\.": (
        rf"\1Add its files, or {_ONE_CHECKPOINT}"
    ),
    r"Set checkpoint to one of them\.": f"Keep only one of them, or {_ONE_CHECKPOINT}",
    r"( holds no checkpoint \(.*)": r"\1 Hand in your trained model, or your code.",
    r"Run `git lfs pull` in its repository\.": "Run `git lfs pull`, and hand in the real file.",
    r"Run `git annex get` in its repository\.": "Run `git annex get`, and hand in the real file.",
    r"but race\.sensors allows (.*)": r"but the rules allow \1 Make it drive without the others.",
    r"(the car has no sensor .*)": r"\1 Use only sensors that the car has.",
    r"It ran confined: see \S+": "In a race it gets only its own files, and no network.",
    r"Give it a folder of its own\.": "Hand in one folder or zip with your code and its files.",
    r"Give the entrant options": "It needs options",
    r", or enter it as a Python entrant\.": ", or hand it in with Python code that drives it.",
    r"Enter (such an agent|it) as a Python entrant": "Hand it in with Python code that drives it",
}
"""In place of advice that only the organiser can follow, or where a reason gives none."""
_REMEDIES_FOR_CODE = {
    "ModuleNotFoundError": "Hand that module in with your code, or do without it.",
    "FileNotFoundError": "Hand that file in with your code, and open it by a relative path.",
    "SyntaxError|IndentationError|TabError": "Mend that line.",
    "not finite|instead of": "Return two finite numbers at every step.",
    "gave no answer within": "Make it quicker, and look for a loop that never ends.",
}
_MEND = "Mend it."
_SEND_OPTIONS = "Options belong to your entry: send them to the organiser with your files."


def owners_message(model: str, base: str, reason: str) -> str:
    """It names the file, the cause and the remedy. `model` is as written, and starts at `base`."""
    file = own_part(model)
    text = _without_our_paths(reason, model.rstrip("/").removesuffix(file), base)
    for pattern, remedy in _OWNERS_REMEDIES.items():
        text = re.sub(pattern, remedy, text)
    remedies = (remedy for cause, remedy in _REMEDIES_FOR_CODE.items() if re.search(cause, text))
    text = text.replace(_MEND, next(remedies, "Mend that, and hand it in again."))
    if re.search(r"\boptions\b", text):
        text += f" {_SEND_OPTIONS}"
    return text if text.startswith(file) else f"{file}: {text}"


def namesake_reason(entrant: Entrant, group: Sequence[Entrant]) -> str:
    others = listing(own_part(one.model) for one in group if one is not entrant)
    return (
        f"{entrant.model} would race under the same name as {others}. Rename it, or if both are "
        "yours, withdraw one."
    )


def forfeit_reason(entrant: Entrant, fault: str) -> str:
    """A reason like those for being unloadable, for one that fails only when it drives."""
    which = f" ({entrant.checkpoint})" if entrant.hand_in else ""
    remedy = _MEND if entrant.kind == "python" else "Check its weights, and export it again."
    return (
        f"{entrant.model}{which} loads, but failed in its test drive: {fault.rstrip('.')}. {remedy}"
    )


def _without_our_paths(text: str, above: str, base: str) -> str:
    """Drop the folders above the hand-in, and those of the cache and of installed software."""
    base = base if is_s3(base) else os.path.abspath(base)  # noqa: PTH100
    ours = {above, posixpath.join(base, above), base, sys.prefix, *sys.path, str(cache_folder())}
    ours |= {posixpath.normpath(posixpath.join(base, above))}
    folders = sorted({f"{place.rstrip('/')}/" for place in ours} - {"/"}, key=len, reverse=True)
    return re.sub(rf"(?<![\w./-])({'|'.join(map(re.escape, folders))})", "", text)
