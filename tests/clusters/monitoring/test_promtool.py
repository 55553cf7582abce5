import subprocess

import pytest
import yaml

from tests.support.monitoring import FOLDER, RULES, TARGETS
from tests.support.servers import find_program

pytestmark = pytest.mark.cluster


def promtool(*arguments, given=""):
    command = [find_program("promtool", "prometheus"), *arguments]
    done = subprocess.run(command, input=given, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_each_alert_fires_when_it_should_and_only_then():
    cases = yaml.safe_load((FOLDER / "alerts.test.yml").read_text())["tests"]
    fired = {x["alertname"] for case in cases for x in case["alert_rule_test"] if x["exp_alerts"]}

    assert fired == {rule["alert"] for rule in RULES}
    assert f"{len(RULES)} rules found" in promtool("check", "rules", FOLDER / "alerts.yml")
    assert "SUCCESS" in promtool("test", "rules", FOLDER / "alerts.test.yml")


def test_the_dashboards_queries_are_valid(tmp_path):
    queries = (target["expr"].replace("$__rate_interval", "5m") for target in TARGETS)
    rules = [{"record": f"query:{number}", "expr": each} for number, each in enumerate(queries)]
    (tmp_path / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "x", "rules": rules}]}))

    assert f"{len(TARGETS)} rules found" in promtool("check", "rules", tmp_path / "rules.yml")


def test_the_metrics_follow_prometheuss_conventions(rig):
    rig.client.set_quota(each="user", jobs=1)
    rig.running()
    rig.advance(0)

    assert promtool("check", "metrics", given=rig.client.metrics()) == ""
