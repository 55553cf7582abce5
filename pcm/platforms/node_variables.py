"""Gives those of a job's node variables that are known before the job is created."""

from zlib import crc32

from pcm.platforms.contract import Launch

# These ports are below the range that Linux gives to outgoing connections.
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
