import json
import signal
import socket

import pytest
import requests

from pcm.cli.commands import metrics
from pcm.cli.main import main
from tests.support.scrapes import Scrape


def get(url):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url, timeout=60)


def test_it_prints_once_as_text_or_as_json(client, capsys):
    client.submit({"user": "alice", "command": "true"})

    assert main(["metrics"]) == 0
    assert Scrape(capsys.readouterr().out)("pcm_jobs", state="queued") == 1
    assert main(["metrics", "--json"]) == 0
    queued = {"name": "pcm_jobs", "labels": {"state": "queued"}, "value": 1}
    assert queued in json.loads(capsys.readouterr().out)


def test_the_exporter_says_when_the_database_is_away_and_ends_on_sigterm(pcm, own_postgres):
    with own_postgres.database() as url:
        pcm.configure(database_url=url)
        assert main(["db", "upgrade"]) == 0
        exporter = pcm.start("metrics", "--serve", "127.0.0.1:0", "--json")
        exporter.expect('"url"')
        address = json.loads(exporter.stdout)["url"]
        assert Scrape(get(address).text)("pcm_jobs") == 0
        assert get(address.removesuffix("metrics")).status_code == 404

        own_postgres.stop()
        assert [x[:3] for x in Scrape(get(address).text).samples] == [("pcm_database_up", {}, 0)]
        own_postgres.start()
        assert Scrape(get(address).text)("pcm_database_up") == 1

        exporter.process.send_signal(signal.SIGTERM)
        assert exporter.finish() == 0
        assert "the database is back" in exporter.stderr


@pytest.mark.parametrize(
    ("words", "address"),
    [
        (["--serve"], ("127.0.0.1", 9464)),
        (["--serve", "--json"], ("127.0.0.1", 9464)),
        (["--serve=[::1]:9000"], ("::1", 9000)),
    ],
)
def test_the_address_may_be_left_out(words, address, monkeypatch):
    served = []
    monkeypatch.setattr(metrics, "_serve", lambda _, *where: served.append(where))

    assert main(["metrics", *words]) == 0
    assert served == [address]


@pytest.mark.parametrize("given", ["", "9464", ":9464", "127.0.0.1", "127.0.0.1:65536", "a..b:1"])
def test_a_bad_address_is_refused(given, capsys):
    assert main(["metrics", "--serve", given]) == 2
    assert "is not an address such as 127.0.0.1:9464" in capsys.readouterr().err


def test_a_port_in_use_is_a_clear_error(pcm):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = pcm("metrics", "--serve", f"127.0.0.1:{taken.getsockname()[1]}")

    assert (done.returncode, "cannot listen on 127.0.0.1" in done.stderr) == (2, True)
