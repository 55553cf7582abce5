"""A reverse proxy that names the caller in a header, and the settings for signing in."""

import http.client
import json
from contextlib import closing
from pathlib import Path

import pytest

from pcm import InvalidInput
from pcm.config import load_config

PROXY = {"header": "X-Forwarded-User", "addresses": ["127.0.0.8/31"]}


@pytest.fixture
def api(rig, serve):
    return serve(rig, trusted_proxy=PROXY)


def ask(api, headers, source="127.0.0.9", verb="GET", path="/v1/whoami"):
    host = api.url.removeprefix("http://")
    with closing(http.client.HTTPConnection(host, source_address=(source, 0))) as connection:
        connection.request(verb, path, headers=headers)
        reply = connection.getresponse()
        return reply.status, json.load(reply)


def test_the_header_counts_only_from_the_proxy(api):
    header = {"X-Forwarded-User": "视觉".encode()}

    status, me = ask(api, header)

    assert (status, me["name"], me["role"], me["credential"]) == (200, "视觉", "user", None)
    assert ask(api, header | {"X-Forwarded-For": "127.0.0.9"}, "127.0.0.10")[0] == 401
    assert ask(api, {"X-Forwarded-User": ""})[0] == ask(api, {})[0] == 401
    assert ask(api, header | {"x-forwarded-user": "root"})[0] == 422


def test_a_registered_name_has_its_role_and_can_be_disabled(api, rig):
    rig.client.add_user("screen", role="viewer")
    assert ask(api, {"X-Forwarded-User": "screen"})[1]["role"] == "viewer"

    rig.client.set_user("screen", disabled=True)
    assert ask(api, {"X-Forwarded-User": "screen"})[0] == 401


@pytest.mark.parametrize("name", ["root\u00a0", "\u3000root"])
def test_a_name_is_never_trimmed_into_somebody_elses(api, name):
    portal = {"Authorization": f"Bearer {api.token('portal', 'service')}"}
    api.token("root", "operator")

    assert ask(api, {"X-Forwarded-User": name.encode()})[0] == 422
    assert ask(api, portal | {"PCM-On-Behalf-Of": name.encode()})[0] == 422
    with pytest.raises(InvalidInput, match="on_behalf_of: must not start or end with a space"):
        api.client("portal", on_behalf_of=name)


def test_a_token_outranks_the_header_even_if_it_is_wrong(api):
    header = {"X-Forwarded-User": "bob"}

    assert ask(api, header | {"Authorization": f"Bearer {api.token('al')}"})[1]["name"] == "al"
    assert ask(api, header | {"Authorization": "Bearer wrong"})[0] == 401
    assert ask(api, header | {"Authorization": "Basic Ym9iOng="})[1]["name"] == "bob"


@pytest.mark.parametrize(
    ("public_url", "headers", "allowed"),
    [
        (None, {}, True),
        (None, {"Sec-Fetch-Site": "same-origin"}, True),
        (None, {"Sec-Fetch-Site": "same-site"}, False),
        (None, {"Sec-Fetch-Site": "cross-site"}, False),
        (None, {"Origin": "null"}, False),
        (None, {"Origin": "https://pcm.example", "Host": "pcm.example"}, True),
        (None, {"Origin": "https://other.example", "Host": "pcm.example"}, False),
        ("https://pcm.example/prefix", {"Origin": "https://pcm.example"}, True),
        ("https://pcm.example/prefix", {"Origin": "http://pcm.example"}, False),
    ],
)
def test_another_sites_page_changes_nothing(rig, serve, public_url, headers, allowed):
    api = serve(rig, trusted_proxy=PROXY, public_url=public_url)
    rig.client.add_user("root", role="operator")
    rig.client.add_org("vision")
    headers = headers | {"X-Forwarded-User": "root"}

    status, _ = ask(api, headers, verb="DELETE", path="/v1/orgs/vision")

    assert (status, len(rig.client.orgs())) == ((200, 0) if allowed else (403, 1))
    assert ask(api, headers)[0] == 200


@pytest.mark.parametrize(
    ("section", "problem"),
    [
        ("trusted_proxy: {header: X-User}", "addresses"),
        ("trusted_proxy: {header: X-User, addresses: []}", "at least one"),
        ("trusted_proxy: {header: X-User, addresses: [0.0.0.0/0]}", "anybody"),
        ("trusted_proxy: {header: X-User, addresses: [proxy.example]}", "neither an address"),
        ("trusted_proxy: {header: X User, addresses: [10.0.0.1]}", "header's name"),
        ("oidc: {issuer: 'https://id.example', client_id: pcm}", "api.public_url: is required"),
    ],
)
def test_bad_settings_are_refused_when_they_are_read(isolated, section, problem):
    Path("bad.yaml").write_text(f"api:\n  {section}\n")

    with pytest.raises(InvalidInput, match=problem):
        load_config("bad.yaml")
