"""Where each seed stands in a knockout's draw."""


def bracket(entrants: int) -> list[int]:
    """Seeds from the top of the draw to the bottom, filled up to a power of two."""
    seeds = [0]
    while len(seeds) < entrants:
        seeds = [each for seed in seeds for each in (seed, 2 * len(seeds) - 1 - seed)]
    return seeds
