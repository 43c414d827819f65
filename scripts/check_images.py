"""Builds the container images, and races a job from MinIO in each as user 1000.

    scripts/python scripts/check_images.py [--tool buildah] [--only build|race]

The job has a torch network and a confined Python entrant. It gets a SIGTERM after its first heat,
and is then resumed. The containers share this machine's network and use only its loopback.
"""

import argparse
import contextlib
import json
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import boto3
import psutil
import yaml

ROOT = Path(__file__).resolve().parent.parent
MINIO = "tournament_worker:minio"
BUCKET = "league"
DEADLINE_S = 900
HEATS = 4


class Image(NamedTuple):
    tag: str
    setup: str
    simulator: str
    limit_gb: int


FULL = Image("tournament_worker:latest", "job", "gazebo", 4)
SLIM = Image("tournament_worker:slim", "job-slim", "builtin", 2)

JOB = {
    "track": "oval",
    "repeats": HEATS // 2,
    "video": "final",
    "race": {"laps": 1, "time_limit_s": 3},
    "entrants": [{"name": "Falcon", "model": "falcon"}, {"name": "Probe", "model": "probe.py"}],
}

PROBE = '''"""Forfeits unless it is user 1000 and confined."""
import os


class Probe:
    sensors = ["state"]

    def act(self, observation):
        return 0, 0.5


def make_policy():
    assert os.getuid() == 1000
    assert "AWS_SECRET_ACCESS_KEY" not in os.environ
    try:
        open("/home/tournament/.profile")
    except PermissionError:
        return Probe()
    raise AssertionError("the user's home is open")
'''


class Container(NamedTuple):
    process: subprocess.Popen[bytes]
    terminate: Callable[[], object]
    """Sends SIGTERM to its first process, as `docker stop` does."""


