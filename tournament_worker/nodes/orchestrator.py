"""The orchestrator node: waits for checkpoints, schedules the heats and publishes the standings."""

import json
import logging

from std_msgs.msg import String

from tournament_worker.competition.plan import make_plan
from tournament_worker.competition.progress import Progress
from tournament_worker.competition.standings import standings
from tournament_worker.competition.summary import HeatSummaries
from tournament_worker.nodes import names
from tournament_worker.nodes.base import LATCHED, GraphNode, run_node
from tournament_worker.nodes.graph_engine import GraphEngine
from tournament_worker.running.tournament_runner import TournamentRunner
from tournament_worker.storage.locations import open_store

_log = logging.getLogger("tournament_worker.nodes.orchestrator")


class OrchestratorNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("orchestrator")
        self._config = self.parameter("config", "tournament.yaml", "The tournament file")
        self._out = self.parameter("out", "out", "A folder or S3 URI")
        self._allow_code = self.parameter("allow_code", False, "Run entrants' own code")
        self._engine = GraphEngine(self, self._out)
        self._standings = self.publisher(String, names.STANDINGS, LATCHED)

    def work(self) -> None:
        plan = make_plan(self._config, self._allow_code)
        runner = TournamentRunner(plan, open_store(self._out), self._publish_standings)
        print(runner.run(self._engine), flush=True)
        _log.info("Results are in %s", self._out)

    def _publish_standings(self, progress: Progress, results: HeatSummaries) -> None:
        keys = ("rank", "name", "wins", "losses", "draws")
        table = [{key: getattr(row, key) for key in keys} for row in standings(progress, results)]
        content = {"complete": progress.complete, "heats": len(results), "standings": table}
        self._standings.publish(String(data=json.dumps(content)))


def main() -> int:
    return run_node(OrchestratorNode, reports_errors=False)


if __name__ == "__main__":
    raise SystemExit(main())
