"""Says where a job is sent, so that it is still found after the settings have changed."""

from collections.abc import Mapping

from pcm.platforms.errors import BadCredentials, PlatformError
from pcm.platforms.kubernetes.settings import KubernetesSettings


def for_new_jobs(settings: KubernetesSettings) -> dict[str, str]:
    """Return the namespace, and a kubeconfig's context, which anyone's kubectl may change."""
    if not (kubeconfig := settings.kubeconfig_file):
        return {"namespace": settings.namespace}
    try:
        return {"namespace": settings.namespace, "context": kubeconfig.destination().context}
    except BadCredentials:
        # The create that follows raises this too, before it sends anything.
        return {}


def namespace_of(scope: Mapping[str, str], settings: KubernetesSettings) -> str:
    """Return the namespace of a job that was sent with this scope.

    Raises `PlatformError` if the job is in another cluster, where it would seem lost and be run
    again. An operator who sets `context` has said where the jobs are, so that is not questioned.
    """
    if (kubeconfig := settings.kubeconfig_file) and not kubeconfig.context:
        current = kubeconfig.destination().context
        if (sent_to := scope.get("context", current)) != current:
            raise PlatformError(
                f"a job was sent to the context {sent_to}, but the kubeconfig's current-context is"
                f" {current}; set `context: {sent_to}` and restart the worker"
            )
    return scope.get("namespace", settings.namespace)
