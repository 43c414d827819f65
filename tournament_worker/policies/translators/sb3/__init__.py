"""Stable-Baselines3's saved models, rebuilt from their tensors and their readable text."""
