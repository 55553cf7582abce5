"""Gives a job its node variables, either in its create request or in its command."""

from collections.abc import Mapping
from zlib import crc32

from pcm.platforms.contract import Launch

# These ports are below Kubernetes' node ports, and those that Linux gives to outgoing connections.
_PORTS = range(20_000, 30_000)


def known_in_advance(launch: Launch) -> dict[str, str]:
    """Return arguments for `Launch.environment`. Only a job of one node has a rank and an address.

    A platform may put several jobs on one host's network, so the port depends on the attempt.
    """
    port = _PORTS[crc32(launch.name.encode()) % len(_PORTS)]
    known = {"num_nodes": str(launch.work.nodes), "master_port": str(port)}
    if launch.work.nodes > 1:
        return known
    return known | {"node_rank": "0", "master_addr": "127.0.0.1"}


def exports(launch: Launch, words: Mapping[str, str]) -> list[str]:
    """Return the commands that set these variables, except any that the job's `env` sets.

    The keys are spelt as in `known_in_advance`. The values are shell words, so that they can refer
    to what the platform sets on each node.
    """
    variables = {f"PCM_{name.upper()}": word for name, word in words.items()}
    given = dict(launch.work.env)
    return [f"export {name}={word}" for name, word in variables.items() if name not in given]
