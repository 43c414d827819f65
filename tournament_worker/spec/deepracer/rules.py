"""DeepRacer's race parameters as our `race` section. Each is honoured or refused."""

from typing import Any

from tournament_worker.base.parsing.normaliser import KeyPath
from tournament_worker.base.parsing.yaml_text import Scalar
from tournament_worker.spec.deepracer.parameters import Parameters

_RACE = {
    "laps": ("NUMBER_OF_TRIALS", "10"),
    "continuous": ("IS_CONTINUOUS", "false"),
    "max_resets": ("NUMBER_OF_RESETS", "0"),
    "reverse": ("REVERSE_DIR", None),
    "off_track_penalty_s": ("OFF_TRACK_PENALTY", None),
    "collision_penalty_s": ("COLLISION_PENALTY", None),
    "start_offset": ("START_POSITION_OFFSET", None),
    "reset_behind_m": ("RESET_BEHIND_DIST", None),
    "reverse_steps": ("NUMBER_OF_REVERSE_COUNTS", None),
}
"""For each of our keys: DeepRacer's parameter, and its default if that differs from ours."""

_MERCY = {
    "mercy_resets": ("MAX_RESETS_AFTER_CRASH", "3"),
    "reset_ahead_m": ("RESET_AHEAD_DIST", None),
}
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
        """The key in the user's file that each value came from, for error messages."""

    def race(self) -> dict[str, Any]:
        self._given.refuse_empty(*(name for name, _ in _RACE.values()))
        race = self._copy(_RACE, "race")
        mercy = self._copy(_MERCY, "race")
        if self._given.flag("ENABLE_MERCY_RESET"):
            race |= mercy
        if self._given.get("START_POS_OFFSET"):  # DeepRacer clamps it too.
            race["grid_gap_m"] = min(max(self._given.number("START_POS_OFFSET", 0), 0.0), 1.0)
            self._note_origin("START_POS_OFFSET", "race", "grid_gap_m")
        if condition := self._given.text("DONE_CONDITION").lower():
            if condition not in ("all", "any"):
                raise self._given.refusal("DONE_CONDITION", "must be all or any.")
            race["done_condition"] = condition
        if parks := self._pairs("PARK_POSITIONS", "x,y"):
            race["park_positions"] = parks
            self._note_origin("PARK_POSITIONS", "race", "park_positions")
        for key, section in (("obstacles", self._obstacles()), ("bots", self._bots())):
            if section:
                race[key] = section
        if race.keys() & {"obstacles", "bots"}:
            race["traffic_from"] = "waypoint_0"
        if self._given.flag("ENABLE_DOMAIN_RANDOMIZATION"):
            raise self._given.refusal(
                "ENABLE_DOMAIN_RANDOMIZATION",
                "cannot be honoured: DeepRacer's random lights are not simulated. Set it to False. "
                "To vary the picture, import the file and add conditions.lighting and colours.",
            )
        return race

    def _obstacles(self) -> dict[str, Any]:
        given = self._given
        obstacles = self._copy(_OBSTACLES, "race", "obstacles")
        if given.flag("IS_OBSTACLE_BOT_CAR"):
            obstacles["shape"] = "car"
        if given.flag("PSEUDO_RANDOMIZE_OBSTACLE_LOCATIONS"):
            raise given.refusal(
                "PSEUDO_RANDOMIZE_OBSTACLE_LOCATIONS",
                "is retired. Use RANDOMIZE_OBSTACLE_LOCATIONS.",
            )
        box = given.text("OBSTACLE_TYPE", "box_obstacle")
        if pairs := self._pairs("OBJECT_POSITIONS", "fraction,lane"):
            obstacles.pop("count", None)
            obstacles.pop("min_distance_m", None)
            obstacles["positions"] = [
                {"at": at, "lane": "outer" if lane == -1 else "inner"} for at, lane in pairs
            ]
            for index in range(len(pairs)):
                self._note_origin("OBJECT_POSITIONS", "race", "obstacles", "positions", index, "at")
        elif not given.number("NUMBER_OF_OBSTACLES", 0):
            return {}
        if box.lower() != "box_obstacle" and "shape" not in obstacles:
            raise given.refusal(
                "OBSTACLE_TYPE",
                "cannot be honoured: only the plain box is simulated, and a camera would see the "
                "difference. Set it to box_obstacle.",
            )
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
                self._note_origin(name, *path, key)
        return section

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

    def _note_origin(self, name: str, *path: str | int) -> None:
        if parameter := self._given.get(name):
            self.origins[path] = parameter.key