def output(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def require(condition: object, claim: str) -> None:
    if not condition:
        raise SystemExit(f"FAILED  {claim}")
    print(f"ok      {claim}", flush=True)


def build(tool: str, tag: str, *options: str) -> None:
    layers = ["--layers"] if tool == "buildah" else []
    subprocess.run([tool, "build", *layers, "--tag", tag, *options, ROOT], check=True)


@contextlib.contextmanager
def start(
    tool: str, tag: str, arguments: Sequence[str], variables: Mapping[str, str], **options: Any
) -> Iterator[Container]:
    """Run an image's entry point, as the image's own user."""
    flags = ["--network=host", *(f"--env={name}={value}" for name, value in variables.items())]
    name = f"tournament-check-{secrets.token_hex(4)}"
    if tool == "buildah":
        output(tool, "from", "--pull-never", "--name", name, tag)
        entry = json.loads(output(tool, "inspect", name))["OCIv1"]["config"]["Entrypoint"]
        process = subprocess.Popen([tool, "run", *flags, name, "--", *entry, *arguments], **options)
        container = Container(process, lambda: terminate_entry_point(process, entry))
        removal = [tool, "rm", name]
    else:
        process = subprocess.Popen(
            [tool, "run", *flags, "--name", name, tag, *arguments], **options
        )
        container = Container(process, lambda: output(tool, "kill", "--signal", "TERM", name))
        removal = [tool, "rm", "--force", name]
    try:
        yield container
    finally:
        if process.poll() is None:
            container.terminate()
            process.wait(DEADLINE_S)
        output(*removal)


def terminate_entry_point(buildah: subprocess.Popen[bytes], entry: list[str]) -> None:
    """buildah has no `kill`."""
    for child in psutil.Process(buildah.pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if child.name() == Path(entry[0]).name:
                child.terminate()


def run(tool: str, tag: str, arguments: list[str], variables: Mapping[str, str]) -> tuple[int, str]:
    """Its exit status, and all that it printed."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with start(tool, tag, arguments, variables, **pipes) as container:
        printed = container.process.communicate(timeout=DEADLINE_S)[0].decode()
    print(printed, flush=True)
    return container.process.returncode, printed


def wait_for(condition: Callable[[], object], container: Container, what: str) -> None:
    deadline = time.monotonic() + DEADLINE_S
    while not condition():
        if container.process.poll() is not None or time.monotonic() > deadline:
            raise SystemExit(f"FAILED  waiting for {what}")
        time.sleep(0.2)


def size_gb(tool: str, tag: str) -> float:
    """The sum of its layers, uncompressed."""
    if tool == "buildah":
        manifest = json.loads(output(tool, "inspect", "--type", "image", tag))["Manifest"]
        return float(sum(layer["size"] for layer in json.loads(manifest)["layers"]) / 1e9)
    return int(output(tool, "image", "inspect", "--format", "{{.Size}}", tag)) / 1e9


class Store:
    """The job's bucket, and the variables that lead a container to it."""

    def __init__(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.user, self.password = "tournament", secrets.token_hex(16)
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": self.user,
            "AWS_SECRET_ACCESS_KEY": self.password,
            "AWS_DEFAULT_REGION": "us-east-1",
            "MODEL_S3_BUCKET": BUCKET,
            "S3_YAML_NAME": "job.yaml",
        }
        self._s3 = boto3.Session(self.user, self.password, region_name="us-east-1").client(
            "s3", endpoint_url=self.variables["AWS_ENDPOINT_URL"]
        )

    @contextlib.contextmanager
    def serving(self, tool: str) -> Iterator[None]:
        root = {"MINIO_ROOT_USER": self.user, "MINIO_ROOT_PASSWORD": self.password}
        flags = ["--quiet", "--address", f"127.0.0.1:{self.port}"]
        with start(tool, MINIO, flags, root | {"MINIO_BROWSER": "off"}) as minio:
            wait_for(self._listens, minio, "MinIO")
            self._s3.create_bucket(Bucket=BUCKET)
            yield

    def upload_job(self, prefix: str) -> None:
        files = {"job.yaml": yaml.safe_dump(JOB).encode(), "probe.py": PROBE.encode()}
        for path in (ROOT / "config/models/falcon").iterdir():
            files[f"falcon/{path.name}"] = path.read_bytes()
        for name, content in files.items():
            self._s3.put_object(Bucket=BUCKET, Key=f"{prefix}/{name}", Body=content)

    def read(self, prefix: str, name: str) -> Any:
        """A YAML or JSON file of the job's output."""
        reply = self._s3.get_object(Bucket=BUCKET, Key=f"{prefix}/job-results/{name}")
        return yaml.safe_load(reply["Body"].read())

    def results(self, prefix: str) -> Any:
        try:
            return self.read(prefix, "results.json")
        except self._s3.exceptions.NoSuchKey:
            return {"heats": []}

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def race(tool: str, image: Image, store: Store) -> None:
    prefix, arguments = image.setup, ["--allow-code"]
    job = store.variables | {"MODEL_S3_PREFIX": prefix, "TOURNAMENT_SIMULATOR": image.simulator}
    store.upload_job(prefix)
    with start(tool, image.tag, [*arguments, "--time-scale", "0.5"], job) as container:
        wait_for(lambda: store.results(prefix)["heats"], container, "the first heat")
        container.terminate()
        require(container.process.wait(DEADLINE_S) == 130, "SIGTERM ends the job with status 130")
    before = store.results(prefix)
    require(not before["complete"], "the results say that it is unfinished")

    status, printed = run(tool, image.tag, arguments, job)
    after = store.results(prefix)
    require(status == 0 and after["complete"], "a new container finishes it")
    require(f"[1/{HEATS}]" not in printed, "the first heat is not raced again")
    simulator = store.read(prefix, "tournament.yaml")["simulator"]
    require(simulator == image.simulator, f"the simulator was {image.simulator}")
    cars = [car for heat in after["heats"] for car in heat["cars"]]
    drove = [car["status"] != "forfeit" and car["completion"] > 0 for car in cars]
    require(drove == [True] * 2 * HEATS, "both cars drove, and the Python entrant was confined")
    out = f"s3://{BUCKET}/{prefix}/job-results"
    status, _ = run(tool, image.tag, ["verify", out, *arguments], job)
    require(status == 0, "the output verifies")


def check(tool: str) -> None:
    store = Store()
    with store.serving(tool):
        for image in (SLIM, FULL):
            size = size_gb(tool, image.tag)
            require(size < image.limit_gb, f"{image.tag}: {size:.2f} GB, under {image.limit_gb}")
            status, _ = run(tool, image.tag, ["doctor"], store.variables)
            require(status == 0, "the doctor finds no fault, such as a blank frame")
            race(tool, image, store)
        job = store.variables | {"MODEL_S3_PREFIX": SLIM.setup}
        status, printed = run(tool, SLIM.tag, ["--simulator", "gazebo", "--out", "out"], job)
        require(status == 2 and SLIM.tag in printed, "the slim image says where to get Gazebo")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tool", choices=("docker", "buildah"), default="docker")
    parser.add_argument("--only", choices=("build", "race"), help="leave out the other step")
    arguments = parser.parse_args()
    if shutil.which(arguments.tool) is None:
        parser.error(f"{arguments.tool} is not on PATH. Install it, or choose another --tool.")
    try:
        if arguments.only != "race":
            build(arguments.tool, MINIO, "--target", "minio")
            for image in (SLIM, FULL):
                build(arguments.tool, image.tag, "--build-arg", f"SETUP={image.setup}")
        if arguments.only != "build":
            check(arguments.tool)
    except subprocess.SubprocessError as error:
        raise SystemExit(f"FAILED  {error}") from error


if __name__ == "__main__":
    main()
