import json
import subprocess
import sys

# This runs in its own process, because importing `workers` makes its app the current one.
PROGRAM = """
import json, redis, sys
from workers import app
from workers.beat import Ticker

ticker, broker = Ticker(app), redis.Redis.from_url(app.conf.broker_url)

def ticks_sent(times):
    before = broker.llen("pcm.control")
    for _ in range(times):
        ticker.apply_entry(ticker.schedule["tick"], ticker.producer)
    return broker.llen("pcm.control") - before

unserved = ticks_sent(50)
broker.lpush("pcm.control", *["request"] * 100)
growing = ticks_sent(1)
broker.rpop("pcm.control", 20)
print(json.dumps([unserved, growing, ticks_sent(5)]))
"""


def test_ticks_stop_at_ten_unless_the_queue_is_being_served(redis_server, monkeypatch):
    monkeypatch.setenv("PCM_BROKER_URL", redis_server.url)
    output = subprocess.run([sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, check=True)
    assert json.loads(output.stdout) == [10, 0, 1]
