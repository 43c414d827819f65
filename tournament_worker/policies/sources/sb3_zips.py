"""The zips that Stable-Baselines3 saves. They are weights, and not archives of a hand-in."""

import io
import re
import zipfile

from tournament_worker.base.errors import InputError
from tournament_worker.policies.sources import zips
from tournament_worker.storage.refusals import check_size

SUFFIX = ".zip"
BEST = "best_model.zip"
DATA, WEIGHTS = "data", "policy.pth"
NUMBERED = re.compile(r"(.*)_(\d{1,18})_steps\.zip", re.IGNORECASE)
"""As `CheckpointCallback` names them."""
_LIMITS_BYTES = {DATA: 2**28, WEIGHTS: 2**30}
"""`data` holds the last observations of every environment, which may be pictures."""
_FIRST_MEMBER = re.compile(rb"PK\x03\x04.{22}\x04\0..data", re.DOTALL)


def is_saved_model(content: bytes) -> bool:
    """One that was cut short counts. One with added code or metadata is an archive."""
    if (names := zips.member_names(content)) is None:
        return bool(_FIRST_MEMBER.match(content))
    has_more = any(name.lower().endswith((".py", ".json", ".pkl")) for name in names)
    return {DATA, WEIGHTS} <= {*names} and not has_more


def read_members(content: bytes, source: str) -> tuple[bytes, bytes]:
    """`data` and the policy's tensors. The optimiser's state, which is larger, stays packed."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [archive.getinfo(name) for name in (DATA, WEIGHTS)]
            for member in members:
                name = member.filename
                check_size(f"{source}/{name}", member.file_size, _LIMITS_BYTES[name])
                zips.refuse_unreadable(member, source)
            # Reading past the end checks the CRC.
            data, weights = (archive.open(one).read(one.file_size + 1) for one in members)
    except InputError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise InputError(
            f"{source} is not a whole zip: it is cut short or damaged. Download or save it again."
        ) from error
    return data, weights
