"""Confinement: whether a program starts in it, and is kept from a file that is not its own."""

import subprocess
import tempfile

from tournament_worker.base.cache import put_asset
from tournament_worker.base.errors import NotAllowedError
from tournament_worker.cli.diagnosis.finding import Finding
from tournament_worker.confinement.confined import Confined
from tournament_worker.confinement.settings import landlock_abi

_REFUSED = 3


def check_confinement() -> Finding:
    try:
        if not (abi := landlock_abi()):
            return Finding("absent", "TOURNAMENT_UNCONFINED turns it off")
        with tempfile.NamedTemporaryFile() as other:
            command = ["sh", "-c", f'cat own || exit; cat "$0" || exit {_REFUSED}', other.name]
            probe = Confined(command, put_asset({"own": b""}), {}, stderr=subprocess.DEVNULL)
            status = probe.process.wait()
            probe.post_mortem()
    except NotAllowedError as error:
        return Finding("absent", str(error))
    if status != _REFUSED:
        return Finding("FAILED", f"a confined program ended with the wrong status, {status}")
    return Finding("ok", f"a program could read its own file and no other (Landlock {abi})")
