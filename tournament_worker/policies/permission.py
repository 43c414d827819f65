"""Nobody's code runs unless the organiser has said so."""

from tournament_worker.base.errors import NotAllowedError
from tournament_worker.confinement.settings import landlock_abi


def require_permission(allow_code: bool, source: str) -> None:
    if not allow_code:
        raise NotAllowedError(
            f"{source} is code. To run it on this machine, confined, pass --allow-code."
        )
    landlock_abi()
