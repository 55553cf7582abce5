import json
import signal
import socket
from contextlib import closing

import pytest
import requests
from prometheus_client.openmetrics import parser as openmetrics

from pcm.cli.commands import metrics
from pcm.cli.main import main
from tests.support.scrapes import Scrape
from tests.support.servers import Postgres


def get(url, **headers):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url, headers=headers, timeout=60)


def test_it_prints_once_as_text_or_as_json(client, capsys):
    client.submit({"user": "alice", "command": "true"})

    assert main(["metrics"]) == 0
    assert Scrape(capsys.readouterr().out)("pcm_jobs", state="queued") == 1
    assert main(["metrics", "--json"]) == 0
    queued = {"name": "pcm_jobs", "labels": {"state": "queued"}, "value": 1}
    assert queued in json.loads(capsys.readouterr().out)


def test_the_exporter_says_when_the_database_is_down_and_ends_on_sigterm(pcm, own_postgres):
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


def test_every_format_and_query_gets_the_metrics_that_the_command_prints(pcm, rig):
    rig.client.set_quota(user="张三", jobs=1)
    rig.running()
    exporter = pcm.start("metrics", "--serve=127.0.0.1:0", "--json", f"--config={rig.config_file}")
    exporter.expect('"url"')
    address = json.loads(exporter.stdout)["url"]

    def series(samples):
        return [(each.name, each.labels) for each in samples]

    plain = get(f"{address}?name[]=pcm_jobs")
    negotiated = get(address, Accept="application/openmetrics-text;version=1.0.0")

    printed = series(Scrape(rig.client.metrics()).samples)
    assert plain.headers["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    assert series(Scrape(plain.text).samples) == printed
    families = openmetrics.text_string_to_metric_families(negotiated.text)
    assert series(sample for family in families for sample in family.samples) == printed


def test_the_exporter_starts_without_a_database(pcm):
    with closing(Postgres()) as never_started:
        pcm.configure(database_url=never_started.url)
        exporter = pcm.start("metrics", "--serve", "127.0.0.1:0", "--json")
        exporter.expect('"url"')

        replies = [get(json.loads(exporter.stdout)["url"]) for _ in range(2)]

    assert [(x.status_code, Scrape(x.text)("pcm_database_up")) for x in replies] == [(200, 0)] * 2
    assert exporter.stderr.count("still serving") == 1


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
