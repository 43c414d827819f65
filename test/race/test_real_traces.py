"""The referee against DeepRacer's own rulings, and the pace car on DeepRacer's own tracks."""

import numpy as np
import pandas as pd
import pytest
from support.car import V5
from support.racing import Puppets, order_of, pace_car, race

from tournament_worker.race.heat import Heat
from tournament_worker.race.steps import Status

pytestmark = pytest.mark.slow

TRACKS = {
    "2020_aws_testmodel": "Belille",
    "2021_americas_v4": "AmericasGeneratedInclStart",
    "2022_reinvent_console_v4": "reinvent_base",
    "2022_reinvent_drfc_v4": "reinvent_base",
    "2026_harmonic_continuous_TRAINING": "reInvent2019_wide_cw",
    "2026_spain_harmonic_v6": "Spain_track",
    "champ_v5_TRAINING": "2022_reinvent_champ_ccw",
    "fs_june_v5_TRAINING": "FS_June2020",
}


def replay(puppets, episode):
    """Our row for each of theirs. Their resets are followed, so that only rulings are compared."""
    yaw = np.radians(episode["yaw"])
    x, y = (
        episode["X"] - V5.body.front_point_m * np.cos(yaw),
        episode["Y"] - V5.body.front_point_m * np.sin(yaw),
    )
    batch, rows = puppets.batch, []
    batch.begin(0, Heat(puppets.order).trial(0))
    for pose, status in zip(zip(x, y, yaw, strict=True), episode["episode_status"], strict=True):
        if not rows or status == "pause" or rows[-1]["status"] == Status.OFF_TRACK:
            batch.move(0, 0, pose)
            puppets.put()
        rows.append(puppets.put(pose)[0])
    return np.array(rows)


@pytest.mark.parametrize(("trace", "track"), TRACKS.items())
def test_the_referee_gives_the_progress_and_the_off_track_rulings_of_real_traces(
    shared, trace, track
):
    table = pd.read_csv(shared / "simtrace" / trace / "0-iteration.csv")
    path = shared / "bundle" / "routes" / f"{track}.npy"
    puppets = Puppets(track=path, laps=5, off_track_penalty_s=0, time_limit_s=1000)
    for _, episode in table.groupby("episode"):
        ours = replay(puppets, episode)
        gained = 100 * (ours["distance_m"] - ours["distance_m"][0]) / puppets.track.length_m
        progress = np.minimum(episode["progress"].iloc[0] + gained, 100)
        assert np.abs(progress - episode["progress"]).max() <= 0.5
        theirs = (episode["episode_status"] == "off_track").to_numpy()
        assert (
            np.flatnonzero(ours["status"] == Status.OFF_TRACK).tolist()
            == np.flatnonzero(theirs).tolist()
        )


@pytest.mark.parametrize("car", ["v4", "v5", "v6"])
def test_the_pace_car_laps_every_real_track_both_ways_without_incident(shared, car):
    tracks = sorted((shared / "bundle" / "routes").glob("*.npy"))
    assert len(tracks) >= 68
    for track in tracks:
        for reverse in (False, True):
            (heat,) = race(order_of(pace_car(1.0), track=track, reverse=reverse, car=car))
            outcome = (heat.record.cars[0].status, heat.record.incidents)
            assert outcome == ("finished", ()), (track.name, reverse)
