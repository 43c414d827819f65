"""A real MinIO server on loopback, which a test may stop and start again."""

import contextlib
import os
import secrets
import shutil
import socket
import subprocess
import time

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from support.needs import need

KMS_KEY = "arn:aws:kms:test-key"


def free_port():
    """Below the ports that the kernel hands out, so that nobody gets it while a server is down."""
    while True:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", 20_000 + secrets.randbelow(12_000)))
            return probe.getsockname()[1]


class Minio:
    """`environment` points boto3 at it, `client` is boto3's, and `bucket()` makes a fresh one."""

    def __init__(self, folder):
        need(shutil.which("minio"), "the MinIO server is not installed")
        self.folder = folder
        self.address = f"127.0.0.1:{free_port()}"
        self.process = None
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://{self.address}",
            "AWS_ACCESS_KEY_ID": "tournament",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
            "AWS_DEFAULT_REGION": "us-east-1",
        }
        self.client = boto3.Session().client(
            "s3",
            endpoint_url=self.environment["AWS_ENDPOINT_URL"],
            aws_access_key_id=self.environment["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=self.environment["AWS_SECRET_ACCESS_KEY"],
            region_name="us-east-1",
            config=Config(retries={"total_max_attempts": 1}),
        )

    def start(self):
        """Start it, unless it is running, with the data it had."""
        if self.process is not None:
            return
        settings = {
            "MINIO_ROOT_USER": self.environment["AWS_ACCESS_KEY_ID"],
            "MINIO_ROOT_PASSWORD": self.environment["AWS_SECRET_ACCESS_KEY"],
            "MINIO_KMS_SECRET_KEY": f"test-key:{'A' * 43}=",
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
        }
        folders = ["--certs-dir", self.folder / "certs", self.folder / "data"]
        with (self.folder / "minio.log").open("ab") as log:
            self.process = subprocess.Popen(
                ["minio", "server", "--quiet", "--address", self.address, *folders],
                env=os.environ | settings,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.client.list_buckets()
            except (BotoCoreError, ClientError):
                time.sleep(0.1)
            else:
                return
        self.stop()
        raise RuntimeError(f"MinIO did not start: {(self.folder / 'minio.log').read_text()}")

    def stop(self):
        """Kill it, as an outage would."""
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None

    def keys_used(self, bucket, prefix=""):
        """The KMS key of each object, with None for one that is not encrypted."""
        listed = self.client.list_objects_v2(Bucket=bucket, Prefix=prefix)["Contents"]
        heads = (self.client.head_object(Bucket=bucket, Key=item["Key"]) for item in listed)
        return {head.get("SSEKMSKeyId") for head in heads}

    def bucket(self, name=None):
        """Create a bucket and return its `s3://` URI."""
        name = name or f"test-{secrets.token_hex(6)}"
        self.client.create_bucket(Bucket=name)
        return f"s3://{name}"
