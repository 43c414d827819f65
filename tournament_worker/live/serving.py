"""Starts and stops the server. It has a process of its own, so it cannot hold up a run."""

import contextlib
import logging
import sys
import threading
from collections.abc import Iterator

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.base.parsing.newer import only_newer_versions
from tournament_worker.base.processes import ONE_THREAD
from tournament_worker.base.relay import RelayedChild, listen
from tournament_worker.live.address import Address, listen_on, page_url
from tournament_worker.outputs import layout
from tournament_worker.storage.folder import FolderStore
from tournament_worker.storage.locations import open_store
from tournament_worker.storage.protocol import Store

_log = logging.getLogger(__name__)


class LivePage:
    """A page that is being served."""

    def __init__(self, url: str, server: RelayedChild) -> None:
        self.url = url
        self._server, self._closing = server, False
        self._failure: TournamentError | None = None
        self._ended = threading.Event()
        threading.Thread(target=self._follow, name="live-page", daemon=True).start()

    def wait(self) -> None:
        """Block until `KeyboardInterrupt`. Raises `TournamentError` if the server fails first."""
        self._ended.wait()
        if self._failure:
            raise self._failure

    def close(self) -> None:
        """The server has nothing to save, and a stalled viewer must not be waited for."""
        self._closing = True
        self._server.process.kill()
        self._ended.wait()

    def _follow(self) -> None:
        try:
            while self._server.process.poll() is None:
                listen([self._server], lambda event: None)
            self._server.close()
            if not self._closing:
                self._server.require_success("the live page's server")
        except KeyboardInterrupt:  # The signal went to the server alone.
            pass
        except TournamentError as error:
            self._failure = error
            _log.warning("the live page is no longer served: %s", error)
        finally:
            self._ended.set()


@contextlib.contextmanager
def serving(out: str, address: Address, round_name: str | None = None) -> Iterator[LivePage]:
    """Serve `out`, which need not exist yet. Of a league it shows that round, or the latest.

    Viewers can connect from the moment that this yields, and are answered a little later.
    """
    store = open_store(out)
    if isinstance(store, FolderStore) and store.root.is_file():
        raise InputError(f"{out} is a file. Name the folder of an output.")
    with only_newer_versions():  # Whatever else is wrong, a run may mend while the page waits.
        if any(store.read(key) is not None for key in (layout.PLAN, layout.LEAGUE)):
            _refuse_newer(store)
    with listen_on(address) as listener:
        descriptor, url = listener.fileno(), page_url(address, listener)
        program = [sys.executable, "-P", "-m", f"{__package__}.process"]
        arguments = [str(descriptor), address.host, out, round_name or ""]
        page = LivePage(url, RelayedChild([*program, *arguments], ONE_THREAD, [descriptor]))
    with contextlib.closing(page):
        yield page


def _refuse_newer(store: Store) -> None:
    from tournament_worker.outputs.stored import StoredOutput  # These are slow to load.
    from tournament_worker.running.league.output import LeagueOutput

    league = LeagueOutput(store)
    for output in (StoredOutput(store), *map(league.round, league.begun_rounds()[-1:])):
        output.refuse_newer()
