"""Finds the API server, and sends it requests with the account's credentials."""

import os
from collections.abc import Mapping

from pcm.platforms.contract import Site
from pcm.platforms.http import HttpClient
from pcm.platforms.kubernetes.settings import IN_CLUSTER_URL, KubernetesSettings
from pcm.platforms.messages import Reply, Request


class Connection:
    def __init__(self, settings: KubernetesSettings, site: Site) -> None:
        self._token = settings.token
        self._http = HttpClient(settings, site, url=server_url(settings.url, os.environ))
        self.clean = self._http.redactor.clean

    def send(self, request: Request) -> Reply:
        # The token is read for each request, because the kubelet replaces it before it expires.
        return self._http.send(request.with_bearer(self._token.reveal()))

    def close(self) -> None:
        self._http.close()


def server_url(configured: str, environment: Mapping[str, str]) -> str:
    """Return the API server's URL.

    In a pod, the default URL is replaced by the address in the pod's variables, which needs no DNS
    and is in every API server's certificate.
    """
    host = environment.get("KUBERNETES_SERVICE_HOST")
    if configured != IN_CLUSTER_URL or not host:
        return configured
    port = environment.get("KUBERNETES_SERVICE_PORT", "443")
    return f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
