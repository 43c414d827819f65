"""The way into the `tournament` command, for its script and for `python -m tournament_worker`."""

from tournament_worker.base.starting import end_at_once_on_signals


def main() -> int:
    end_at_once_on_signals()
    from tournament_worker.cli import main as command

    return command.main()


if __name__ == "__main__":
    raise SystemExit(main())
