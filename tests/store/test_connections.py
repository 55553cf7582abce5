"""Threads share the connections that a process keeps, and open more only if those stay busy."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import sqlalchemy as sa

from pcm.store import database, postgres

THREADS = postgres.KEPT_CONNECTIONS + 8


def connections_used(url, during_transaction):
    def run(_):
        with db.write() as tx:
            during_transaction(tx)
            return tx.run(sa.text("SELECT pg_backend_pid()")).scalar()

    with closing(database.Database(url)) as db, ThreadPoolExecutor(THREADS) as threads:
        return len(set(threads.map(run, range(THREADS))))


def test_short_transactions_take_turns_on_the_kept_connections(postgres_url, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_FOR_KEPT_CONNECTION_SECONDS", 60)
    used = connections_used(postgres_url, lambda tx: tx.run(sa.text("SELECT pg_sleep(0.1)")))
    assert used <= postgres.KEPT_CONNECTIONS


def test_transactions_that_are_stuck_do_not_keep_others_from_starting(postgres_url):
    all_open = threading.Barrier(THREADS)
    assert connections_used(postgres_url, lambda tx: all_open.wait(60)) == THREADS
