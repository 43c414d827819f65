"""Makes the car's scan into the one that a network was trained on."""

import functools

import numpy as np
from numpy.typing import NDArray

from tournament_worker.base.arrays import Ints
from tournament_worker.base.seeds import generator
from tournament_worker.policies.scan_options import ScanOptions


class Scanner:
    """Each seat draws its noise from a stream of its own, so no batch can change it."""

    def __init__(self) -> None:
        self._seeds: dict[int, int] = {}
        self._streams: dict[int, np.random.Generator] = {}

    def begin(self, seat: int, seed: int) -> None:
        self.end(seat)
        self._seeds[seat] = seed

    def end(self, seat: int) -> None:
        self._seeds.pop(seat, None)
        self._streams.pop(seat, None)

    def read(
        self, options: ScanOptions, seats: Ints, ranges_m: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """One row a seat. The car's own `ranges_m` are left as they are."""
        rays = ranges_m.shape[1]
        scans_m = np.asarray(ranges_m, np.float32).take(
            nearest_rays(rays, options.beams or rays), 1
        )
        if options.noise_m:
            for seat, scan_m in zip(seats.tolist(), scans_m, strict=True):
                scan_m += options.noise_m * self._stream(seat).standard_normal(len(scan_m), "f4")
        if options.max_m:
            np.minimum(scans_m, options.max_m, out=scans_m)
        return scans_m

    def _stream(self, seat: int) -> np.random.Generator:
        if seat not in self._streams:
            self._streams[seat] = generator(self._seeds[seat], "scan noise")
        return self._streams[seat]


@functools.cache
def nearest_rays(rays: int, beams: int) -> Ints:
    """For each beam, the ray that points most nearly its way."""
    return np.rint(np.linspace(0, rays - 1, beams)).astype(np.int64)
