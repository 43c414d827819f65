"""What `serve mlagents` says to malformed messages, and to bad flags."""

import contextlib
import json
import math
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import grpc
import pytest
from support.mlagents import serve

from tournament_worker.base.errors import InputError, TournamentError
from tournament_worker.learning.serving.mlagents import messages
from tournament_worker.learning.serving.mlagents.side_channels import Settings
from tournament_worker.policies.stamp import STANDARD_ACTIONS
from tournament_worker.spec.conditions import Conditions

ENGINE = UUID("e951342c-4f7e-11ea-b238-784f4387d1f7")
PARAMETERS = UUID("534c891e-810f-11ea-a9d0-822485860400")


def answer(**from_trainer):
    return messages.Envelope(header={"status": 200}, from_trainer=from_trainer).SerializeToString()


def step(*actions, name="Racer?team=0"):
    return answer(order={"teams": [{"behaviour": name, "actions": {"each": actions}}]})


def frame(channel, layout, *values):
    content = struct.pack(f"<{layout}", *values)
    return channel.bytes_le + struct.pack("<i", len(content)) + content


def grip(layout, *values):
    return frame(PARAMETERS, f"i4s{layout}", 4, b"grip", *values)


GREETING, RESET = answer(greeting={"api": "1.5.0"}), answer(order={"command": 1})
QUIT, AHEAD = answer(order={"command": 2}), step({"continuous": [0, 0]})


def serve_to(answers, *flags, method=messages.METHOD):
    """Serve a trainer that gives these answers in turn."""
    remaining, (_, service, name) = iter(answers), method.split("/")
    handler = grpc.unary_unary_rpc_method_handler(lambda *_: next(remaining, b""))
    with ThreadPoolExecutor(1) as pool:
        server = grpc.server(pool, [grpc.method_handlers_generic_handler(service, {name: handler})])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            return serve("--port", port, "--envs", 1, "--track", "oval", *flags)
        finally:
            server.stop(None).wait()


def test_the_quit_command_ends_it():
    assert serve_to([GREETING, RESET, AHEAD, QUIT]) == 0


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([b"\xff\xff\xff"], "is no ML-Agents message"),
        ([b""], "has no status"),
        ([RESET], "sent no greeting"),
        ([answer(greeting={"api": "2.0.0"})], r"version '2\.0\.0'.*version 1\.5\.0"),
        ([GREETING, GREETING], "no command"),
        ([GREETING, answer(order={"command": 7})], "unknown command 7"),
        ([GREETING, AHEAD], "before any reset"),
        ([GREETING, RESET, step()], "sent 0 actions for Racer.*number 1"),
        ([GREETING, RESET, step({}, name="Kart")], "actions for 'Kart'"),
        ([GREETING, RESET, step({"continuous": [0, 0, 0]})], "two finite continuous"),
        ([GREETING, RESET, step({"continuous": [0, math.nan]})], r"agent 0.*nan.*two finite"),
        ([GREETING, RESET, step({"discrete": [1]})], "two finite continuous"),
        ([GREETING, answer(order={"command": 1, "side_channels": b"short"})], "frame.*cut short"),
    ],
)
def test_a_malformed_message_is_named(answers, message):
    with pytest.raises(InputError, match=message):
        serve_to(answers)


@pytest.mark.parametrize("picks", [[15], [-1], [1, 1], []])
def test_a_discrete_action_must_be_on_the_list(picks):
    with pytest.raises(InputError, match="one discrete action from 0 to 14"):
        serve_to([GREETING, RESET, step({"discrete": picks})], "--actions", "discrete")


def test_another_service_is_no_trainer():
    with pytest.raises(InputError, match="is no ML-Agents trainer"):
        serve_to([], method="/Other/Method")


def test_the_wait_for_a_trainer_ends():
    with contextlib.closing(socket.socket()) as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(
            TournamentError, match=r"no trainer answered at 127\.0\.0\.1:\d+ within"
        ):
            serve("--port", unused.getsockname()[1], "--wait", 0.1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            grip("if", 0, 1)[:-1],
            "frame from the trainer is cut short: it needs 16 bytes, and has 15",
        ),
        (PARAMETERS.bytes_le + struct.pack("<i", -1), "it needs -1 bytes"),
        (grip("i", 0), "an environment parameter from the trainer is cut short"),
        (grip("i", 2), "unknown kind 2"),
        (grip("iii", 1, 0, 3), "unknown sampler 3"),
        (grip("iiii3f", 1, 0, 2, 3, 1, 2, 3), "3 numbers for its intervals"),
        (grip("iiii", 1, 0, 2, 2**30), "cut short"),
        (grip("iiii", 1, 0, 2, 0), "grip"),
        (grip("if", 0, math.nan), "grip"),
        (grip("if", 0, 9), "grip is 9; keep it from 0.05 to 5"),
        (grip("iiiff", 1, 0, 0, 2, 1), "swap its two numbers"),
        (frame(ENGINE, "if", 2, 0), "time_scale is 0"),
        (frame(ENGINE, "ii", 0, 84), "an engine configuration from the trainer is cut short"),
        (frame(ENGINE, "ii", 5, 0), "unknown kind 5"),
    ],
)
def test_a_malformed_side_channel_is_named(content, message):
    with pytest.raises(InputError, match=message):
        Settings(Conditions()).read(content)


def test_a_time_scale_holds_the_races_back_unless_frames_are_captured():
    settings, slow = Settings(Conditions()), frame(ENGINE, "if", 2, 0.5)
    settings.read(slow + frame(ENGINE, "ii", 4, 60))
    assert settings.most_time_scale == math.inf
    started = time.monotonic()
    serve_to([GREETING, answer(order={"command": 1, "side_channels": slow}), *[AHEAD] * 4, QUIT])
    assert time.monotonic() - started >= 3 / 15 / 0.5


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--teams 2 --learners 3", "multiple of --teams"),
        ("--learners 9", "at most 8 cars"),
        ("--sensor camera --sensor stereo", "both camera and stereo"),
        ("--envs 100000", "at most 1024"),
        ("--envs 1 --track oval --track kidney", "at least 2"),
        ("--tournament cup.yaml", "read rays and state, but .* allows only camera"),
        ("--out .", "describes other sensors, other actions or another car"),
    ],
)
def test_bad_flags_are_refused_before_any_wait(tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cup.yaml").write_text("track: oval\nentrants: [a]\nrace: {sensors: [camera]}")
    described = {"action_space": STANDARD_ACTIONS["discrete"]}
    (tmp_path / "model_metadata.json").write_text(json.dumps(described))
    monkeypatch.delattr(grpc, "insecure_channel")
    with pytest.raises(InputError, match=message):
        serve(*flags.split())
