"""Which steps of a heat each car's video is to show, by the subscriptions to it."""

from tournament_worker.nodes.payloads import Spans


class Recording:
    """A subscription ends with its heat, since a car has another entrant in the next."""

    def __init__(self) -> None:
        self.spans: Spans = {}
        """In ticks of `/clock`."""
        self._heat_token = ""
        self._subscribed: set[int] = set()
        self._since_trial: set[int] = set()
        """The slots that were subscribed to after the last trial ended."""

    def subscribe(self, slot: int) -> None:
        self._subscribed.add(slot)
        self._since_trial.add(slot)

    def unsubscribe(self, slot: int) -> None:
        self._subscribed.discard(slot)

    def begin_trial(self, heat_token: str) -> None:
        if heat_token != self._heat_token:
            self._heat_token, self.spans = heat_token, {}
            self._subscribed &= self._since_trial

    def leave(self, tick: int) -> None:
        """The race moves on from this step, which is recorded if its car is subscribed to."""
        for slot in self._subscribed:
            spans = self.spans.setdefault(slot, [])
            first = spans.pop()[0] if spans and spans[-1][1] >= tick else tick
            spans.append((first, tick + 1))

    def end_trial(self, tick: int) -> None:
        self.leave(tick)
        self._since_trial.clear()


def in_rows(ticks: Spans, first_tick: int, rows: int, cars: int) -> Spans:
    """The same spans as rows of a heat's log, for the cars that the heat has."""
    spans: Spans = {}
    for slot in sorted(ticks.keys() & range(cars)):
        for first, stop in ticks[slot]:
            if first - first_tick < rows:
                spans.setdefault(slot, []).append(
                    (first - first_tick, min(stop - first_tick, rows))
                )
    return spans
