"""`tournament train`: Stable-Baselines3's algorithms, from the race loop to an entrant."""
