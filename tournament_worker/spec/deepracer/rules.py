"""DeepRacer's race parameters as our `race` section, with a warning for each that is left out."""

from typing import Any

from tournament_worker.spec.deepracer.parameters import Parameters
from tournament_worker.spec.spelling import KeyPath
from tournament_worker.spec.yaml_text import Scalar

_RACE = {
    "laps": ("NUMBER_OF_TRIALS", "10"),
    "continuous": ("IS_CONTINUOUS", "false"),
    "max_resets": ("NUMBER_OF_RESETS", "0"),
    "reverse": ("REVERSE_DIR", None),
    "off_track_penalty_s": ("OFF_TRACK_PENALTY", None),
    "collision_penalty_s": ("COLLISION_PENALTY", None),
    "start_offset": ("START_POSITION_OFFSET", None),
}
"""Each of our keys: its parameter, and the simulator's default where that is not ours."""

_OBSTACLES = {
    "count": ("NUMBER_OF_OBSTACLES", None),
    "min_distance_m": ("MIN_DISTANCE_BETWEEN_OBSTACLES", None),
    "randomize": ("RANDOMIZE_OBSTACLE_LOCATIONS", None),
}
_BOTS = {
    "count": ("NUMBER_OF_BOT_CARS", None),
    "speed_mps": ("BOT_CAR_SPEED", None),
    "min_distance_m": ("MIN_DISTANCE_BETWEEN_BOT_CARS", None),
    "randomize": ("RANDOMIZE_BOT_CAR_LOCATIONS", None),
    "lane_change": ("IS_LANE_CHANGE", None),
    "lane_change_distance_m": ("LANE_CHANGE_DISTANCE", None),
    "penalty_s": ("PENALTY_SECONDS", None),
}


class Rules:
    def __init__(self, parameters: Parameters) -> None:
        self._given = parameters
        self.origins: dict[KeyPath, Scalar] = {}
        """The user's key behind each of ours, for messages."""

    def race(self) -> dict[str, Any]:
        race = self._copy(_RACE, "race")
        race |= self._within("grid_gap_m", "START_POS_OFFSET", 0, 1)
        race |= self._within("reset_behind_m", "RESET_BEHIND_DIST", 0.5, 10)
        if parks := self._pairs("PARK_POSITIONS", "x,y"):
            race["park_positions"] = parks
            self._trace("PARK_POSITIONS", "race", "park_positions")
        for key, section in (("obstacles", self._obstacles()), ("bots", self._bots())):
            if section:
                race[key] = section
        if self._given.flag("ENABLE_MERCY_RESET"):
            self._given.warn(
                "ENABLE_MERCY_RESET", "cannot be honoured: no car is lifted past an obstacle."
            )
        if self._given.number("NUMBER_OF_REVERSE_COUNTS", 15) != 15:
            self._given.warn(
                "NUMBER_OF_REVERSE_COUNTS", "cannot be honoured: a car is reversed after 15 steps."
            )
        return race

    def conditions(self) -> dict[str, Any]:
        if not self._given.flag("ENABLE_DOMAIN_RANDOMIZATION"):
            return {}
        self._given.warn(
            "ENABLE_DOMAIN_RANDOMIZATION",
            "is only approximated: each trial draws a brightness and a tint of the whole scene.",
        )
        return {"lighting": {"uniform": [0.5, 1.5]}, "colours": {"uniform": [0.0, 0.3]}}

    def _obstacles(self) -> dict[str, Any]:
        given = self._given
        obstacles = self._copy(_OBSTACLES, "race", "obstacles")
        if given.flag("IS_OBSTACLE_BOT_CAR"):
            obstacles["shape"] = "car"
        box = given.text("OBSTACLE_TYPE", "box_obstacle")
        if pairs := self._pairs("OBJECT_POSITIONS", "fraction,lane"):
            obstacles.pop("count", None)
            obstacles.pop("min_distance_m", None)
            obstacles["positions"] = [
                {"at": at, "lane": "outer" if lane == -1 else "inner"} for at, lane in pairs
            ]
            for index in range(len(pairs)):
                self._trace("OBJECT_POSITIONS", "race", "obstacles", "positions", index, "at")
        elif not given.number("NUMBER_OF_OBSTACLES", 0):
            return {}
        elif given.get("MIN_DISTANCE_BETWEEN_OBSTACLES"):
            given.warn(
                "MIN_DISTANCE_BETWEEN_OBSTACLES",
                "is read as metres. Recent DeepRacer versions take it for a percentage of the lap.",
            )
        if box.lower() != "box_obstacle" and "shape" not in obstacles:
            given.warn("OBSTACLE_TYPE", "cannot be honoured: every box is a plain box_obstacle.")
        return obstacles

    def _bots(self) -> dict[str, Any]:
        bots = self._copy(_BOTS, "race", "bots")
        wait_s = [
            self._given.number("LOWER_LANE_CHANGE_TIME", 3.0),
            self._given.number("UPPER_LANE_CHANGE_TIME", 5.0),
        ]
        if not 0 <= wait_s[0] <= wait_s[1]:
            raise self._given.refusal(
                "LOWER_LANE_CHANGE_TIME", "must be from 0 up to the upper lane change time."
            )
        if not self._given.number("NUMBER_OF_BOT_CARS", 0):
            return {}
        return bots | {"lane_change_after_s": wait_s}

    def _copy(self, table: dict[str, Any], *path: str) -> dict[str, Any]:
        section = {}
        for key, (name, default) in table.items():
            if text := self._given.text(name, default):
                section[key] = Scalar(text)
                self._trace(name, *path, key)
        return section

    def _within(self, key: str, name: str, low: float, high: float) -> dict[str, float]:
        if not self._given.get(name):
            return {}
        wanted = self._given.number(name, low)
        value = float(min(max(wanted, low), high))
        if value != wanted:
            self._given.warn(name, f"is outside {low:g} to {high:g} m, and is taken as {value:g}.")
        self._trace(name, "race", key)
        return {key: value}

    def _pairs(self, name: str, form: str) -> list[list[float]]:
        pairs = []
        for item in self._given.items(name):
            try:
                first, second = map(float, item.split(","))
            except ValueError:
                raise self._given.refusal(
                    name,
                    f'has the item {item[:80]!r}. Write each as "{form}", with decimal points.',
                ) from None
            pairs.append([first, second])
        return pairs

    def _trace(self, name: str, *path: str | int) -> None:
        if setting := self._given.get(name):
            self.origins[path] = setting.key
