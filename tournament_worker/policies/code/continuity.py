"""Keeps a new file in the league's folder from making a lone Python file another entrant."""

import hashlib
import json
import logging

from tournament_worker.base.cache import has_asset, put_asset, read_asset
from tournament_worker.policies.code.launch import LAUNCH_FILE
from tournament_worker.policies.entrant import Entrant
from tournament_worker.policies.sources.files import listing

logger = logging.getLogger(__name__)


def as_it_began(now: Entrant, then: Entrant) -> Entrant:
    """`now` with just the files that it had `then`, if none of those has changed."""
    is_lone = now.kind == "ros" or (now.kind == "python" and now.model.lower().endswith(".py"))
    if not (is_lone and now.asset) or now.kind != then.kind or now.sha256 == then.sha256:
        return now
    if then.asset is None:  # Early outputs hold no hash of a command's files.
        return now.model_copy(update={"sha256": then.sha256})
    files = read_asset(now.asset)
    launch = files.pop(LAUNCH_FILE)
    file = json.loads(launch)["file"]
    if has_asset(then.asset):
        earlier = read_asset(then.asset)
        is_same_file = json.loads(earlier.pop(LAUNCH_FILE))["file"] == file
        if is_same_file and earlier.items() <= files.items():
            return now.model_copy(update={"sha256": then.sha256, "asset": then.asset})
        if changed := [name for name, content in earlier.items() if files.get(name) != content]:
            logger.warning("%s has lost or changed files: %s", now.name, listing(changed))
    elif file in files and hashlib.sha256(files[file]).hexdigest() == then.sha256:
        asset = put_asset({file: files[file], LAUNCH_FILE: launch})
        return now.model_copy(update={"sha256": then.sha256, "asset": asset})
    return now
