"""The package outside its checkout: from a wheel, from a git URL and from a colcon build."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.command import COMMAND
from support.gazebo import need_gazebo
from support.needs import ROOT, need
from support.runs import results

pytestmark = pytest.mark.slow

OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index", "--quiet")


def call(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the project's files as they are now, committed or not."""
    copy = tmp_path_factory.mktemp("source") / "tournament_worker"
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
    for arguments in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "Copy")):
        call("git", *arguments, cwd=copy)
    return copy


def race_the_demo(command, prefix, environment, folder):
    """Its first second, from the installed files alone."""
    demo = prefix / "share/tournament_worker/config/demo.yaml"
    short = demo.with_name("short.yaml")
    settings = yaml.safe_load(demo.read_text()) | {"video": "final", "race": {"time_limit_s": 1}}
    short.write_text(yaml.safe_dump(settings))
    where = "import tournament_worker as t; print(t.__file__)"
    assert call(sys.executable, "-c", where, env=environment, cwd=folder).startswith(str(prefix))
    call(command, "run", short, "--out", folder / "out", env=environment, cwd=folder)
    assert len(results(folder / "out")["heats"]) == 12
    assert (folder / "out/report.html").stat().st_size > 10_000


def test_pip_installs_the_same_from_a_wheel_and_from_git(source, tmp_path):
    def install(requirement, prefix):
        call(sys.executable, "-m", "pip", "install", *OFFLINE, "--target", prefix, requirement)
        files = [path for path in prefix.rglob("*") if path.is_file() and path.suffix != ".pyc"]
        kept = [path for path in files if ".dist-info" not in str(path)]
        return {path.relative_to(prefix): path.read_bytes() for path in kept}

    call(sys.executable, "-m", "build", "--no-isolation", "-x", "--outdir", tmp_path, source)
    (wheel,), prefix = tmp_path.glob("*.whl"), tmp_path / "prefix"
    assert install(wheel, prefix) == install(f"git+file://{source}", tmp_path / "from_git")
    paths = os.pathsep.join(filter(None, [str(prefix), os.environ.get("PYTHONPATH")]))
    race_the_demo(prefix / "bin/tournament", prefix, os.environ | {"PYTHONPATH": paths}, tmp_path)


def test_colcon_builds_it(source, tmp_path):
    shutil.copytree(
        source, tmp_path / "src/tournament_worker", ignore=shutil.ignore_patterns(".git", "build")
    )
    call(Path(sys.executable).with_name("colcon"), "build", cwd=tmp_path)
    sourced = call("bash", "-c", "source install/setup.bash && env -0", cwd=tmp_path)
    environment = dict(line.split("=", 1) for line in sourced.split("\0") if line)
    prefix = tmp_path / "install/tournament_worker"
    assert (prefix / "share/ament_index/resource_index/packages/tournament_worker").exists()
    assert (prefix / "share/tournament_worker/launch/tournament.launch.py").exists()
    race_the_demo(prefix / "lib/tournament_worker/tournament", prefix, environment, tmp_path)


def test_gazebo_renders_on_a_system_without_mesa():
    need_gazebo()
    need(Path(sys.prefix, "share/glvnd").is_dir(), "the environment has no Mesa of its own")
    unshare = ["unshare", "--mount", *["--map-root-user"] * bool(os.geteuid())]
    need(subprocess.run([*unshare, "true"]).returncode == 0, "there are no mount namespaces")
    hide = 'for d in /{etc,usr/share}/glvnd; do [ ! -d $d ] || mount -t tmpfs none $d; done; "$@"'
    bare = {name: value for name, value in os.environ.items() if "EGL" not in name}
    report = call(*unshare, "bash", "-ec", hide, "-", *COMMAND, "doctor", "gazebo", env=bare)
    assert "rendered a 160 x 120 frame" in report


def test_an_environment_with_its_own_ros_hides_a_sourced_one(tmp_path):
    kind = Path(sys.prefix).name
    if kind.startswith("ros-"):
        pytest.skip("this environment is built on the sourced ROS 2")
    (tmp_path / "rclpy").mkdir()
    (tmp_path / "rclpy/__init__.py").write_text("raise ImportError('built for another Python')")
    shell = os.environ | {"ROS_DISTRO": "jazzy", "TOURNAMENT_SETUP": kind}
    shell |= {"PYTHONPATH": str(tmp_path), "LD_LIBRARY_PATH": str(tmp_path)}
    del shell["_ROS_WHEELS_BOOTSTRAP_COMPLETE"]  # The wheels set it in each Python process.
    code = "import os, rclpy; print(os.environ['TOURNAMENT_USER_PYTHONPATH'])"
    assert call(ROOT / "scripts/python", "-c", code, env=shell).strip() == str(tmp_path)


def test_the_tests_start_beside_jazzys_pytest_plugins(tmp_path):
    (tmp_path / "jazzy-1.dist-info").mkdir()
    (tmp_path / "jazzy-1.dist-info/METADATA").write_text("Name: jazzy\nVersion: 1\n")
    entry_points = "[pytest11]\nlaunch_testing = old_hooks\nlaunch_ros = ros_hooks\n"
    (tmp_path / "jazzy-1.dist-info/entry_points.txt").write_text(entry_points)
    (tmp_path / "old_hooks.py").write_text("def pytest_pycollect_makemodule(path, parent): ...")
    (tmp_path / "ros_hooks.py").write_text("def pytest_launch_collect_makemodule(path): ...")
    (tmp_path / "test_one.py").write_text("def test_one(): ...")
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    arguments = "-p", "no:cacheprovider", tmp_path / "test_one.py"
    assert "1 passed" in call(
        ROOT / "scripts/test", *arguments, env=os.environ | {"PYTHONPATH": paths}
    )
