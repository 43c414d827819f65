"""The manual: its links, and what its architecture page promises."""

import re
import subprocess
import sys

import pytest
from support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()


def test_the_core_imports_no_ros_gazebo_boto3_torch_or_ray():
    core = (
        "running.tournament_runner",
        "verification.rerun",
        "running.engines.worker",
        "policies.network.policy",
        "policies.resolve",
    )
    modules = ", ".join(f"tournament_worker.{name}" for name in core)
    program = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"rclpy", "gz", "boto3", "torch", "ray"}.isdisjoint(loaded)
