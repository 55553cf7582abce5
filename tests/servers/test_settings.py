"""How the servers' settings are read. No server is needed."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kombu.utils.url import parse_url
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import make_url
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

from pcm import InvalidInput
from pcm.config import load_config
from pcm.store import postgres_url
from pcm.store.database import Database
from tests.servers.installations import PASSWORD

URLS = {"database_url": "postgresql://pcm:old@db/pcm", "broker_url": "redis://pcm:old@broker/0"}


def load(**settings):
    Path("pcm.yaml").write_text(json.dumps(settings, indent=1))
    return load_config()


def passwords(config):
    return make_url(config.database_url).password, parse_url(config.broker_url)["password"]


def parameters(rendered):
    url = make_url(rendered)
    found = url.translate_connect_args(username="user", database="dbname") | dict(url.query)
    return {name: str(value) for name, value in found.items()}


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://",
        "postgresql://localhost",
        "postgresql://localhost:5433",
        "postgresql://:5433",
        "postgresql://user@localhost/",
        "postgresql://user:secret@localhost",
        "postgresql://other@localhost/otherdb?connect_timeout=10&application_name=myapp",
        "postgresql://host1:123,host2:456/somedb?target_session_attrs=any&application_name=myapp",
        "postgresql://a,b:1,[::1]:2,:3/db",
        "postgresql:///mydb?host=localhost&port=5433",
        "postgresql://user@localhost:5433/mydb?options=-c%20synchronous_commit%3Doff",
        "postgresql://[2001:db8::1234]/database",
        "postgresql://[fe80::1%25eth0]:5433/database",
        "postgresql:///dbname?host=/var/lib/postgresql",
        "postgresql://%2Fvar%2Flib%2Fpostgresql/dbname",
        "postgresql://%40abstract/dbname",
        "postgresql://db:5432/pcm?user=me@example.org",
        "postgresql://db/pcm?ssl=true",
        "postgresql://u:a?b#c@db/a%2Fb%3Fc",
        "postgresql://u@db/a?dbname=b&user=v&password=w",
        "host=localhost port=5432 dbname=mydb connect_timeout=10",
        r"host=a,b port=1,2 user=me@corp password='it\'s a \\ %41'",
    ],
)
def test_a_connection_string_means_what_it_means_to_libpq(text):
    assert parameters(load_config(database_url=text).database_url) == conninfo_to_dict(text)


@pytest.mark.parametrize(
    "rest",
    [
        "pcm:50%@db/pcm",
        "pcm:a b%zz%41@db/my jobs",
        "pcm:123/x@db/pcm",
        "pcm:密码@db/数据",
        "db/pcm?options=-c+search_path=pcm",
        "db/pcm?sslmode=&application_name=a%2Bb&",
        "pcm@/pcm?host=a:1&host=b:2",
        "pcm@/pcm?host=a&host=b",
        "pcm@/pcm?host=a:1",
        "pcm@ignored:1/pcm?host=/run/postgresql",
        "pcm@[fe80::1%eth0]:5433/pcm",
    ],
)
def test_a_url_in_sqlalchemys_spelling_means_what_it_means_to_sqlalchemy(rest):
    url = f"postgresql+psycopg://{rest}"
    _, expected = PGDialect_psycopg().create_connect_args(make_url(url))
    expected = {k: str(v) for k, v in expected.items() if k != "context" and v != ","}
    assert parameters(load_config(database_url=url).database_url) == expected


@given(
    st.dictionaries(
        st.sampled_from(["user", "password", "host", "dbname", "options"]),
        st.text(st.sampled_from("a1 %41@/:?#&=+,[]'\\密"), min_size=1),
        min_size=1,
    )
)
def test_any_parameters_survive_the_url(given_parameters):
    rendered = postgres_url.render(postgres_url.parse(make_conninfo(**given_parameters)))
    assert parameters(rendered) == given_parameters


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("postgresql://pcm:hunter2@db/pcm?sslmod=require", "did you mean sslmode?"),
        ("postgresql://pcm:a@b?hunter2@db/pcm", "libpq"),
        ("postgresql://pcm:hunter2@[::1/pcm", "libpq can read"),
        ("postgresql://pcm:hunter2@a:1,b:99999/pcm", "a port is not a number"),
        ("postgresql://pcm:hunter2%00@db/pcm", "libpq can read"),
        ("host=db password=a hunter2", "libpq can read"),
        ("host=db password=a hunter2=b", "libpq does not know"),
        ("host=db connect_timeout=5s", "a number of seconds"),
    ],
)
def test_a_malformed_string_is_refused_without_its_password(text, words):
    with pytest.raises(InvalidInput, match=r"^database_url: ") as caught:
        load_config(database_url=text)
    assert (words in str(caught.value), "hunter2" in str(caught.value)) == (True, False)


def test_a_database_is_shown_with_its_hosts_and_no_password():
    config = load_config(database_url="host=a,b port=1,2 user=u password=hunter2 sslpassword=x")
    assert str(Database(config.database_url)) == "postgresql://u:***@/?host=a,b&port=1,2"


@pytest.mark.parametrize("written", [PASSWORD, "${A_PASSWORD}"])
def test_a_password_takes_the_place_of_the_one_in_the_url(written, monkeypatch):
    monkeypatch.setenv("A_PASSWORD", PASSWORD)
    config = load(**URLS, database_password=written, broker_password=written)
    assert passwords(config) == (PASSWORD, PASSWORD)
    assert "hunter2" not in repr(config)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\n", "\r\n", "\n  \n"])
def test_a_password_file_loses_only_its_line_ending(encoding, ending):
    Path("secret").write_bytes(f"{PASSWORD}{ending}".encode(encoding))
    config = load(**URLS, database_password_file="secret", broker_password_file="secret")
    assert passwords(config) == (PASSWORD, PASSWORD)


def test_a_url_that_overrides_the_file_keeps_a_password_of_its_own(monkeypatch):
    load(**URLS, database_password="file", broker_password="file")
    monkeypatch.setenv("PCM_DATABASE_URL", "postgresql://pcm:own@other/pcm")
    monkeypatch.setenv("PCM_BROKER_URL", "redis://other")
    assert passwords(load_config()) == ("own", "file")
    assert load_config(database_url="sqlite:///a.db", broker_url="memory://").broker_url is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"database_password": "hunter2"}, "2: database_password: needs a PostgreSQL"),
        ({"database_pooler": True, "database_url": "sqlite:///a"}, "2: database_pooler: needs a"),
        ({"broker_password_file": "two-lines"}, "2: broker_password_file: needs a Redis"),
        ({"broker_password": "${NO_PASSWORD}"} | URLS, "2: broker_password: the variable NO_PASS"),
        ({"database_password_file": "absent"} | URLS, "2: database_password_file: cannot read"),
        ({"database_password_file": "two-lines"} | URLS, "2: database_password_file: .* one line"),
        ({"database_password_file": "gbk"} | URLS, "2: database_password_file: .* not UTF-8"),
        ({"broker_ca_file": "absent"}, "2: broker_ca_file: cannot read"),
        ({"broker_ca_file": "two-lines"}, "2: broker_ca_file: .* not a file of PEM certificates"),
        ({"broker_url": "rediss://a?ssl_cert_reqs=yes"}, "2: broker_url: ssl_cert_reqs must be"),
    ],
)
def test_a_mistake_gets_its_line_and_key(settings, message):
    Path("two-lines").write_text("hunter2\nhunter2\n")
    Path("gbk").write_text(PASSWORD, encoding="gbk")
    with pytest.raises(InvalidInput, match=f"^pcm.yaml:{message}") as caught:
        load(**settings)
    assert "hunter2" not in str(caught.value)
