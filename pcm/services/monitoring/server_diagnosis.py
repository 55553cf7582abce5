"""Tries on the database and the broker what workers need, which is more than to connect."""

import os
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from pcm import broker
from pcm.domain.duties import CONTROL_QUEUE
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.monitoring.checks import Check, Result
from pcm.domain.monitoring.workers import WorkerRecord
from pcm.services.shared import upgrading
from pcm.store import workers
from pcm.store.database import Database
from pcm.store.postgres_errors import USE_UTF8

_SQLITE_SPARE_BYTES = 2**20

_CORRECT_DATABASE_URL = "correct `database_url` (PCM_DATABASE_URL overrides it)"
_START_REDIS = (
    "start Redis, or correct `broker_url` (PCM_BROKER_URL overrides it); TLS needs rediss://"
)
# Redis begins each error with a code, but redis-py removes some codes, so these go by the text.
_REDIS_ADVICE = {
    "maxmemory": "raise Redis's `maxmemory`, or delete the keys of whatever has filled it",
    "read only replica": "point `broker_url` at the primary, or promote this replica",
    "MISCONF": "Redis cannot save to its disk: free space there, or correct its `dir`",
    "NOREPLICAS": "bring Redis's replicas back, or lower its `min-replicas-to-write`",
}


def check_database_writes(db: Database) -> Check:
    """Commit a change that leaves no trace. Also check the encoding, and a SQLite file's room."""
    try:
        with db.write() as tx:
            trial = WorkerRecord(
                id=uuid.uuid4().hex, host="", queues=(), alive_until=tx.now, settings={}, edited={}
            )
            workers.save(tx, trial)
            workers.remove(tx, trial.id)
            encoding = tx.foreign_encoding()
    except DatabaseUnavailable as error:
        advice = "let PCM write to it: it must be a primary, not read-only, with room on its disk"
        return _sqlite_failure(db, error) or Check("database", Result.FAILED, str(error), advice)
    if encoding:
        detail = (
            f"{db} has the encoding {encoding}, so it may refuse some text in a job or in a"
            " platform's report of one"
        )
        return Check("database", Result.WARNING, detail, USE_UTF8)
    return _check_room(db) or Check("database", Result.OK, str(db))


def database_unreadable(db: Database, error: DatabaseUnavailable) -> Check:
    """Return the failed check of a database that could not be read."""
    advice = f"start the database or let PCM use it, or {_CORRECT_DATABASE_URL}"
    return _sqlite_failure(db, error) or Check("database", Result.FAILED, str(error), advice)


def check_broker(url: str | None) -> Check:
    if url is None:
        return Check("broker", Result.OK, "embedded")
    address = broker.address(url)
    try:
        with broker.trial_channel(url, subscribes=True) as channel:
            _try_writing(channel)
            policy = _policy_that_evicts_queues(channel)
    except Exception as error:
        text = broker.describe(error)
        known = (fix for words, fix in _REDIS_ADVICE.items() if words in text)
        advice = next(known, broker.advice(error) or _START_REDIS)
        return Check("broker", Result.FAILED, f"{address}: {text}", advice)
    if policy:
        detail = f"{address}: with {policy}, a full Redis may drop jobs that were sent as tasks"
        return Check("broker", Result.WARNING, detail, "set its `maxmemory-policy` to noeviction")
    return Check("broker", Result.OK, address)


def _sqlite_failure(db: Database, error: DatabaseUnavailable) -> Check | None:
    """Explain an error of SQLite's, whose own words for a full disk may be "disk I/O error"."""
    if not db.embedded:
        return None
    advice = (
        "check that the file is PCM's database, that this user may write to it and that no other"
        f" program keeps it locked, or {_CORRECT_DATABASE_URL}"
    )
    return _check_room(db) or Check("database", Result.FAILED, str(error), advice)


def _check_room(db: Database) -> Check | None:
    """Return a failed check if nothing more can be written beside a SQLite file.

    A small commit proves little, because it may fit in the room that SQLite's log already has.
    """
    file = upgrading.sqlite_file(db)
    if file is None:
        return None
    try:
        _write_temporary_file(file.parent)
    except OSError as error:
        detail = f"cannot write to {file.parent}, the folder of the database: {error.strerror}"
        advice = f"free space there and let this user write there, or {_CORRECT_DATABASE_URL}"
        return Check("database", Result.FAILED, detail, advice)
    return None


def _write_temporary_file(folder: Path) -> None:
    with tempfile.TemporaryFile(dir=folder) as file:
        # Zeros would take no room on a file system that compresses.
        file.write(os.urandom(_SQLITE_SPARE_BYTES))
        file.flush()
        os.fsync(file.fileno())


def _policy_that_evicts_queues(channel: Any) -> str | None:
    """Return Redis's eviction policy if it may delete a queue. A site may forbid asking.

    The `volatile` policies delete only keys that expire, such as an answer, for which its sender
    can ask again.
    """
    with suppress(*channel.connection.channel_errors):
        memory = channel.client.info("memory")
        policy: str = memory.get("maxmemory_policy", "")
        if memory.get("maxmemory") and policy.startswith("allkeys"):
            return policy
    return None


def _try_writing(channel: Any) -> None:
    """Queue the workers' kinds of write in a transaction, and disconnect without running it.

    Redis checks rights, memory and its own role as it queues each command. So the real queue and
    channels can be tried, although no worker ever sees a message.
    """
    result_key = "celery-task-meta-doctor"
    commands = (
        ("MULTI",),
        ("LPUSH", CONTROL_QUEUE, ""),
        ("BRPOP", CONTROL_QUEUE, 1),
        ("SADD", channel.keyprefix_queue % CONTROL_QUEUE, ""),
        ("HSET", channel.unacked_key, "", ""),
        ("ZADD", channel.unacked_index_key, 0, ""),
        ("PUBLISH", f"{channel.keyprefix_fanout}celeryev/worker.heartbeat", ""),
        ("SETEX", result_key, 1, ""),
        ("PUBLISH", result_key, ""),
    )
    connection = channel.client.connection_pool.make_connection()
    try:
        for command in commands:
            # A health check is a PING, whose reply inside a transaction would seem wrong.
            connection.send_command(*command, check_health=False)
            connection.read_response()
    finally:
        connection.disconnect()
