"""Job history for tests to import."""

import json
from pathlib import Path

PAST = {"user": "alice", "platform": "east", "state": "succeeded", "created_at": "2024-03-05"}


def imported_jobs_file(*rows):
    """Rows are numbered from 1, unless they have an id."""
    path = Path("history.jsonl")
    lines = (json.dumps(PAST | {"id": number} | row) for number, row in enumerate(rows, 1))
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def imported(rig, *rows):
    """Import the rows, and return their jobs' ids."""
    rig.client.import_jobs(imported_jobs_file(*rows))
    ids = {
        job.attempts[0].remote_name: job.id for job in rig.client.list(limit=None) if job.attempts
    }
    return [ids[str(row.get("id", number))] for number, row in enumerate(rows, 1)]
