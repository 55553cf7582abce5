"""An OpenID Connect provider on loopback, and a browser that signs in through it."""

import subprocess
import sys
from contextlib import contextmanager

import requests

from tests.support import provider_program

PUBLIC_URL = "https://pcm.example.org/compute"
"""No request goes here. The tests play the reverse proxy that would take the prefix off."""


@contextmanager
def running_provider():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", provider_program.__file__], **pipes) as process:
        yield Provider(f"http://127.0.0.1:{int(process.stdout.readline())}")


class Provider:
    def __init__(self, url):
        self.url = url

    def settings(self, **oidc):
        """Return the `api` settings of a server that uses this provider."""
        client = {"issuer": self.url, "client_id": "pcm", "client_secret": "the-client-secret"}
        return {"public_url": PUBLIC_URL, "oidc": client | oidc}

    def authorize(self, url, subject, **claims):
        """Sign in at the provider, and return the path on the server that it sends people to."""
        with requests.Session() as session:
            session.trust_env = False
            session.put(f"{self.url}/users/{subject}", json=claims, timeout=60).raise_for_status()
            answer = session.post(url, data={"sub": subject}, allow_redirects=False, timeout=60)
        assert answer.headers["Location"].startswith(f"{PUBLIC_URL}/auth/callback?")
        return answer.headers["Location"].removeprefix(PUBLIC_URL)


class Browser:
    """Begins a sign-in at a server."""

    def __init__(self, api):
        self.api = api
        self.started = api.session().get("/auth/login", allow_redirects=False)
        assert self.started.status_code == 302, self.started.text
        self.provider_url = self.started.headers["Location"]
        self.cookie = self.started.headers["Set-Cookie"].partition(";")[0]

    def come_back(self, path, api=None, accept="application/json"):
        headers = {"Cookie": self.cookie, "Accept": accept}
        return (api or self.api).session().get(path, headers=headers)


def sign_in(api, provider, subject, name, **claims):
    """Go through a whole sign-in, and return the callback's reply."""
    browser = Browser(api)
    claims = {"preferred_username": name} | claims
    return browser.come_back(provider.authorize(browser.provider_url, subject, **claims))
