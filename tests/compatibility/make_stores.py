"""Makes the stores of this checkout's schema revision: python -m tests.compatibility.make_stores

A store is a database as plain SQL. The JSON file beside it records what the `Client` showed of it,
what the platforms and storage had, and how the work ended when the same code carried on.
"""

import json
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import pcm
from pcm.store import schema
from tests.compatibility import dumps, views
from tests.compatibility.scenarios import MONTHS, SCENARIOS, START
from tests.compatibility.stage import staged
from tests.support.servers import Postgres


def make(scenario, folder, url, postgres):
    """Run a scenario in an empty database, and return its SQL and the record to keep beside it."""
    # Jobs store the current folder, the audit trail the login name, and workers their host's name.
    environment = {"LOGNAME": "operator", "PCM_HOME": str(folder)}
    with (
        chdir("/"),
        mock.patch.dict(os.environ, environment),
        mock.patch("socket.gethostname", return_value="worker-1"),
        staged(folder, url, START) as stage,
    ):
        repeats = SCENARIOS[scenario](stage)
        # Reading a log asks for more of it, so the dump is taken before the views.
        sql = dumps.dump(url, postgres)
        # Workers also store their platforms' addresses, whose ports differ from run to run.
        for name, site in stage.sites.items():
            sql = sql.replace(f'"{site.url}"', f'"https://{name}.example.org"')
        calls = views.calls(stage.client, MONTHS) + repeats
        record = {
            "at": stage.now.isoformat(),
            "remote_jobs": stage.remote_jobs(),
            "storage": stage.stored_objects(),
            "views": [{"call": call, "result": views.view(stage.client, call)} for call in calls],
        }
        stage.receiver.say(200)
        stage.run_to_the_end()
        record["final_states"] = {job.id: job.state for job in stage.client.list(limit=None)}
        record["final_remote_jobs"] = [remote["fields"] for remote in stage.remote_jobs()]
    for local in (str(folder), "127.0.0.1:"):
        assert local not in sql + json.dumps(record), f"the store would contain {local}"
    return sql, record


def main():
    target = dumps.STORES / schema.REVISIONS[-1]
    if target.exists():
        sys.exit(f"{target} exists. The stores of a released revision are never made again.")
    if overrides := [name for name in os.environ if name.startswith("PCM_")]:
        sys.exit(f"Unset {', '.join(overrides)}, so that no real installation is used.")
    checkout = Path(pcm.__file__).parents[1]
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=checkout, text=True).strip()
    files = {}
    with Postgres() as postgres:
        for scenario in SCENARIOS:
            for dialect in dumps.DIALECTS:
                with TemporaryDirectory() as folder, postgres.database() as server_url:
                    server = postgres if dialect == "postgresql" else None
                    url = server_url if server else f"sqlite:///{folder}/pcm.db"
                    sql, record = make(scenario, Path(folder), url, server)
                files[f"{scenario}-{dialect}.sql"] = sql
                files[f"{scenario}-{dialect}.json"] = _json_text({"commit": commit} | record)
    target.mkdir()
    for name, text in files.items():
        (target / name).write_text(text, encoding="utf-8")
    print(f"wrote {target}")


def _json_text(record):
    """Return the record as JSON, with one line for each item of its lists."""

    def line(value):
        return json.dumps(value, ensure_ascii=False)

    def lines(value):
        return "[\n" + ",\n".join(map(line, value)) + "\n]" if type(value) is list else line(value)

    return "{\n" + ",\n".join(f"{line(key)}: {lines(record[key])}" for key in record) + "\n}\n"


if __name__ == "__main__":
    main()
