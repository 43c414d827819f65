"""The tournament file: its model, its checks and its importers."""
