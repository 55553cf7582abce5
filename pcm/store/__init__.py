"""Tables, migrations and queries. This package contains all of PCM's SQL.

Query functions run in the caller's `Transaction`. A function takes no lock unless its docstring
says so, except that a write locks the rows that it changes. Every lock lasts until the transaction
ends. Row locks matter only on PostgreSQL, because SQLite runs one writer at a time.

To avoid deadlock, writers lock jobs in the order of their ids, and before those jobs' attempts,
pipelines, collections and sweeps. They lock a platform before its duties, those before the parts of
its polling, a webhook before its deliveries, and the metrics' counters last of all.
"""
