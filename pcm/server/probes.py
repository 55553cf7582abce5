"""Answers a supervisor's or a load balancer's probes. They need no token."""

from fastapi import Request, Response

from pcm.server import replies
from pcm.services.upkeep import installation


async def alive(request: Request) -> Response:
    """Succeed as long as the process answers. A restart would not mend the database."""
    return replies.json_response({"status": "ok"})


async def ready(request: Request) -> Response:
    """Succeed if the database can be reached and has this release's schema."""
    await request.app.state.runtime.run(installation.require_usable)
    return replies.json_response({"status": "ok"})
