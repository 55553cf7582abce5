"""Measures how soon the console shows the end of a very long log, and how fast it searches it."""

import time
from collections.abc import Iterator

import requests
from bs4 import BeautifulSoup

from benchmarks.speed import processes
from benchmarks.speed.api_server import api_server, signed_in
from benchmarks.speed.figures import Figure
from benchmarks.speed.options import Options
from benchmarks.speed.testbed import open_testbed
from pcm import Client

MEGABYTES = 200
_MOST_SECONDS = 1
_LINE = "step %09d | loss %.6f | grad norm %.6f | lr 3.0e-04 | 1412 tokens/s"
_LAST_LINE = "the last line"
_GIVE_UP_SECONDS = 300


def measure_log(options: Options) -> Iterator[Figure]:
    megabytes = options.scaled(MEGABYTES, least=10)
    with open_testbed() as testbed:
        client = testbed.configure_pcm({"local": {"type": "local"}})
        testbed.start_workers(client, [["local"]])
        client.add_user("alice", role="user")
        first_id, job_id = _print(client, 0), _print(client, megabytes)
        token = client.create_token("alice").token
        with api_server(testbed) as server, signed_in(server.url, token) as browser:
            options.announce(f"a log of {megabytes} MB", testbed)
            # A server compiles its templates for the first request, whatever the log's size.
            _open(browser, f"{server.url}/jobs/{first_id}/log", "")
            url, name = f"{server.url}/jobs/{job_id}/log", f"A log of {megabytes} MB"
            yield _open(browser, url, f"{name} that was never read: its last line")
            yield _download(browser, url, f"{name}: copied from the platform, and downloaded")
            yield _open(browser, url, f"{name} that is stored: its last line")
            yield _download(browser, url, f"{name} that is stored: downloaded")
            yield _search(browser, url, f"{name} that is stored: searched")
            peak = processes.resident_mb(server.pid, peak=True)
            yield Figure(f"{name}: the server's peak memory", f"{peak:.0f} MB")


def _print(client: Client, megabytes: int) -> str:
    """Run a job that prints this much in lines that all differ, and return its id."""
    count = megabytes * 10**6 // len(_LINE % (0, 0, 0) + "\n")
    loop = rf'for (n = 0; n < {count}; n++) printf "{_LINE}\n", n, rand(), rand()'
    command = f"awk 'BEGIN {{ {loop} }}'; echo {_LAST_LINE}"
    job = client.wait(client.submit({"user": "alice", "command": command}).id)
    if job.state != "succeeded":
        raise RuntimeError(f"the job did not succeed: {job.reason}")
    return job.id


def _get(browser: requests.Session, url: str) -> str:
    reply = browser.get(url, timeout=_GIVE_UP_SECONDS)
    reply.raise_for_status()
    return reply.text


def _open(browser: requests.Session, url: str, measure: str) -> Figure:
    began = time.monotonic()
    while _LAST_LINE not in (page := _get(browser, url)):
        if time.monotonic() - began > _GIVE_UP_SECONDS:
            raise RuntimeError("the console never showed the log's last line")
    seconds = time.monotonic() - began
    result = f"{seconds:.2f} s, in a page of {len(page.encode()) / 1000:.0f} kB"
    return Figure(measure, result, f"{_MOST_SECONDS} s", seconds <= _MOST_SECONDS)


def _download(browser: requests.Session, url: str, measure: str) -> Figure:
    began, size, end = time.monotonic(), 0, b""
    with browser.get(f"{url}/download", stream=True, timeout=_GIVE_UP_SECONDS) as reply:
        for piece in reply.iter_content(2**20):
            size, end = size + len(piece), (end + piece)[-100:]
    if not end.endswith(f"{_LAST_LINE}\n".encode()):
        raise RuntimeError(f"the download ends with {end!r}")
    return Figure(measure, f"{size / 10**6:.0f} MB in {time.monotonic() - began:.1f} s")


def _search(browser: requests.Session, url: str, measure: str) -> Figure:
    began, steps, query = time.monotonic(), 0, f"q={_LAST_LINE}"
    while query:
        step = BeautifulSoup(_get(browser, f"{url}/matches?{query}"), "html.parser")
        link = step.select_one("[data-more]")
        steps, query = steps + 1, str(link["href"]).partition("?")[2] if link else ""
    if not step.select_one("mark"):
        raise RuntimeError("the search did not find the log's last line")
    return Figure(measure, f"{time.monotonic() - began:.1f} s, in {steps} requests")
