"""Reads docs/integrating.md, so that tests follow the page and not the code."""

import base64
import json
import re
import uuid
from pathlib import Path

import pcm
from tests.support.waiting import eventually

PAGE = (Path(__file__).parents[2] / "docs" / "integrating.md").read_text(encoding="utf-8")
EXPORTS = [getattr(pcm, name) for name in pcm.__all__]
ERRORS = [each for each in EXPORTS if isinstance(each, type) and issubclass(each, pcm.PcmError)]


def section(title):
    return PAGE.split(f"\n## {title}\n")[1].split("\n## ")[0]


def examples(title):
    return re.findall(r"^```\w*\n(.*?)^```", section(title), re.DOTALL | re.MULTILINE)


def first_column(title):
    """The names that are in code type there."""
    cells = re.findall(r"^\|([^|]*)\|", section(title), re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`([\w.]+)", cell)}


BODY, MESSAGE, COMMANDS, RESULT = examples("Raw Redis messages")
PUSH, READ = (line.split() for line in COMMANDS.splitlines())


def message(body, task="pcm.schedule"):
    """`body` is bytes, or a value to write as JSON."""
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    text = MESSAGE.replace("ID", str(uuid.uuid4())).replace("pcm.schedule", task)
    return json.loads(text.replace("BODY", base64.b64encode(data).decode()))


class RawSender:
    """A service that has only a Redis client."""

    def __init__(self, redis):
        self.redis = redis

    def push(self, sent):
        data = sent if isinstance(sent, bytes) else json.dumps(sent)
        self.redis.execute_command(*(data if word == "MESSAGE" else word for word in PUSH))

    def result(self, task_id):
        command = [word.replace("ID", task_id) for word in READ]
        return json.loads(eventually(lambda: self.redis.execute_command(*command)))

    def answer(self, sent):
        result = self.result(sent["headers"]["id"])
        assert result["status"] == "SUCCESS"
        return result["result"]

    def ask(self, task, *args, **kwargs):
        sent = message([args, kwargs, {}], task)
        self.push(sent)
        return self.answer(sent)
