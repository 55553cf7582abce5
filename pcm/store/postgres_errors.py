"""Recognises the errors that come from how PostgreSQL is set up, and says what to do about them.

No job is to blame for an error that has a `remedy`, so `Database` raises it as
`DatabaseUnavailable`.
"""

import re

READ_ONLY_SQLSTATE = "25006"
USE_UTF8 = (
    "make a database with `createdb --encoding UTF8 --locale C --template template0`, and move any"
    " data there with pg_dump"
)
USE_THE_PRIMARY = (
    "point database_url at a primary that accepts writes, or list every host in it with"
    " target_session_attrs=read-write"
)

_UNTRANSLATABLE_CHARACTER_SQLSTATE = "22P05"
_SET_POOLER = "behind PgBouncer in transaction mode, set `database_pooler: true`"
_REMEDY_BY_SQLSTATE = {
    READ_ONLY_SQLSTATE: USE_THE_PRIMARY,
    "42501": (
        "connect as the database's owner, or GRANT this role SELECT, INSERT, UPDATE and DELETE on"
        " PCM's tables and USAGE and UPDATE on its sequences; to create or upgrade the tables, it"
        " must own them and have CREATE on their schema"
    ),
    "3F000": "put a schema in the role's search_path, and GRANT the role USAGE and CREATE on it",
    "42P05": _SET_POOLER,
    "26000": _SET_POOLER,
    "57014": "unless somebody cancelled it, raise statement_timeout for PCM's role",
    "55P03": "raise lock_timeout for PCM's role",
}
# libpq gives no SQLSTATE for a refused connection, so these are known only by their English text.
_REMEDY_BY_TEXT = {
    "too many clients|too many connections|remaining connection slots": (
        "raise max_connections or the CONNECTION LIMIT, or use PgBouncer with database_pooler"
    ),
    "no more connections allowed": "raise PgBouncer's max_client_conn",
    "query_wait_timeout": "raise PgBouncer's default_pool_size",
    "unsupported startup parameter": (
        "PgBouncer does not pass it on, so take it out of database_url or PGOPTIONS, and use"
        " ALTER ROLE ... SET"
    ),
    "(password|SASL) authentication failed|no password supplied": (
        "check the user in database_url, and database_password, where a variable is written ${NAME}"
    ),
    "permission denied for database": "GRANT the role CONNECT on the database",
}
# When psycopg has tried several addresses, it lists each one's failure on a line like this.
_FAILED_ATTEMPT = re.compile(r"^- host: .*? hostaddr: \S+: (.*)", re.MULTILINE)


def cause(error: BaseException | None) -> str:
    """Return the driver's error as one line, which has no SQL and no values."""
    text = str(error).strip()
    return "; ".join(dict.fromkeys(_FAILED_ATTEMPT.findall(text))) or text.partition("\n")[0]


def is_unstorable_text(error: BaseException | None) -> bool:
    """Return whether a statement had a character that the database's encoding lacks."""
    return getattr(error, "sqlstate", None) == _UNTRANSLATABLE_CHARACTER_SQLSTATE


def remedy(error: BaseException | None) -> str | None:
    """Return what an operator should do about the driver's error, or None if that is unknown."""
    sqlstate = getattr(error, "sqlstate", None)
    # A pooler reports its own refusals as violations of the protocol.
    if sqlstate and sqlstate != "08P01":
        return _REMEDY_BY_SQLSTATE.get(sqlstate)
    text = cause(error)
    return next((fix for words, fix in _REMEDY_BY_TEXT.items() if re.search(words, text)), None)
