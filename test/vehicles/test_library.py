"""Vehicle files: what they may look like, and what is said of a bad one."""

import pytest
from support.car import V5

from tournament_worker.base.errors import InputError
from tournament_worker.vehicles.library import BUILT_IN, builtin_vehicle, read_vehicle

REAR = "{width: 80, height: 60, field_rad: 1, up_m: 0.1}"


def read(text, encoding="utf-8"):
    return read_vehicle(text.encode(encoding), "kart.yaml")


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_copy_of_a_built_in_file_is_that_vehicle(name):
    assert read(BUILT_IN[name].read_text()) == builtin_vehicle(name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_extending_changes_only_what_is_stated_however_it_is_typed(encoding):
    text = "Extends: V5\r\nBODY:\r\n  Length-M: 0,5\r\nlimits:\r\nCameras: {Camera: {WIDTH: 80}}"
    expected = V5.model_dump()
    expected["body"]["length_m"], expected["cameras"]["camera"]["width"] = 0.5, 80
    assert read(text, encoding).model_dump() == expected


@pytest.mark.parametrize("nothing", ["none", "null", "~", ""])
def test_sensors_can_be_added_and_removed(nothing):
    vehicle = read(f"extends: v4\ncameras:\n  rear: {REAR}\n  stereo: {nothing}\n")
    assert sorted(vehicle.sensors) == ["camera", "lidar", "rays", "rear", "topdown"]
    assert vehicle.dynamics == builtin_vehicle("v4").dynamics


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("body: {lenght_m: 1}", "line 2: body.lenght_m is an unknown key. Did you mean length_m"),
        ("body: {length_m: -1}", "line 2: body.length_m is -1; it must be greater"),
        ("body: {length_m: long}", "body.length_m is 'long'; it must be a number"),
        ("body: {length_m: 1, Length_m: 2}", "body.Length_m is a duplicate"),
        ("body: {mass_kg: }", "body.mass_kg is empty"),
        ("body: 3", "line 2: body is 3"),
        ("control_rate_hz: 0", "control_rate_hz is 0"),
        ("control_rate_hz: 2", "raise control_rate_hz"),
        ("limits: {min_speed_mps: 5}", "limits: min_speed_mps must be less than max_speed_mps"),
        ("limits: {max_steering_deg: 0.4189}", "if it is in radians, write 24"),
        ("body: {mass_kg: 3.5 kg}", "body.mass_kg is '3.5 kg'; it must be a number"),
        ("Extends: v6", "line 2: Extends is there twice"),
        ("dynamics: {grip: .nan}", "dynamics.grip"),
        ("dynamics: {gyration_m: 0.01}", "dynamics.gyration_m must be"),
        ("cameras: {topdwn: none}", "line 2: cameras.topdwn is no inherited.*mean 'topdown'"),
        (f"cameras: {{top_down: {REAR}}}", "cameras.top_down is no inherited.*mean 'topdown'"),
        ("cameras: {rear: {width: 80}}", "cameras.rear needs the key up_m"),
        ("cameras: {camera: {width: 100000}}", "cameras.camera.width is 100000"),
        ("cameras: {camera: {baseline_m: 0.1}}", "cameras.camera: stereo needs a baseline_m"),
        ("cameras: {camera: {delay_s: 50}}", "cameras.camera.delay_s is 50"),
        ("lidars: {lidar: {rate_hz: 0}}", "lidars.lidar.rate_hz is 0"),
        (f"cameras: {{state: {REAR}}}", "no sensor can be named 'state'"),
        (f"cameras: {{a/b: {REAR}}}", "no sensor can be named 'a/b'"),
        (f"cameras: {{lidar: {REAR}}}", "cameras.lidar has the name of a lidar"),
        ("lidars: {lidar: {min_m: 20}}", "lidars.lidar: min_m must be less than max_m"),
    ],
)
def test_a_bad_file_is_refused_by_its_key(text, message):
    with pytest.raises(InputError, match=f"^kart.yaml.*{message}"):
        read(f"extends: v5\n{text}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no keys"),
        ("extends: v9", "line 1: extends must name a built-in vehicle"),
        ("extends: kart.yaml", "line 1: extends must name a built-in vehicle"),
        ("extend: v5", "Did you mean extends"),
        ("base: v5", "The keys here: extends, "),
        ("control_rate_hz: 15", "needs the key body"),
    ],
)
def test_a_file_that_extends_nothing_must_be_whole(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
