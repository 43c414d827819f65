"""Lighting, colours and noise, applied to either simulator's clean readings."""

import math

import cv2
import numpy as np

from tournament_worker.base.arrays import Floats, Ints, Pixels, Table
from tournament_worker.base.compiled import compiled
from tournament_worker.base.seeds import derive_seed, generator
from tournament_worker.spec.conditions import DrawnConditions
from tournament_worker.vehicles.sensors import Lidar


class SensorEffects:
    """Noise is a function of seed, slot and step or scan, so reading a sensor changes nothing."""

    def __init__(self, arenas: int) -> None:
        self._seeds = np.zeros(arenas, np.int64)
        self._steps = np.zeros(arenas, np.int64)
        self._noise = np.zeros(arenas)
        self._lights = np.zeros((arenas, 2))
        self._tints: dict[int, Floats] = {}

    def begin(self, arena: int, conditions: DrawnConditions, seed: int) -> None:
        self._seeds[arena], self._steps[arena] = seed, 0
        self._noise[arena] = conditions.sensor_noise
        self._lights[arena] = conditions.lighting, conditions.colours
        self._tints.pop(arena, None)
        if (conditions.lighting, conditions.colours) != (1, 0):
            self._tints[arena] = tint(conditions, seed)

    def step(self) -> None:
        self._steps += 1

    def looks(self, arenas: Ints, slots: Ints) -> Floats:
        """For each car, all that `on_pictures` would change its picture by."""
        noise, lights = self._noise[arenas], self._lights[arenas]
        is_noisy = noise > 0
        seeds = self._seeds[arenas] * (is_noisy | (lights[:, 1] != 0))
        draws = seeds, self._steps[arenas] * is_noisy, slots * is_noisy
        return np.column_stack([lights, noise, *draws])

    def on_pictures(self, sensor: str, pictures: Pixels, arenas: Ints, slots: Ints) -> Pixels:
        """Change n cars' RGB pictures in place."""
        if not self._tints and not self._noise.any():
            return pictures
        for picture, arena, slot in zip(pictures, arenas.tolist(), slots.tolist(), strict=True):
            rows = picture.reshape(-1, *picture.shape[-2:])
            if arena in self._tints:
                rows[:] = cv2.transform(rows, self._tints[arena])
            if self._noise[arena]:
                random = generator(int(self._seeds[arena]), int(self._steps[arena]), slot, sensor)
                noise = random.standard_normal(rows.shape, np.float32) * (255 * self._noise[arena])
                rows[:] = np.clip(np.rint(rows + noise), 0, 255)
        return pictures

    def on_ranges(
        self, name: str, lidar: Lidar, ranges: Floats, scans: Ints, arenas: Ints, slots: Ints
    ) -> Table:
        """Exact ranges as the lidar reports them: noisy, rounded and within its limits.

        `scans` numbers each arena's latest scan, which keeps its noise while steps reuse it.
        """
        stream = 0 if name == "lidar" else derive_seed(name) << 16  # Each has noise of its own.
        figures = (lidar.noise_m, lidar.min_m, lidar.max_m, lidar.resolution_m)
        keys = (self._seeds[arenas] << 31) ^ (scans[arenas] << 4) ^ slots ^ stream
        return _measured(ranges, keys, self._noise[arenas], figures)


def tint(conditions: DrawnConditions, seed: int) -> Floats:
    """The 3 x 3 matrix that takes a clean pixel to what the camera sees."""
    mixing = generator(seed, "colours").dirichlet(np.full(3, 0.3), size=3)
    gains = generator(seed, "gains").uniform(0.5, 1.5, (3, 1))
    matrix = (1 - conditions.colours) * np.eye(3) + conditions.colours * gains * mixing
    return np.asarray(conditions.lighting * matrix)


@compiled
def _scramble(value: np.uint64) -> np.uint64:
    """The SplitMix64 generator's output function."""
    value += np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@compiled
def _normal(key: np.uint64) -> float:
    """Close to a standard normal draw: the scaled sum of four uniform ones."""
    bits, total = _scramble(key), 0.0
    for shift in range(0, 64, 16):
        total += float((bits >> np.uint64(shift)) & np.uint64(0xFFFF))
    return (total / 0xFFFF - 2) * math.sqrt(3)


@compiled
def _measured(ranges: Floats, keys: Ints, added_noise_m: Floats, lidar: tuple[float, ...]) -> Table:
    noise_m, min_m, max_m, resolution_m = lidar
    measured = np.empty(ranges.shape, np.float32)
    for i in range(len(ranges)):
        key, deviation_m = _scramble(np.uint64(keys[i])), math.hypot(noise_m, added_noise_m[i])
        for ray in range(ranges.shape[1]):
            noisy = ranges[i, ray] + deviation_m * _normal(key + np.uint64(ray))
            limited = min(max(noisy, min_m), max_m)
            measured[i, ray] = np.rint(limited / resolution_m) * resolution_m
    return measured
