"""The environment, behind the protocols that other trainers speak."""
