"""What all five nodes share: payloads, a heartbeat, and how they start and stop."""

import contextlib
import gc
import itertools
import json
import logging
import os
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import psutil
import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from std_srvs.srv import Empty

from tournament_worker.base.die_with_parent import die_with_parent
from tournament_worker.base.errors import DamagedCacheError, InputError, TournamentError
from tournament_worker.base.exit_status import exit_status
from tournament_worker.base.profiling import profiled
from tournament_worker.nodes import names
from tournament_worker.nodes.interruption import interruption
from tournament_worker.nodes.payloads import NodeStatus, Payload
from tournament_worker.nodes.rosout import Rosout
from tournament_worker.nodes.spun_node import LATCHED, RELIABLE, SPIN_S, SpunNode
from tournament_worker.outputs.ros.names import car_names

_package_log = logging.getLogger("tournament_worker")

AnyPayload = TypeVar("AnyPayload", bound=Payload)
Value = TypeVar("Value", bool, int, float, str, list[str])

_HEARTBEAT_S = 0.25


class GraphNode(SpunNode):
    def __init__(self, name: str, eager: bool = False) -> None:
        node = Node(name, parameter_overrides=list(_command_line_parameters()))
        super().__init__(node, eager)
        self.rosout = Rosout(self)
        _package_log.addHandler(self.rosout)
        self.cars = car_names(self.parameter("cars", 2, "The most cars in any heat"))
        self._spun = time.monotonic()
        self.instance_id = uuid.uuid4().hex

    def parameter(self, name: str, default: Value, description: str) -> Value:
        descriptor = ParameterDescriptor(
            description=description, read_only=True, dynamic_typing=True
        )
        value, kind = self.node.declare_parameter(name, default, descriptor).value, type(default)
        if type(value) is not kind and (type(value), kind) != (int, float):
            raise InputError(f"the parameter {name} is {value!r}; use a value like {default!r}")
        return kind(value)

    def spin_once(self, timeout_s: float = SPIN_S) -> bool:
        self._spun = time.monotonic()
        return super().spin_once(timeout_s)

    def busy_s(self) -> float:
        """How long it has been at one piece of work."""
        return time.monotonic() - self._spun

    def sender(self, topic: str, qos: Any = LATCHED) -> Callable[[Payload], None]:
        publisher = self.publisher(String, topic, qos)
        return lambda payload: publisher.publish(String(data=payload.model_dump_json()))

    def receive(
        self,
        topic: str,
        kind: type[AnyPayload],
        callback: Callable[[AnyPayload], None],
        qos: Any = LATCHED,
    ) -> None:
        self.subscribe(
            String, topic, lambda message: callback(kind.model_validate_json(message.data)), qos
        )

    def serve(self, service: str, action: Callable[[], None]) -> None:
        def respond(_: Any, response: Any) -> Any:
            action()
            return response

        self.node.create_service(Empty, service, respond)

    def work(self) -> None:
        """Runs until the node is stopped."""
        while True:
            self.spin_once()

    def close(self) -> None:
        _package_log.removeHandler(self.rosout)
        super().close()


def _command_line_parameters() -> Iterator[Parameter]:
    """The `-p` flags. They must beat the parameter file, which rcl does not always ensure."""
    for flag, word in itertools.pairwise(sys.argv):
        if flag == "-p":
            name, _, value = word.partition(":=")
            with contextlib.suppress(ValueError, TypeError):  # Other YAML is left to rcl.
                yield Parameter(name, value=json.loads(value))


def run_node(make: Callable[[], GraphNode], *, is_orchestrator: bool = False) -> int:
    """A node's `main`. The other nodes send their errors to the orchestrator to report."""

    def run() -> int:
        interruption.install()
        _collect_garbage_seldom()
        _end_with_launcher()
        _use_batch_scheduling()
        _start_ros()
        try:
            with contextlib.closing(make()) as own, profiled(own.node.get_name()):
                if is_orchestrator:
                    _work(own)
                    return 0
                with contextlib.closing(_Heartbeat(own)) as heartbeat:
                    _work_and_report(own, heartbeat)
        except KeyboardInterrupt:
            if is_orchestrator:
                raise
        finally:
            rclpy.try_shutdown()
        return 0

    return exit_status(run)


def _collect_garbage_seldom() -> None:
    """What has been loaded so far stays, and so need never be searched."""
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


def _end_with_launcher() -> None:
    """End when `ros2 launch` does. It leaves its nodes running if it is terminated or killed."""
    if launcher := os.environ.pop(names.LAUNCHER_VARIABLE, None):
        die_with_parent(os.getppid())
        if launcher not in (str(parent.pid) for parent in psutil.Process().parents()):
            raise TournamentError("the launcher has ended")


def _use_batch_scheduling() -> None:
    """Under Linux's batch policy, a process that wakes up does not preempt the one that woke it.

    So the simulator sends every car's picture before any policy starts. DDS's threads inherit it.
    """
    with contextlib.suppress(AttributeError, OSError):
        if os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _start_ros() -> None:
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"ROS 2 cannot start: {error}") from error


class _Heartbeat:
    """Publishes the node's status from its own thread, since the main one may be busy for long."""

    def __init__(self, own: GraphNode) -> None:
        self.status = NodeStatus(node=own.node.get_name(), instance_id=own.instance_id)
        self._send, self._busy_s = own.sender(names.NODE_STATUS, RELIABLE), own.busy_s
        self.stopped = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self.stopped.set()
        self._thread.join()

    def _beat(self) -> None:
        while not self.stopped.is_set():
            self._send(self.status.model_copy(update={"busy_s": self._busy_s()}))
            self.stopped.wait(_HEARTBEAT_S)


def _work(own: GraphNode) -> None:
    try:
        own.work()
    except (TournamentError, OSError) as error:
        own.rosout.say(logging.ERROR, str(error))
        raise


def _work_and_report(own: GraphNode, heartbeat: _Heartbeat) -> None:
    try:
        _work(own)
    except (TournamentError, OSError) as error:
        trouble = {"error": str(error), "bad_input": isinstance(error, InputError)}
        trouble["damaged_cache"] = isinstance(error, DamagedCacheError)
        heartbeat.status = heartbeat.status.model_copy(update=trouble)
        heartbeat.stopped.wait()  # Until the orchestrator has heard, and the graph is stopped.
