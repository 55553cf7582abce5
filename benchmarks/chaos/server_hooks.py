"""Instruments an HTTP server for the fault run: it shares its port, and can pause requests."""

import socket
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

from benchmarks.chaos.load import KEYLESS
from benchmarks.chaos.schedule import Moment
from benchmarks.chaos.worker_hooks import Breakpoint
from pcm.server.operation_routes import OperationRoute
from pcm.services.jobs import control
from pcm.services.shared import idempotency
from pcm.services.shared.context import Context
from pcm.services.shared.idempotency import Reply


def install_server_hooks(pauses: Breakpoint) -> None:
    """Patch this process permanently. Call it before the server starts."""
    perform, once, stop = OperationRoute._perform, idempotency.once, control.stop

    def pause_if_keyless(request: bytes, moment: Moment) -> None:
        if KEYLESS.encode() in request:
            pauses.reach(moment)

    def perform_and_pause(route: OperationRoute, context: Context, head: Any, body: bytes) -> Any:
        reply = perform(route, context, head, body)
        pause_if_keyless(body, Moment.AFTER_COMMIT)
        return reply

    def once_with_pause(
        context: Context, key: str, request: bytes, act: Callable[[Context], Reply]
    ) -> Reply:
        def act_and_pause(in_transaction: Context) -> Reply:
            reply = act(in_transaction)
            pause_if_keyless(request, Moment.BEFORE_COMMIT)
            return reply

        return once(context, key, request, act_and_pause)

    def stop_and_pause(context: Context, job_id: str, by: str) -> None:
        stop(context, job_id, by)
        pauses.reach(Moment.AFTER_STOP)

    mock.patch.object(OperationRoute, "_perform", perform_and_pause).start()
    mock.patch.object(idempotency, "once", once_with_pause).start()
    mock.patch.object(control, "stop", stop_and_pause).start()
    # The kernel then spreads new connections over the servers, as a load balancer would.
    sharing_the_port = partial(socket.create_server, reuse_port=True)
    mock.patch.object(socket, "create_server", sharing_the_port).start()
