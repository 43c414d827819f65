"""The environments' actions where no metadata sets them. A model trained so races with them too."""

DEFAULT_ACTIONS = {"steering_angle": {"low": -30, "high": 30}, "speed": {"low": 0.5, "high": 2.5}}
