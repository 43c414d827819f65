"""The `Renderer` that draws with the built-in simulator's camera."""

from tournament_worker.outputs.video.renderer import Renderer
from tournament_worker.sim.builtin.film_camera import film_camera
from tournament_worker.sim.filming.protocol import FilmCamera
from tournament_worker.sim.filming.shot import Lens


class BuiltinRenderer(Renderer):
    def _open(self, lens: Lens) -> FilmCamera:
        return film_camera(self.film_set, lens)
