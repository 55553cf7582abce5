"""A private S3 server on loopback: a real SeaweedFS that requires keys.

Tests get it as the fixture `object_store`, and a new bucket's name as the fixture `bucket`.
"""

import json
import secrets
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

from pcm.storage import s3_client
from pcm.storage.s3 import Endpoint, S3Keys, S3Storage
from tests.support.servers import HOST, Server, reserve_port, unavailable

_INSTALLED = Path(__file__).parents[2] / ".tools/seaweedfs/bin"
_OTHER_PORTS = (
    *("master.port", "master.port.grpc", "volume.port", "volume.port.grpc"),
    *("filer.port", "filer.port.grpc", "s3.port.grpc"),
)


class ObjectStore(Server):
    """Its buckets survive a restart. `client` is boto3's, to look at them without PCM's code."""

    ready_line = "Start Seaweed S3 API Server"
    stop_signal = signal.SIGKILL

    def __init__(self) -> None:
        self._program = shutil.which("weed", path=_INSTALLED) or shutil.which("weed")
        if not self._program:
            unavailable("SeaweedFS is not installed (run .ci/install)")
        super().__init__()
        self._reservations = {name: reserve_port() for name in _OTHER_PORTS}
        self._ports = {name: each.getsockname()[1] for name, each in self._reservations.items()}
        self.url = f"http://{HOST}:{self.port}"
        self.access_key, self.secret_key = f"AK{secrets.token_hex(8)}", secrets.token_hex(20)
        self.endpoint, self.keys = Endpoint(self.url), S3Keys(self.access_key, self.secret_key)
        self.client = s3_client.connect(self.endpoint, self.keys)
        identity = {
            "name": "pcm",
            "credentials": [{"accessKey": self.access_key, "secretKey": self.secret_key}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        (self.folder / "master.toml").write_text("[master.volume_growth]\ncopy_1 = 1\n")

    def start(self):
        """Return once objects can be written without a wait. That takes about 20 seconds."""
        super().start()
        # SeaweedFS takes one write at once, and holds the others until it has run for 15 seconds.
        for name in ("first", "second"):
            self.client.put_object(Bucket="warm-up", Key=name, Body=b"x")

    def close(self):
        self.client.close()
        super().close()
        # SeaweedFS has no option for where these go.
        for part in ("master", "volume", "filer", "s3"):
            port = self._ports[f"{part}.port.grpc"]
            Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink(missing_ok=True)
        for reservation in self._reservations.values():
            reservation.close()

    @contextmanager
    def bucket(self, name=None):
        """The name of a new bucket, which is deleted afterwards with all that it holds."""
        name = name or f"test-{secrets.token_hex(6)}"
        self.client.create_bucket(Bucket=name)
        try:
            yield name
        finally:
            self.client.delete_bucket(Bucket=name)

    def storage(self, bucket, prefix=""):
        return S3Storage(bucket, prefix, endpoint=self.endpoint, keys=lambda: self.keys)

    def settings(self, bucket, prefix="pcm"):
        """The keys of `pcm.yaml` that keep an installation's storage in this bucket."""
        return {
            "storage_url": f"s3://{bucket}/{prefix}",
            "storage_endpoint": self.url,
            "storage_access_key": self.access_key,
            "storage_secret_key": self.secret_key,
        }

    def _command(self):
        options = self._ports | {
            "dir": self.folder,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            # Each bucket takes a volume, which is an empty file until it is used.
            "volume.max": 500,
            "volume.minFreeSpace": "100MiB",
            "filer.localSocket": self.folder / "filer.sock",
            "s3": "true",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            "s3.iam": "false",
            "s3.config": "s3.json",
            "s3.localSocket": self.folder / "s3.sock",
        }
        return [self._program, "server", *(f"-{name}={value}" for name, value in options.items())]
