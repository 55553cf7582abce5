"""How a kubelet expands a container's command and serves its log."""

import io
import re
from datetime import UTC, datetime


class ContainerLog:
    """A runtime's log file: entries with a time each, of which several may make up one line."""

    def __init__(self):
        self._entries = []

    def write(self, data, at=None):
        at = at or datetime.now(UTC)
        self._entries += [(at, line) for line in io.BytesIO(data)]

    def rotate(self):
        self._entries = []

    def read(self, since=None, last=None):
        """With `timestamps=true`. Entries before `since` are left out, even from mid-line.

        `last` is `tailLines`, which counts entries.
        """
        served, line_is_new, stamps = bytearray(), True, {}
        for at, text in self._entries[-last if last else 0 :]:
            if since is None or at >= since:
                if at not in stamps:
                    stamp = at.isoformat(timespec="microseconds")
                    stamps[at] = f"{stamp[:26]}000{stamp[26:].replace('+00:00', 'Z')} ".encode()
                served += stamps[at] + text if line_is_new else text
            line_is_new = text.endswith(b"\n")
        return bytes(served)


def started_with(container):
    """The command line and the variables that the container's process gets."""
    variables = {}

    def expand(text):
        return re.sub(
            r"\$\$|\$\(([^)]*)\)",
            lambda match: "$" if match[0] == "$$" else variables.get(match[1], match[0]),
            text,
        )

    for each in container["env"]:
        variables[each["name"]] = expand(each.get("value", ""))
    return [expand(word) for word in container["command"]], variables
