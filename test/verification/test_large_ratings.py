"""A large field's ratings are held to a tenth of a point, whichever release fitted them."""

import json
from dataclasses import replace

import choix
from support.league import event, numbered, play

from tournament_worker.competition import strengths
from tournament_worker.competition.plan import Plan
from tournament_worker.outputs.results import results_files
from tournament_worker.outputs.stored import StoredOutput
from tournament_worker.policies.entrant import Entrant
from tournament_worker.storage.folder import FolderStore
from tournament_worker.verification.audit import Audit


def test_either_fit_verifies_and_a_changed_rating_does_not(tmp_path, monkeypatch):
    whole_fit = choix.ilsr_pairwise_dense  # It stops short only in a field too slow for a test.
    monkeypatch.setattr(choix, "ilsr_pairwise_dense", lambda *a, **k: 0.99 * whole_fit(*a, **k))
    monkeypatch.setattr(strengths, "_MOST_FOR_CHOIX", 4)
    tournament, names = event(format="time_trial"), numbered(8)
    field = [Entrant(name=name, kind="builtin", model="builtin:centerline") for name in names]
    plan = Plan(tournament=tournament, base=".", entrants=field, tracks={}, rewards={})
    results, store = play(tournament, names)[1], FolderStore(str(tmp_path))
    store.write("report.html", b"</html>\n")

    def problems(files):
        for key, content in files.items():
            store.write(key, content)
        return list(Audit(StoredOutput(store), plan)._in_results(results))

    now, earlier = (
        results_files(tournament, replace(plan.progress(results), by_choix=by), results, field)
        for by in (False, True)
    )
    published, old = (json.loads(files["results.json"]) for files in (now, earlier))
    assert abs(published["standings"][0]["rating"] - old["standings"][0]["rating"]) > 1
    assert problems(now) == problems(earlier) == []
    published["standings"][3]["rating"] += 0.3
    assert problems({"results.json": json.dumps(published).encode()}) == [
        "results.json has other standings than the records give"
    ]
