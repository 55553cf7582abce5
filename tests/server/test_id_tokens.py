"""Sign-in through a faulty provider, whose metadata and ID tokens the tests choose."""

import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey

from tests.support.provider import Browser, Provider

KEY, OTHER_KEY = (ECKey.generate_key("P-256", {"kid": "one"}) for _ in range(2))
ELSEWHERE = "http://127.0.0.1/another-realm"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(self.server.replies[self.path]).encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        """Keep the tests' output free of a line for each request."""


class FaultyProvider(Provider):
    def __init__(self, server):
        super().__init__(f"http://127.0.0.1:{server.server_port}")
        self.metadata = {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "userinfo_endpoint": f"{self.url}/userinfo",
            "jwks_uri": f"{self.url}/keys",
            "id_token_signing_alg_values_supported": ["ES256", "HS256", "none"],
        }
        self.replies = server.replies = {
            "/.well-known/openid-configuration": self.metadata,
            "/keys": {"keys": [KEY.as_dict(private=False)]},
        }

    def finish(self, browser, encode, **changes):
        """Return the callback's reply to an ID token with these changes. None omits a claim."""
        asked, now = dict(parse_qsl(urlsplit(browser.provider_url).query)), int(time.time())
        claims = {"iss": self.url, "sub": "s1", "aud": "pcm", "iat": now, "exp": now + 600}
        claims |= {"nonce": asked["nonce"], "preferred_username": "alice"} | changes
        id_token = encode({name: value for name, value in claims.items() if value is not None})
        self.replies["/token"] = {"access_token": "a", "token_type": "Bearer", "id_token": id_token}
        return browser.come_back(f"/auth/callback?state={asked['state']}&code=c")


def signed(claims, key=KEY, algorithm="ES256"):
    return jwt.encode({"alg": algorithm, "kid": "one"}, claims, key)


def signed_by_another_key(claims):
    return signed(claims, OTHER_KEY)


def signed_with_the_public_key_as_a_secret(claims):
    return signed(claims, OctKey.import_key(KEY.as_dict()["x"]), "HS256")


def unsigned(claims):
    parts = (json.dumps(each).encode() for each in ({"alg": "none", "kid": "one"}, claims))
    return "".join(base64.urlsafe_b64encode(part).decode().rstrip("=") + "." for part in parts)


@pytest.fixture
def provider():
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield FaultyProvider(server)
        server.shutdown()


@pytest.fixture
def api(rig, serve, provider):
    return serve(rig, **provider.settings())


@pytest.mark.parametrize("ending", ["", "/"])
def test_a_good_id_token_is_accepted(api, provider, ending):
    issuer = provider.metadata["issuer"] = provider.url + ending

    assert provider.finish(Browser(api), signed, iss=issuer).json()["user"] == "alice"


@pytest.mark.parametrize(
    ("encode", "changes"),
    [
        (signed_by_another_key, {}),
        (signed_with_the_public_key_as_a_secret, {}),
        (unsigned, {}),
        (signed, {"iss": ELSEWHERE}),
        (signed, {"aud": "another-client"}),
        (signed, {"aud": "another-client", "azp": "pcm"}),
        (signed, {"aud": ["pcm", "another-client"], "azp": "another-client"}),
        (signed, {"exp": 1_000_000_000}),
        (signed, {"nbf": 10_000_000_000}),
        *((signed, {claim: None}) for claim in ("iss", "sub", "aud", "exp", "nonce")),
    ],
)
def test_a_bad_id_token_is_refused(api, rig, provider, encode, changes):
    reply = provider.finish(Browser(api), encode, **changes)

    assert (reply.status_code, "ID token is not valid" in reply.text) == (401, True)
    assert rig.client.users() == []


@pytest.mark.parametrize("issuer", [ELSEWHERE, None])
def test_a_provider_that_is_not_the_configured_issuer_is_not_used(
    api, rig, provider, issuer, caplog
):
    browser = Browser(api)
    provider.metadata["issuer"] = issuer

    assert provider.finish(browser, signed, iss=ELSEWHERE).status_code == 503
    assert api.session().get("/auth/login", allow_redirects=False).status_code == 503
    assert "mismatching_issuer" in caplog.text
    assert rig.client.users() == []


@pytest.mark.parametrize(("subject", "users"), [("s1", ["bob"]), ("s2", [])])
def test_further_claims_count_only_if_they_are_the_same_persons(api, rig, provider, subject, users):
    provider.replies["/userinfo"] = {"sub": subject, "preferred_username": "bob"}

    provider.finish(Browser(api), signed, preferred_username=None)

    assert [user.name for user in rig.client.users()] == users
