"""Submit a job with the Python client, and follow it through the event feed.

    python python_client.py order-1234 'echo hello'

It finds the database as the `pcm` command does. A second run with the same key starts no new job.
"""

import sys
import time

from pcm import Client


def main(key: str, command: str) -> int:
    with Client() as client:
        job = client.submit({"key": key, "user": "alice", "command": command})
        cursor, ended = 0, False
        while not ended:
            time.sleep(0.2)
            for event in client.events(job.id, after=cursor):
                print(event.type, event.state, event.message, sep="\t")
                cursor, ended = event.id, ended or bool(event.state and event.state.final)
        print(client.logs(job.id).text, end="")
        return 0 if client.get(job.id).state == "succeeded" else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
