"""Runs oidc-provider-mock on loopback, prints its port, and ends when standard input closes.

It has a process of its own because it uses deprecated parts of Authlib, and warnings are errors in
the tests. It also relies on parts that Authlib 1.10 has replaced, so
`adapt_to_authlib` forwards those to their successors.
"""

import re
import sys


def adapt_to_authlib():
    from authlib.oauth2 import OAuth2Request
    from oidc_provider_mock._app import OpenIDCode

    def signing_key(self, client):
        return self.get_jwt_config(None)["key"]

    def client_claims(self, client):
        return {"iss": self.get_jwt_config(None)["iss"]}

    OAuth2Request.redirect_uri = property(lambda request: request.payload.redirect_uri)
    OAuth2Request.data = property(lambda request: request.payload.data)
    # The mock's releases for Python 3.12 and later have these two already.
    if hasattr(OpenIDCode, "get_jwt_config"):
        OpenIDCode.resolve_client_private_key = signing_key
        OpenIDCode.get_client_claims = client_claims


def adapt_to_browsers():
    """The mock's pages would load a style sheet from the internet, and its denial lacks `state`."""
    import flask
    from authlib.oauth2 import rfc6749

    render, denial = flask.render_template, rfc6749.AccessDeniedError

    def render_without_links(name, **values):
        return re.sub(r"<link[^>]*>", "", render(name, **values))

    def denial_with_state(**details):
        return denial(state=flask.request.args["state"], **details)

    flask.render_template, rfc6749.AccessDeniedError = render_without_links, denial_with_state


if __name__ == "__main__":
    import oidc_provider_mock

    adapt_to_authlib()
    adapt_to_browsers()
    with oidc_provider_mock.run_server_in_thread(require_nonce=True) as server:
        print(server.server_port, flush=True)
        sys.stdin.read()
