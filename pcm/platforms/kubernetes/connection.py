"""Finds the API server, and sends it requests with the account's credentials."""

import os
import socket
import threading
from collections.abc import Mapping

from pcm.platforms import tls
from pcm.platforms.contract import Site
from pcm.platforms.errors import BadCredentials
from pcm.platforms.http import HttpClient
from pcm.platforms.kubernetes.kubeconfig import Access, Server
from pcm.platforms.kubernetes.settings import IN_CLUSTER_URL, KubernetesSettings
from pcm.platforms.messages import Prepared, Reply, Request
from pcm.platforms.redaction import Redactor


class Connection:
    """Many threads may share one. It reads no file until the first request."""

    def __init__(self, settings: KubernetesSettings, site: Site) -> None:
        self._settings = settings
        self._site = site
        self._url = server_url(settings.url, os.environ)
        self._redactor = Redactor()
        self.clean = self._redactor.clean
        self._lock = threading.Lock()
        self._current: tuple[Server, HttpClient] | None = None

    def send(self, request: Request) -> Reply:
        # Credentials are read for each request, because they are replaced before they expire.
        access = self._access()
        if access.token:
            request = request.with_bearer(access.token)
        reply = self._client_for(access.server).send(request)
        if reply.status == 401 and access.server.client_certificate:
            raise BadCredentials(
                "the API server rejected the client certificate (HTTP 401); it may have expired"
            )
        return reply

    def open_socket(self, request: Request) -> tuple[socket.socket, Prepared]:
        """Do as `HttpClient.open_socket`, with the account's credentials."""
        access = self._access()
        if access.token:
            request = request.with_bearer(access.token)
        return self._client_for(access.server).open_socket(request)

    def close(self) -> None:
        if self._current:
            self._current[1].close()

    def _access(self) -> Access:
        if kubeconfig := self._settings.kubeconfig_file:
            return kubeconfig.access()
        token = self._settings.token
        return Access(Server(self._url), token.reveal() if token else None)

    def _client_for(self, server: Server) -> HttpClient:
        """Return the client, which is replaced when a certificate or the address is.

        An open connection would go on presenting the old certificate after it had expired.
        """
        with self._lock:
            if self._current is None or self._current[0] != server:
                client = HttpClient(
                    self._settings,
                    self._site,
                    url=server.url,
                    redactor=self._redactor,
                    tls=self._tls_for(server),
                    proxy=server.proxy,
                )
                self.close()
                self._current = server, client
            return self._current[1]

    def _tls_for(self, server: Server) -> tls.Tls | None:
        if not (path := self._settings.kubeconfig) or server.url.startswith("http://"):
            return None
        try:
            context = tls.trusting(server.authorities)
        except (OSError, ValueError):
            raise BadCredentials(f"{path}: certificate-authority has no PEM certificate") from None
        if server.client_certificate is not None:
            try:
                key = server.client_key or b""
                tls.add_client_certificate(context, server.client_certificate, key)
            except ValueError as error:
                raise BadCredentials(f"{path}: client-certificate is unusable: {error}") from None
        settings = "certificate-authority and tls-server-name in the kubeconfig"
        return tls.Tls(context, server.name, configured_by=settings)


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
