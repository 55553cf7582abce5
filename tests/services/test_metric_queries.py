"""The alerts, the dashboard and the manual, against the metrics that an installation gives."""

import re

from pcm.domain.reasons import Code
from pcm.services.worker.call_metrics import OUTCOMES
from tests.support.monitoring import DASHBOARD, FOLDER, RULES, TARGETS
from tests.support.scrapes import Scrape

PAGE = (FOLDER.parents[1] / "docs" / "monitoring.md").read_text()
# These appear only once they have happened.
VALUES = {"reason": set(Code), "outcome": {"error", *OUTCOMES.values()}}


def busy(build, east):
    rig = build(east=(east, {"max_active": 1}))
    for spec in rig.client.specs():
        rig.client.shelve(spec.id, price="1")
    rig.client.set_quota(each="user", budget="100")
    rig.running()
    rig.submit()
    rig.run_for(1)
    rig.advance(0)
    return rig.client.metrics()


def test_every_query_names_metrics_labels_and_values_that_exist(build, east):
    samples = Scrape(busy(build, east)).samples
    queries = [f"{each['expr']} {each['legendFormat']}" for each in TARGETS]
    queries += [f"{rule['expr']} {rule['annotations']['summary']}" for rule in RULES[1:]]
    queries += [each["query"] for each in DASHBOARD["templating"]["list"][1:]]

    for query in queries:
        selectors = re.findall(r"(pcm_\w+)(?:\{([^}]*)\})?", query)
        assert selectors, query
        labels = set()
        for name, matchers in selectors:
            series = [sample.labels for sample in samples if sample.name == name]
            assert series, f"{name} in {query}"
            labels |= series[0].keys()
            for label, wanted in re.findall(r'(\w+)(?:=~|!=|=)"([^"]*)"', matchers):
                known = {each[label] for each in series} | VALUES.get(label, set())
                assert set(wanted.split("|")) <= known | {"$platform"}, query
        grouped = " ".join(re.findall(r"(?:by|without|ignoring) \(([^)]*)\)", query))
        shown = re.findall(r"(?:\{\{|\$labels\.)(\w+)", query)
        assert {*re.findall(r"\w+", grouped), *shown} <= labels, query


def test_the_manual_has_every_metric_and_alert_and_no_others(build, east):
    assert set(re.findall(r"`(pcm_\w+)`", PAGE)) == set(
        re.findall(r"TYPE (\w+)", busy(build, east))
    )
    assert set(re.findall(r"`(Pcm\w+)`", PAGE)) == {rule["alert"] for rule in RULES}
