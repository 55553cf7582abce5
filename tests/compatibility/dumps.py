"""Writes a database as plain SQL, and loads such a text into an empty database."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg

STORES = Path(__file__).with_name("stores")
DIALECTS = ("sqlite", "postgresql")

# Commands for psql, session settings and comments all depend on the version of pg_dump.
_NOT_PORTABLE = re.compile(r"^(\\|SET |--).*\n|^\n", re.MULTILINE)


def dump(url, postgres, *, schema_only=False):
    """Return the database as SQL. `postgres` is its server, or None for SQLite."""
    if postgres:
        content = "--schema-only" if schema_only else "--inserts"
        text = postgres.run("pg_dump", content, "--no-owner", "--no-privileges", url).decode()
        return _NOT_PORTABLE.sub("", text)
    with closing(sqlite3.connect(_file(url))) as connection:
        statements = [re.sub(r" +\n", "\n", each) for each in connection.iterdump()]
    if schema_only:
        statements = sorted(each for each in statements if each.startswith("CREATE"))
    return "".join(f"{each}\n" for each in statements)


def load(url, sql):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(_file(url))) as connection:
            connection.executescript(sql)
    else:
        with psycopg.connect(url, client_encoding="UTF8") as connection:
            connection.execute(sql)


def record_of(store):
    """Return what was recorded beside a store's SQL file."""
    return json.loads(store.with_suffix(".json").read_text(encoding="utf-8"))


def _file(url):
    return url.removeprefix("sqlite:///")
