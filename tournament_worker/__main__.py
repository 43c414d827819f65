"""`python -m tournament_worker` is the `tournament` command."""

from tournament_worker.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
