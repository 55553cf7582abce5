import json
import subprocess
import sys

from tests.support.servers import HOST, reserve_port

# In a process of its own, because importing `workers` makes its app the current one.
PROGRAM = """
import contextlib, json, kombu.exceptions, kombu.utils.functional
from workers import app

kombu.utils.functional.sleep = lambda seconds: None
pauses = []
for connection in (app.connection_for_read(), app.connection_for_write()):
    with contextlib.suppress(kombu.exceptions.OperationalError):
        connection.ensure_connection(lambda error, pause: pauses.append(pause), 20)
print(json.dumps(pauses))
"""


def test_however_long_the_broker_is_away_it_is_tried_every_three_seconds(monkeypatch):
    with reserve_port() as unserved:
        monkeypatch.setenv("PCM_BROKER_URL", f"redis://{HOST}:{unserved.getsockname()[1]}/0")
        output = subprocess.run([sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, check=True)
    assert json.loads(output.stdout) == [1, 2, *[3] * 18] * 2
