"""Builds the Celery app. Its settings are in `celeryconfig`."""

import logging
import os
import sys

from celery import Celery

from pcm import PcmError
from workers import celery_hooks, log_format
from workers.liveness import Liveness
from workers.message_filter import MessageFilter

try:
    import celeryconfig

    log_format.install()
except PcmError as error:
    print(f"pcm: {error}", file=sys.stderr)
    sys.exit(2)

celery_hooks.hide_message_bodies()
# At the level `debug`, botocore would log the access key and the signature of each request.
logging.getLogger("botocore").setLevel(logging.INFO)

# These variables would override Celery's settings, so the worker would use a different broker or
# result store from the one that PCM's senders use.
for variable in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{variable}", None)
# By default, Flower listens on every interface.
os.environ.setdefault("FLOWER_ADDRESS", "127.0.0.1")
# Flower's default columns omit a task's result and queue. It needs `received` to sort by.
os.environ.setdefault("FLOWER_TASKS_COLUMNS", "name,routing_key,result,state,received,runtime")

config = celeryconfig.pcm_config
app = Celery(
    "pcm",
    include=["workers.duties", "workers.public_tasks"],
    task_cls="workers.celery_hooks:RedactedTask",
    amqp="workers.celery_hooks:Messaging",
)
app.config_from_object(celeryconfig)
app.steps["consumer"].add(MessageFilter)
app.steps["consumer"].add(Liveness)
