"""TEMPORARY, uncommitted, by the lead so that others can race: the owner overwrites it."""

RewardError = RewardFunction = resolve_reward = None
