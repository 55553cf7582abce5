"""The examples and the commands about events, against real workers."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.receivers import SECRET
from tests.support.shell import Shell
from tests.support.waiting import eventually

EXAMPLES = Path(__file__).parents[2] / "examples" / "integrations"


def example(name, *arguments):
    command = [sys.executable, EXAMPLES / name, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def receiving(output):
    command = [sys.executable, EXAMPLES / "webhook_receiver.py", "0"]
    env = os.environ | {"WEBHOOK_SECRET": SECRET}
    with output.open("w") as file, subprocess.Popen(command, stdout=file, env=env) as receiver:
        try:
            yield eventually(lambda: output.read_text().split()[2:])[0]
        finally:
            receiver.kill()


def test_jobs_from_both_senders_reach_the_receiver_and_the_feed(redis_server, tmp_path):
    heard = tmp_path / "heard"
    with receiving(heard) as url, closing(Shell()) as pcm:
        pcm.configure(broker_url=redis_server.url, webhooks={"a": {"url": url, "secret": SECRET}})
        up, feed = pcm.up(), pcm.start("events", "-f", "--json")
        try:
            job_id = example("celery_sender.py", redis_server.url, "order-1", "echo one").strip()
            assert example("python_client.py", "order-2", "echo two").endswith("\ntwo\n")
            for key in ("order-1", "order-2"):
                eventually(lambda key=key: f"{key}\tsucceeded" in heard.read_text())
            eventually(lambda: feed.stdout.count('"state": "succeeded"') == 2)
        finally:
            up.ctrl_c()
            up.finish()

        events = [json.loads(line) for line in feed.stdout.splitlines()]
        own = [event for event in events if event["job_id"] == job_id]
        followed = pcm("events", job_id, "-f", "--after", str(own[0]["id"])).stdout.splitlines()
        assert [line.split("\t")[3] for line in followed] == [each["state"] for each in own[1:]]
        sent = pcm.json("webhooks", "deliveries", "--job", job_id, "--state", "delivered")
        assert [each["payload"]["data"]["event"] for each in sent] == own
        assert pcm("webhooks", "resend", str(sent[0]["id"])).stdout.split("\t")[4] == "pending"
        eventually(lambda: not pcm.json("platforms")[0]["served"])
        assert pcm("db", "restored").stdout.startswith("local\twaiting\tno worker")
        assert [each["state"] for each in pcm.json("db", "skip", "local")] == ["skipped"]
