"""The container's entry point and its compose file's job, run without a container."""

import os
import re
import subprocess

import psutil
import pytest
import yaml
from support.needs import ROOT
from support.runs import assert_all_end, is_alive, results, wait_for, write_tournament

pytestmark = pytest.mark.slow

ENTRYPOINT = ROOT / "scripts" / "entrypoint"
IN_IMAGE = "/opt/tournament_worker"
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def enter(*arguments, **options):
    return subprocess.run([ENTRYPOINT, *arguments], capture_output=True, text=True, **options)


def environment_of(service):
    """With the test's own MinIO in place of the compose file's."""
    settings = SERVICES[service]["environment"].items()
    return {name: re.sub(r"\$\{\w+:-(.*)\}", r"\1", value) for name, value in settings} | os.environ


def test_a_job_from_s3_stops_cleanly_on_sigterm_and_resumes(tmp_path, minio):
    (tmp_path / "job").mkdir()
    write_tournament(tmp_path / "job", "demo.yaml", repeats=2, race={"time_limit_s": 0.5})
    upload = SERVICES["upload"]
    command = [word.replace(IN_IMAGE, str(ROOT)) for word in upload["entrypoint"]]
    for _ in range(2):  # The second time, the bucket is there.
        words = [*command, *upload["command"]]
        subprocess.run(words, cwd=tmp_path / "job", env=environment_of("upload"), check=True)

    out, environment = "s3://league/job/demo-results", environment_of("tournament")
    job = psutil.Popen([ENTRYPOINT, "--time-scale", "0.4"], cwd=tmp_path, env=environment)
    try:
        wait_for(lambda: (results(out) or {}).get("heats") or not is_alive(job), "a heat")
        family = job.children(recursive=True)
    finally:
        job.terminate()
    assert job.wait() == 130
    assert_all_end(family)
    assert not results(out)["complete"]

    resumed = enter(cwd=tmp_path, env=environment)
    assert resumed.returncode == 0, resumed.stderr
    assert "[1/4]" not in resumed.stderr
    assert results(out)["complete"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "name the tournament file"),
        (["absent.yaml", "--out", "out"], 2, "absent.yaml does not exist"),
        (["run", "absent.yaml", "--out", "out"], 2, "absent.yaml does not exist"),
        (["--version"], 0, "tournament 0."),
    ],
)
def test_arguments_and_the_exit_status_pass_through(tmp_path, arguments, status, message):
    done = enter(*arguments, cwd=tmp_path)
    assert done.returncode == status
    assert message in done.stdout + done.stderr


def test_the_image_is_set_up_as_ci_is_and_does_not_run_as_root():
    assert "scripts/setup)" in DOCKERFILE
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE) == ["1000"] * 2  # MinIO's too.
    assert f'"{IN_IMAGE}/scripts/entrypoint"]' in DOCKERFILE
    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for words in re.findall(r"^COPY (?!--from|\. )(.*)", DOCKERFILE, re.MULTILINE):
        for source in words.split()[:-1]:
            assert (ROOT / source).exists()
            assert source.split("/")[0] in allowed


def test_the_images_have_the_versions_that_ci_tests():
    def versions(file):
        specs = yaml.safe_load((ROOT / file).read_text())["dependencies"]
        return dict(spec.replace("pytorch-cpu", "pytorch").split("=")[:2] for spec in specs)

    wanted = versions("environment.yml")
    del wanted["minio-server"]
    assert versions("requirements/job.yml") == wanted
    gazebo = ("gz-", "sdformat", "mesalib")
    slim = {name: version for name, version in wanted.items() if not name.startswith(gazebo)}
    assert versions("requirements/job-slim.yml") == slim
    cluster = yaml.safe_load((ROOT / "config/kuberay-job.yaml").read_text())["spec"]
    pins = (ROOT / "requirements/pins.txt").read_text().splitlines()
    assert f"ray=={cluster['rayClusterSpec']['rayVersion']}" in pins


def test_trimming_refuses_the_environment_of_a_clone(tmp_path):
    (tmp_path / "conda/include").mkdir(parents=True)
    done = subprocess.run([ROOT / "scripts/trim", tmp_path / "conda"], capture_output=True)
    assert done.returncode == 1
    assert (tmp_path / "conda/include").exists()
