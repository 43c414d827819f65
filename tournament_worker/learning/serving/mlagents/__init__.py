"""The side of the ML-Agents protocol that Unity plays. docs/mlagents.md describes it."""
