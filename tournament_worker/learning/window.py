"""`tournament drive`'s window: the keys go in as one learner's actions, in real time."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tournament_worker.base.arrays import Pixels
from tournament_worker.base.errors import TournamentError
from tournament_worker.learning.config import EnvConfig, load_metadata
from tournament_worker.learning.dashboard import SIZE_PX, Dashboard
from tournament_worker.learning.practice import Practice

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

_FASTER, _SLOWER = (pygame.K_UP, pygame.K_w), (pygame.K_DOWN, pygame.K_s)
_LEFT, _RIGHT = (pygame.K_LEFT, pygame.K_a), (pygame.K_RIGHT, pygame.K_d)
_DRIVING = (*_FASTER, *_SLOWER, *_LEFT, *_RIGHT)
# For each second, on the actions' scale of -1 to 1.
_TURN, _CENTRE, _ACCELERATE, _BRAKE = 3.0, 6.0, 0.6, 1.5
_TOP_MPS = 8.0
"""Nobody steers a faster car by keyboard."""


@dataclass
class Controls:
    """Keys are on or off, so the wheel turns gradually and centres itself. The speed stays set."""

    step_s: float
    steering: float = 0.0
    speed: float = -1.0

    def update(self, pressed: set[int]) -> None:
        def held(keys: tuple[int, ...]) -> int:
            return int(not pressed.isdisjoint(keys))

        wanted = held(_LEFT) - held(_RIGHT)
        rate = (_TURN if wanted and wanted * self.steering >= 0 else _CENTRE) * self.step_s
        self.steering += min(max(wanted - self.steering, -rate), rate)
        self.speed += (_ACCELERATE * held(_FASTER) - _BRAKE * held(_SLOWER)) * self.step_s
        self.speed = min(max(self.speed, -1.0), 1.0)


def with_whole_range(config: EnvConfig) -> EnvConfig:
    """Give the config the action space that `Controls` needs: the car's own range."""
    limits = config.order.vehicle.limits
    top_mps = min(limits.max_speed_mps, max(limits.min_speed_mps, 0) + _TOP_MPS)
    actions = {
        "steering_angle": {"low": -limits.max_steering_deg, "high": limits.max_steering_deg},
        "speed": {"low": max(limits.min_speed_mps, 0), "high": top_mps},
    }
    return replace(config, metadata=load_metadata({"action_space": actions}))


def drive(practice: Practice, seed: int, say: Callable[[str], None]) -> None:
    """Race until the driver quits. `say` gets each lap, incident and result."""
    try:
        _find_display()
        _warm_up(practice, seed)
        pygame.display.set_caption("tournament drive")
        screen = pygame.display.set_mode(SIZE_PX)
        while _race(screen, practice, seed, say):
            pass
    except pygame.error as error:
        raise TournamentError(
            f"cannot open a window: {error}. Run this on a desktop, or set DISPLAY."
        ) from error
    finally:
        pygame.quit()


def _warm_up(practice: Practice, seed: int) -> None:
    """Take one step now. It may compile code, which would otherwise freeze the window."""
    practice.begin(0, seed)
    practice.step(np.zeros(2))
    Dashboard(practice, lambda _: None).picture("")


def _find_display() -> None:
    pygame.display.init()
    if pygame.display.get_driver() in ("offscreen", "dummy"):
        raise pygame.error("there is no display")


def _race(
    screen: pygame.Surface, practice: Practice, seed: int, say: Callable[[str], None]
) -> bool:
    """One race from the grid. Returns whether the driver wants another."""
    practice.begin(0, seed)
    dashboard, controls = Dashboard(practice, say), Controls(practice.batch.vehicle.step_s)
    clock = pygame.Clock()
    paused, notice = True, "Press an arrow key to start"
    while True:
        events = pygame.event.get()
        tapped = {event.key for event in events if event.type == pygame.KEYDOWN}
        closed = any(event.type == pygame.QUIT for event in events)
        if closed or tapped & {pygame.K_ESCAPE, pygame.K_q, pygame.K_r}:
            dashboard.leave()
            return not closed and pygame.K_r in tapped
        if pygame.K_SPACE in tapped:
            paused, notice = not paused, "Paused"
        # A key that went down and up between two steps still counts for one.
        down = pygame.key.get_pressed()
        pressed = {key for key in _DRIVING if down[key] or key in tapped}
        paused = paused and tapped.isdisjoint(_DRIVING)
        if not paused and not practice.rows["done"][0]:
            controls.update(pressed)
            practice.step([controls.steering, controls.speed])
            dashboard.follow()
        _show(screen, dashboard.picture(notice if paused else ""))
        clock.tick(practice.batch.vehicle.control_rate_hz)


def _show(screen: pygame.Surface, picture: Pixels) -> None:
    screen.blit(pygame.image.frombuffer(picture.tobytes(), SIZE_PX, "RGB"), (0, 0))
    pygame.display.flip()
