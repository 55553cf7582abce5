"""Refuses changes that another site's page asks for, in the name of a browser's user."""

from urllib.parse import urlsplit

from fastapi import Request

from pcm.domain.errors import Forbidden


def refuse_cross_site_change(request: Request, public_url: str | None) -> None:
    """Raise `Forbidden` for such a request. Call this for any login that a browser sends unasked.

    A request with neither `Sec-Fetch-Site` nor `Origin` does not come from a browser's page.
    """
    if request.method in ("GET", "HEAD"):
        return
    if site := request.headers.get("sec-fetch-site"):
        # `same-site` is not enough, because a neighbouring host may serve users' notebooks.
        is_ours = site in ("same-origin", "none")
    elif (origin := request.headers.get("origin")) is None:
        is_ours = True
    elif public_url:
        public = urlsplit(public_url)
        is_ours = origin == f"{public.scheme}://{public.netloc.lower()}"
    else:
        is_ours = origin.partition("://")[2] == request.headers.get("host")
    if not is_ours:
        raise Forbidden("a page of another site may not change anything with a browser's login")
