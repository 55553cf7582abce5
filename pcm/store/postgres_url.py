"""Turns a PostgreSQL connection string into the one URL that `Database` needs.

libpq's parser reads the string. Errors never quote it, because it may contain a password.
"""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, quote, unquote, urlencode

from pcm.domain.parsing.field_errors import suggestion

POOLER_OPTION = "database_pooler"
"""PCM's own option in the URL, which means the same as the setting. libpq never sees it."""

_URL = re.compile(r"(?i:postgres|postgresql|postgresql\+psycopg)://(.*)")
_KEYWORDS = re.compile(r"\w+\s*=")
# An @ that comes after the path and an option's name is part of that option's value.
_LOGIN = re.compile(r"(?![^@]*/[^@]*\?\w+=)([^:/@]*)(?::([^@]*))?@")
_HOST_AND_PORT = re.compile(r"([A-Za-z0-9.-]*):([0-9]*)")
# This is the % before an IPv6 address's zone, as in [fe80::1%eth0]. libpq wants it as %25.
_BARE_ZONE_SIGN = re.compile(r"%(?!25)(?=[^\[\]]*\])")
_UNKNOWN_OPTION = re.compile(r'invalid (?:URI query parameter:|connection option) "(\w+)"')
_ENCODING_ADVICE = "in a password, write @ / as %40 %2F, or use database_password"


def is_connection_string(text: str) -> bool:
    """Return whether the text is meant for PostgreSQL, as a URL or as `keyword=value` pairs."""
    return bool(_URL.match(text) or _KEYWORDS.match(text))


def parse(text: str) -> dict[str, str]:
    """Return the connection parameters by libpq's names for them, or raise `ValueError`."""
    url = _URL.match(text)
    parameters = _parse_url(url[1]) if url else _parse_with_libpq(text)
    ports = parameters.get("port", "").split(",")
    if not all(re.fullmatch("[0-9]{0,5}", port) and int(port or 0) < 2**16 for port in ports):
        raise ValueError(f"a port is not a number up to 65535; {_ENCODING_ADVICE}")
    if not re.fullmatch(r"\s*-?[0-9]+(\.[0-9]*)?\s*", parameters.get("connect_timeout", "0")):
        raise ValueError("connect_timeout must be a number of seconds")
    return parameters


def render(parameters: Mapping[str, str]) -> str:
    """Return a URL for SQLAlchemy. What does not fit its user, host and path goes in its query."""
    rest = dict(parameters)
    login = quote(rest.pop("user", ""), safe="")
    if password := rest.pop("password", ""):
        login += f":{quote(password, safe='')}"
    server = ""
    if re.fullmatch(r"[\w.:-]+", rest.get("host", "")) and "," not in rest.get("port", ""):
        host, port = rest.pop("host"), rest.pop("port", "")
        server = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    name = quote(rest.pop("dbname", ""), safe="")
    query = f"?{urlencode(rest)}" if rest else ""
    return f"postgresql+psycopg://{login}{'@' if login else ''}{server}/{name}{query}"


def _parse_url(rest: str) -> dict[str, str]:
    """Parse what follows the scheme, allowing SQLAlchemy's spellings as well as libpq's.

    libpq refuses a space, a stray % or a second = unless it is percent-encoded, so each part is
    encoded afresh first. As in SQLAlchemy, + in the query is a space and an empty option is unset.
    """
    login = ""
    if found := _LOGIN.match(rest):
        login = f"{_encoded(found[1])}:{_encoded(found[2] or '')}@"
        rest = rest[found.end() :]
    location, _, query = rest.partition("?")
    if login and "@" in location:
        raise ValueError("in a user or password, write @ as %40, or use database_password")
    servers, _, name = location.partition("/")
    servers = _BARE_ZONE_SIGN.sub("%25", servers)
    options = _read_query(query)
    ours = {POOLER_OPTION: options.pop(POOLER_OPTION)} if POOLER_OPTION in options else {}
    query = urlencode(options, quote_via=quote)
    return _parse_with_libpq(f"postgresql://{login}{servers}/{_encoded(name)}?{query}") | ours


def _read_query(query: str) -> dict[str, str]:
    """Return a URL's options, with SQLAlchemy's `host=a:1&host=b:2` in libpq's form."""
    pairs = parse_qsl(query, keep_blank_values=True)
    # A name with no value that is not a word may be the end of a password, so libpq must refuse it.
    options = {name: value for name, value in pairs if value or not name.isidentifier()}
    hosts = [value for name, value in pairs if name == "host" and value]
    if "port" not in options and (len(hosts) > 1 or any(map(_HOST_AND_PORT.fullmatch, hosts))):
        split = [host.partition(":") for host in hosts]
        options["host"] = ",".join(host for host, _, _ in split)
        if any(port for _, _, port in split):
            options["port"] = ",".join(port for _, _, port in split)
    return options


def _encoded(part: str) -> str:
    return quote(unquote(part), safe="")


def _parse_with_libpq(text: str) -> dict[str, str]:
    # psycopg is imported here so that an installation on SQLite does not pay for it.
    import psycopg.conninfo

    try:
        parsed = psycopg.conninfo.conninfo_to_dict(text)
    except (psycopg.ProgrammingError, UnicodeError) as error:
        if unknown := _UNKNOWN_OPTION.search(str(error)):
            known = [each.keyword.decode() for each in psycopg.pq.Conninfo.parse(b"")]
            advice = suggestion(unknown[1], known)
            raise ValueError(f"has an option that libpq does not know; {advice}") from None
        raise ValueError(
            f"is not a connection string that libpq can read; {_ENCODING_ADVICE}"
        ) from None
    return {name: str(value) for name, value in parsed.items()}
