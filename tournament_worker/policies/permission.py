"""Nobody's code runs unless the organiser has said so."""

from tournament_worker.base.errors import InputError


class NotAllowedError(InputError):
    """Code was entered without `--allow-code`. This stops the run, and is never a forfeit."""


def require_permission(allow_code: bool, source: str) -> None:
    if not allow_code:
        raise NotAllowedError(
            f"{source} is code, and would run on this machine with your rights. "
            "If you trust it, pass --allow-code."
        )
