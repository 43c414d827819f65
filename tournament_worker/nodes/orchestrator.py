"""The orchestrator node: waits for checkpoints, schedules the heats and publishes the standings."""

import json
import logging
import sys

from std_msgs.msg import String

from tournament_worker.base.relay import parent_link
from tournament_worker.competition.plan import make_plan
from tournament_worker.competition.progress import Progress
from tournament_worker.competition.standings import standings
from tournament_worker.competition.summary import HeatSummaries
from tournament_worker.nodes import names
from tournament_worker.nodes.base import GraphNode, run_node
from tournament_worker.nodes.graph_engine import GraphEngine
from tournament_worker.nodes.spun_node import LATCHED
from tournament_worker.outputs.results_reader import read_results
from tournament_worker.outputs.stored import read_plan
from tournament_worker.outputs.vacancy import is_begun
from tournament_worker.running.events import Event, HeatFinished
from tournament_worker.running.league.output import outputs_to_reuse
from tournament_worker.running.tournament_runner import TournamentRunner
from tournament_worker.spec.simulator_choice import chosen_simulator
from tournament_worker.storage.locations import open_store

_log = logging.getLogger("tournament_worker.nodes.orchestrator")


class OrchestratorNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("orchestrator")
        self._config = self.parameter("config", "tournament.yaml", "The tournament file")
        self._out = self.parameter("out", "out", "A folder or S3 URI")
        self._allow_code = self.parameter("allow_code", False, "Run entrants' own code")
        simulator = self.parameter("simulator", "", "builtin or gazebo, in place of the file's")
        self._simulator = chosen_simulator(simulator or None)
        self._plan = self.parameter(
            "plan", "", "Set by a league, which has resolved config already"
        )
        self._reuse = self.parameter("reuse", [""], "Outputs to take heats from")
        self._suggest_local = self.parameter("suggest_local", False, "Say if it would save minutes")
        self._engine = GraphEngine(self, self._out)
        self._standings = self.publisher(String, names.STANDINGS, LATCHED)

    def work(self) -> None:
        """Run the tournament. Under `ros2 launch` no parent listens, so it prints the events."""
        reuse = outputs_to_reuse(filter(None, self._reuse))
        plan = (
            read_plan(self._plan)
            if self._plan
            else make_plan(
                self._config,
                self._allow_code,
                out=self._out,
                simulator=self._simulator,
                resuming=is_begun(self._out),
            )
        )
        store = open_store(self._out)
        self._engine.enter(plan.entrants)
        runner = TournamentRunner(
            plan, store, self._on_event, self._publish_standings, reuse, self._suggest_local
        )
        runner.run(self._engine, quick=bool(self._plan))
        if not parent_link():
            print(read_results(store), flush=True)
            _log.info("Results are in %s", self._out)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, HeatFinished):
            self.rosout.say(logging.INFO, str(event))
        if link := parent_link():
            link.send_event(event)
        elif isinstance(event, HeatFinished):
            print(event, file=sys.stderr)

    def _publish_standings(self, progress: Progress, results: HeatSummaries) -> None:
        keys = ("rank", "name", "wins", "losses", "draws")
        table = [{key: getattr(row, key) for key in keys} for row in standings(progress, results)]
        content = {"complete": progress.complete, "heats": len(results), "standings": table}
        self._standings.publish(String(data=json.dumps(content)))


def main() -> int:
    return run_node(OrchestratorNode, is_orchestrator=True)


if __name__ == "__main__":
    raise SystemExit(main())
