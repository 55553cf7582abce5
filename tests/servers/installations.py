"""What the tests of real servers share."""

import re
from pathlib import Path

import psycopg
import yaml

from pcm import Client
from tests.support.cluster import Cluster

PASSWORD = " hunter2%41@/:#?+ 密码;' "
JOB = {"user": "alice", "name": "训练", "command": "true"}
_PAGE = Path(__file__).parents[2] / "docs" / "servers.md"


def documented(language):
    """The text of the manual's one block in this language."""
    (block,) = re.findall(rf"```{language}\n(.*?)\n```", _PAGE.read_text("utf-8"), re.DOTALL)
    return block


def cluster_with(folder, direct_url, **settings):
    """A cluster with the platform `local`, whose workers and client have these settings."""
    cluster = Cluster(folder, direct_url, None, {"local": {"type": "local"}})
    written = yaml.safe_load(cluster.config_file.read_text())
    cluster.config_file.write_text(yaml.safe_dump(written | settings))
    cluster.client = Client(config=cluster.config_file)
    return cluster


def run_a_job(cluster):
    """Run a job to its end, and check that it ran once."""
    runs = cluster.folder / "runs"
    runs.write_text("")
    job = cluster.client.submit(JOB | {"command": f"echo ran >> {runs}; echo 完成"})
    assert cluster.client.wait(job.id, timeout=120).state == "succeeded"
    assert cluster.client.logs(job.id, timeout=60).text == "完成\n"
    assert runs.read_text() == "ran\n"
    return job


def execute(url, statements):
    """Run SQL as the URL's role, and return the first row of its result, if it has one."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statements)
        return cursor.fetchone() if cursor.description else None
