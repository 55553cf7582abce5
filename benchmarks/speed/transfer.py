"""Measures how long outputs take to be collected into S3 storage and downloaded, against `curl`."""

import filecmp
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from benchmarks.speed import processes
from benchmarks.speed.api_server import HOST, api_server
from benchmarks.speed.figures import Figure
from benchmarks.speed.options import Options
from benchmarks.speed.testbed import Testbed, open_testbed
from pcm import Client
from tests.support.object_store import ObjectStore

_MIB = 2**20
_MOST_TIMES_CURL = 2
_MOST_MB = 200


def measure_transfer(options: Options) -> Iterator[Figure]:
    mebibytes, files = options.scaled(2048), options.scaled(10_000)
    with ObjectStore() as store, store.bucket() as bucket, open_testbed() as testbed:
        client = testbed.configure_pcm({"local": {"type": "local"}}, **store.settings(bucket))
        testbed.start_workers(client, [["local"]])
        model, target = _random_file(testbed.folder / "model.pt", mebibytes), testbed.folder / "out"
        client.add_user("alice", role="user")
        with api_server(testbed) as server:
            login = {"PCM_URL": f"http://{HOST}:{server.port}"}
            login["PCM_TOKEN"] = client.create_token("alice").token
            peaks = {}
            for way, variables in {"through a server": login, "directly": {}}.items():
                options.announce(f"{mebibytes:,} MiB {way}", testbed)
                up, down = _curl(store, bucket, model)
                job_id = _run(client, f'cp {shlex.quote(str(model))} "$PCM_OUTPUT" && sync')
                seconds, peaks[f"command {way}"] = _download(testbed, job_id, target, variables)
                if not filecmp.cmp(model, target / model.name, shallow=False):
                    raise RuntimeError("the downloaded file differs from the job's")
                shutil.rmtree(target)
                yield Figure(
                    f"{mebibytes:,} MiB collected, and downloaded {way}",
                    f"{seconds:.1f} s, or {seconds / (up + down):.2f} times curl's"
                    f" {up:.1f} s up and {down:.1f} s down",
                    f"{_MOST_TIMES_CURL} times",
                    seconds <= _MOST_TIMES_CURL * (up + down),
                )
            peaks["server"] = processes.resident_mb(server.pid, peak=True)
            peaks |= zip(testbed.roles, testbed.workers_mb(peak=True), strict=True)
            each = ", ".join(f"{role} {mb:.0f} MB" for role, mb in peaks.items())
            yield Figure("Peak memory", each, f"{_MOST_MB} MB", max(peaks.values()) <= _MOST_MB)

            split = f'head -c {files}K /dev/urandom | split -a 5 -b 1K - "$PCM_OUTPUT/"'
            job_id, began = _run(client, split), time.monotonic()
            client.outputs(job_id)
            collecting = time.monotonic() - began
            seconds, _ = _download(testbed, job_id, target, login)
            yield Figure(
                f"{files:,} files of 1 KiB",
                f"collected in {collecting:.1f} s, downloaded through a server in {seconds:.1f} s",
            )


def _random_file(path: Path, mebibytes: int) -> Path:
    """Write bytes that the store cannot compress, as a model's weights are."""
    with path.open("wb") as file:
        file.writelines(os.urandom(_MIB) for _ in range(mebibytes))
    return path


def _curl(store: ObjectStore, bucket: str, file: Path) -> tuple[float, float]:
    """Return the seconds that it takes to upload the file, and to download it again."""
    copy, seconds = file.with_name("copy"), []
    command = [
        *("curl", "--silent", "--show-error", "--fail", f"{store.url}/{bucket}/baseline"),
        *(
            "--aws-sigv4",
            "aws:amz:us-east-1:s3",
            "--user",
            f"{store.access_key}:{store.secret_key}",
        ),
        *("--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"),
    ]
    # As before a job ends, so that neither side pays for earlier writes.
    os.sync()
    for arguments in (["--upload-file", str(file)], ["--output", str(copy)]):
        began = time.monotonic()
        subprocess.run([*command, *arguments], check=True)
        seconds.append(time.monotonic() - began)
    copy.unlink()
    return seconds[0], seconds[1]


def _run(client: Client, command: str) -> str:
    """Run a job, and return its id as soon as it has ended, which is when collecting begins."""
    job = client.submit({"user": "alice", "command": command})
    while not job.state.final:
        time.sleep(0.05)
        job = client.get(job.id)
    if job.state != "succeeded":
        raise RuntimeError(f"the job did not succeed: {job.reason}")
    return job.id


def _download(
    testbed: Testbed, job_id: str, target: Path, variables: Mapping[str, str]
) -> tuple[float, float]:
    """Return the seconds that `pcm download` takes with its wait, and its peak memory in MB."""
    command = [str(Path(sys.executable).with_name("pcm")), "download", job_id, f"--to={target}"]
    began, peak = time.monotonic(), 0.0
    with testbed.log.open("ab") as log:
        process = subprocess.Popen(
            command, env={**testbed.env, **variables}, stdout=log, stderr=log
        )
    while process.poll() is None:
        # A process that is ending has no memory to report.
        with suppress(IndexError, OSError):
            peak = processes.resident_mb(process.pid, peak=True)
        time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"the download failed:\n{testbed.log.read_text()[-2000:]}")
    return time.monotonic() - began, peak
