"""Signals while a program is still loading. This comes first, so it imports next to nothing."""

import os
import signal

SIGNALS = (signal.SIGINT, signal.SIGTERM)


def end_at_once_on_signals() -> None:
    """For as long as there is nothing to tidy up.

    A launcher may have blocked the signals, since Python prints a traceback if one comes during its
    own start. One that has been waiting takes effect now.
    """
    for number in SIGNALS:
        signal.signal(number, _end)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)


def _end(*_: object) -> None:
    try:
        os.write(2, b"interrupted\n")
    finally:
        os._exit(128 + signal.SIGINT)
