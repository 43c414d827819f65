"""What the benchmarks are measured against."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import cv2
import numpy as np

from tournament_worker.base.cache import asset_folder
from tournament_worker.base.onnx_runtime import onnxruntime
from tournament_worker.base.processes import huge_pages
from tournament_worker.competition.plan import Plan
from tournament_worker.competition.progress import compete
from tournament_worker.policies.network.description import GRAPH_FILE
from tournament_worker.race.batch import Batch
from tournament_worker.race.drivers import Decisions
from tournament_worker.race.heat import Heat
from tournament_worker.race.heat_runner import new_batch
from tournament_worker.race.loop import RaceLoop
from tournament_worker.race.order import TrialOrder
from tournament_worker.sim.factory import SimulatorCache

_SECONDS = 5.0


def bare_inference_per_s(plan: Plan, cores: int, batch: int = 32) -> float:
    """ONNX Runtime alone, in a process for each core."""
    graphs = [asset_folder(entrant.asset or "") / GRAPH_FILE for entrant in plan.entrants[:cores]]
    with (
        mock.patch.dict(os.environ, huge_pages()),  # As the workers have them.
        ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool,
    ):
        return sum(pool.map(_infer, graphs, [batch] * cores))


def _infer(graph: Path, batch: int) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)
    (feed,) = session.get_inputs()
    inputs = {feed.name: np.random.default_rng(0).random((batch, *feed.shape[1:]), np.float32)}
    session.run(None, inputs)
    frames, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < _SECONDS:
        frames += len(session.run(None, inputs)[0])
    return frames / elapsed


class _TorchDrivers:
    def __init__(self) -> None:
        from fields import default_network

        self.decisions = 0
        self._networks = [default_network(seed) for seed in range(2)]

    def begin(self, arena: int, trial: TrialOrder) -> None:
        """These networks keep nothing between steps."""

    def decide(self, batch: Batch) -> Decisions:
        import torch
        from fields import ACTIONS

        decisions = Decisions.blank(batch)
        for slot in np.flatnonzero(batch.asking[0]):
            (picture,) = batch.observe("camera", np.array([0]), np.array([slot]))
            grey = torch.from_numpy(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
            with torch.inference_mode():
                choice = int(self._networks[slot](grey[None, None] / 255).argmax())
            decisions.commands[0, slot] = tuple(ACTIONS[choice].values())
            self.decisions += 1
        return decisions


def unbatched_torch_per_s(plan: Plan) -> float:
    """One heat at a time in one process, with torch's own threads. It writes no output."""
    order = plan.order(compete(plan.tournament, plan.names, {}).pending[0])
    drivers = _TorchDrivers()
    loop = RaceLoop(new_batch([order], SimulatorCache()), drivers)
    loop.begin(0, Heat(order).trial(0))
    loop.step()
    drivers.decisions, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < _SECONDS:
        if loop.step():
            loop.begin(0, Heat(order).trial(0))
    return drivers.decisions / elapsed
