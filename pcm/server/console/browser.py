"""A request from a browser, and the pages, redirects and cookies that answer it."""

import re
from collections.abc import Mapping
from functools import cached_property
from http import HTTPStatus
from urllib.parse import quote, unquote

from fastapi import Request, Response

from pcm.server import replies
from pcm.server.console import languages, navigation
from pcm.server.console.fields import Fields
from pcm.server.console.forms import Failure, Form
from pcm.server.console.site import Site, path_to

REFRESH_HEADER = "PCM-Refresh"
THEMES = ("light", "dark")

HEADERS = replies.HEADERS | {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    # With `no-referrer`, a browser would leave `Origin` out of the console's own forms.
    "Referrer-Policy": "same-origin",
}

_NOTICE_COOKIE = "notice"
_NOTICE_SECONDS = 60
# Percent-encoding can triple this, and by default nginx refuses a reply with 4 KiB of headers.
_MAX_NOTICE_BYTES = 720
_LOCAL_PATH = re.compile(r"/(?![/\\])[!-~]*")
# A browser resolves such a segment, and so would leave the console's path prefix.
_PARENT_SEGMENT = re.compile(r"[^?#]*[/\\](\.|%2e){2}([/\\?#]|$)", re.IGNORECASE)


def local_path(text: str) -> str:
    """Return a path that came from a browser, or the front page's if it could lead elsewhere."""
    return text if _LOCAL_PATH.fullmatch(text) and not _PARENT_SEGMENT.match(text) else "/"


class Browser:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.site: Site = request.app.state.site
        accepted = request.headers.get("accept-language", "")
        self.language = languages.choose(self.cookie("language"), accepted)
        self.gettext, self.ngettext = self.language.gettext, self.language.ngettext
        query = request.scope["query_string"].decode("latin-1")
        self.target = local_path(request.scope["path"] + (f"?{query}" if query else ""))
        """The path and query of the request."""
        self.here = self.target
        """The path and query of the page that is being shown. It differs after a refused form."""
        self.is_refresh = REFRESH_HEADER in request.headers
        """Whether the page's script is asking, to bring what it shows up to date."""
        self.form = Fields()
        """What was posted."""
        self.failure: Failure | None = None
        """Why the posted form was refused, when its page is being shown again."""

    @cached_property
    def query(self) -> Fields:
        return Fields.parse(self.here.partition("?")[2].encode())

    @property
    def path(self) -> str:
        return self.here.partition("?")[0]

    @property
    def back(self) -> str:
        """The page from which the form was posted."""
        return local_path(self.form.text("back"))

    def return_to_form(self, failure: Failure) -> None:
        """Make this a request for the page from which the form was posted."""
        self.here, self.failure = self.back, failure
        vars(self).pop("query", None)

    def with_query(self, **changes: object) -> str:
        """Return this page's URL with some parameters replaced. None removes one."""
        kept = {name: self.query.all(name) for name, _ in self.query.pairs}
        return self.site.prefix + path_to(self.path, **kept | changes)

    def form_for(self, action: str, key: object = "") -> Form:
        """Return the state of a form. `key` tells apart several that post to the same path."""
        return Form(action, str(key), self.here, self.failure)

    def render(self, template: str, /, status: int = HTTPStatus.OK, **values: object) -> Response:
        is_shown = not self.is_refresh and self.request.method == "GET"
        notice = unquote(self.cookie(_NOTICE_COOKIE) or "") if is_shown else ""
        theme = self.cookie("theme")
        frame: Mapping[str, object] = {
            "browser": self,
            "visit": None,
            "notice": notice,
            "theme": theme if theme in THEMES else None,
            "languages": languages.LANGUAGES.values(),
            "sections": navigation.SECTIONS,
        }
        text = self.site.templates[self.language].get_template(template).render({**frame, **values})
        if self.failure and status == HTTPStatus.OK:
            status = replies.status_of(self.failure.error)
        # A message may quote half of a surrogate pair.
        response = Response(text.encode(errors="replace"), status, HEADERS, "text/html")
        if notice:
            self.set_cookie(response, _NOTICE_COOKIE, "", 0)
        return response

    def redirect(self, path: str, notice: str | None = None) -> Response:
        """Send the browser to a page of the console, which shows the notice once."""
        headers = HEADERS | {"Location": self.site.prefix + path}
        response = Response(status_code=HTTPStatus.SEE_OTHER, headers=headers)
        if notice:
            text = notice.encode(errors="replace")
            short = text[:_MAX_NOTICE_BYTES].decode(errors="ignore")
            short += "…" * (len(text) > _MAX_NOTICE_BYTES)
            self.set_cookie(response, _NOTICE_COOKIE, quote(short, safe=""), _NOTICE_SECONDS)
        return response

    def cookie(self, name: str) -> str | None:
        return self.request.cookies.get(self._cookie_name(name))

    def set_cookie(self, response: Response, name: str, value: str, seconds: int) -> None:
        """Set a cookie that no script can read. With 0 seconds, delete it."""
        response.set_cookie(
            self._cookie_name(name),
            value,
            seconds,
            secure=self.site.is_https,
            httponly=True,
            samesite="lax",
        )

    def _cookie_name(self, name: str) -> str:
        # The prefix stops a neighbouring host, such as a notebook's, from setting the cookie.
        return f"{'__Host-' if self.site.is_https else ''}pcm_{name}"
