"""Passes every message that a worker takes from Redis through `messages.rewrite`."""

from typing import Any

from celery import bootsteps

from workers import kombu_hooks, messages


class MessageFilter(bootsteps.StartStopStep):
    """Celery starts this step again after each reconnection, so every new channel is filtered."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def start(self, parent: Any) -> None:
        if parent.connection.transport.driver_type == "redis":
            kombu_hooks.intercept_messages(
                parent.task_consumer.channel, lambda raw: messages.rewrite(raw, parent.app.tasks)
            )
