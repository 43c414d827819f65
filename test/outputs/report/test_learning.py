"""The charts of each pairing with a learner."""

import shutil

import pytest
from playwright.sync_api import expect
from support.browser import PHONE, fits, new_page
from support.command import tournament
from support.needs import ROOT
from support.report import HOSTILE, drivers, has_no_holes, shows, visit
from support.runs import results, write_tournament

pytestmark = pytest.mark.slow


def test_each_heats_result_is_plotted_against_its_number(chromium, tmp_path):
    learner = {"name": HOSTILE, "model": str(ROOT / "config/examples/learner.py"), "learns": True}
    entrants, out = [learner, *drivers({"Steady": 0.9})], tmp_path / "out"
    file = write_tournament(tmp_path, entrants=entrants, repeats=2, race={"contact": "none"})
    tournament("run", file, "--out", out, "--engine", "local", "--allow-code")
    cars = [car for heat in results(out)["heats"] for car in heat["cars"]]
    times = [car["total_time_s"] for car in cars if car["name"] == HOSTILE]

    with new_page(chromium, viewport=PHONE) as page:
        card = visit(page, out).locator("#learning .pairing")
        shows(card, f"{HOSTILE} against Steady", f"first 2 heats, {HOSTILE} won 0", "it won 2")
        traced = card.locator(".chart").first.locator(".line").last.get_attribute("d")
        points = [tuple(map(float, point.split(","))) for point in traced[1:].split("L")]
        down = [100 * (times[0] - time) / (times[0] - times[-1]) for time in times]
        assert points == [pytest.approx((100 * n / 3, y), abs=0.01) for n, y in enumerate(down)]
        card.locator(".area").first.click(position={"x": 1, "y": 50})
        shows(card.locator(".reading"), "Heat 1", f"{times[0]:.3f} s")
        expect(card.locator(".reading a")).to_have_attribute("href", "#replay/s1-m1-h1")
        assert fits(page)
        assert has_no_holes(page)

        for heat in (2, 3, 4):  # As if it had been stopped.
            shutil.rmtree(out / f"heats/s1-m1-h{heat}")
        tournament("report", out)
        card = visit(page, out).locator("#learning .pairing")
        shows(card, f"In 1 heat, {HOSTILE} lost and took {times[0]:.2f} s.")
