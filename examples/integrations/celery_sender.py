"""Submit a job with nothing but Celery and the broker's address, and print its id.

python celery_sender.py redis://broker:6379/0 order-1234 'echo hello'
"""

import sys

from celery import Celery
from celery.exceptions import TimeoutError as NoAnswer


def main(broker_url: str, key: str, command: str) -> str | None:
    document = {"key": key, "user": "alice", "command": command}
    with Celery(broker=broker_url, backend=broker_url) as app:
        # The job is safe only once the answer has come. The key makes a repeat harmless.
        for _ in range(3):
            request = app.send_task("pcm.schedule", [document], queue="pcm.control")
            try:
                answer = request.get(timeout=30)
            except NoAnswer:
                continue
            if "error" in answer:
                return f"{answer['error']['code']}: {answer['error']['message']}"
            print(answer["id"])
            return None
    return "no answer: is a worker serving pcm.control?"


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
