"""The `Renderer` that draws with Gazebo."""

from tournament_worker.outputs.video.renderer import Renderer
from tournament_worker.sim.filming.protocol import FilmCamera
from tournament_worker.sim.filming.shot import Lens


class GazeboRenderer(Renderer):
    def _open(self, lens: Lens) -> FilmCamera:
        from tournament_worker.sim.gazebo.film_camera import GazeboFilmCamera  # It is slow to load.

        return GazeboFilmCamera(self.film_set, lens)
