"""Says where a job is sent, so that it is still found after the settings have changed."""

from collections.abc import Mapping

from pcm.platforms.errors import BadCredentials, PlatformError
from pcm.platforms.kubernetes.settings import KubernetesSettings
from pcm.platforms.kubernetes.work_folders import CLAIM_KEY


def for_new_jobs(settings: KubernetesSettings) -> dict[str, str]:
    """Return the namespace, the work claim, and a kubeconfig's context.

    The context is among them because anyone's kubectl may change it.
    """
    scope = {CLAIM_KEY: settings.work_claim} if settings.work_claim else {}
    if not (kubeconfig := settings.kubeconfig_file):
        return scope | {"namespace": settings.namespace}
    try:
        context = kubeconfig.destination().context
        return scope | {"namespace": settings.namespace, "context": context}
    except BadCredentials:
        # The create that follows raises this too, before it sends anything.
        return scope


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
