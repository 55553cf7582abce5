"""The app itself. Its settings are in `celeryconfig`."""

import os
import sys

from celery import Celery

from pcm import PcmError
from workers import logs
from workers.liveness import Liveness
from workers.message_filter import Screening

try:
    import celeryconfig

    logs.install()
except PcmError as error:
    print(f"pcm: {error}", file=sys.stderr)
    sys.exit(2)

# Celery would prefer these to its settings, and answer where no sender is listening.
for variable in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
    os.environ.pop(f"CELERY_{variable}", None)
# Flower would listen on every interface.
os.environ.setdefault("FLOWER_ADDRESS", "127.0.0.1")
# Its own columns leave out what a task did, and on which queue. It sorts by `received`.
os.environ.setdefault("FLOWER_TASKS_COLUMNS", "name,routing_key,result,state,received,runtime")

config = celeryconfig.pcm_config
app = Celery(
    "pcm",
    include=["workers.duties", "workers.requests"],
    task_cls="workers.redaction:DiscreetTask",
    amqp="workers.reconnecting:Messaging",
)
app.config_from_object(celeryconfig)
app.steps["consumer"].add(Screening)
app.steps["consumer"].add(Liveness)
