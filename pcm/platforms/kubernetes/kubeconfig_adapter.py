"""The adapter for a cluster that is reached through a kubeconfig file."""

from collections.abc import Mapping

from pcm.platforms.contract import Site
from pcm.platforms.errors import BadCredentials, PlatformError
from pcm.platforms.kubernetes.adapter import KubernetesAdapter
from pcm.platforms.kubernetes.kubeconfig import Kubeconfig
from pcm.platforms.kubernetes.settings import KubernetesSettings


class KubeconfigAdapter(KubernetesAdapter):
    """Records each job's context, because anyone's kubectl may change the file's current one."""

    def __init__(self, settings: KubernetesSettings, site: Site, kubeconfig: Kubeconfig) -> None:
        super().__init__(settings, site)
        self._kubeconfig = kubeconfig

    def scope(self) -> Mapping[str, str]:
        try:
            context = self._kubeconfig.destination().context
        except BadCredentials:
            # The create that follows raises this too, before it sends anything.
            return {}
        return {**super().scope(), "context": context}

    def _namespace(self, scope: Mapping[str, str]) -> str:
        """Refuse to look for a job in another cluster, where it would seem lost and be run again.

        An operator who sets `context` has said where the jobs are, so that is not questioned.
        """
        current = self._kubeconfig.destination().context
        sent_to = scope.get("context", current)
        if sent_to != current and not self._kubeconfig.context:
            raise PlatformError(
                f"a job was sent to the context {sent_to}, but the kubeconfig's current-context is"
                f" {current}; set `context: {sent_to}` and restart the worker"
            )
        return super()._namespace(scope)
