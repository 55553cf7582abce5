"""Reads the console's pages and posts their forms without a browser."""

from bs4 import BeautifulSoup

from tests.support.console_requests import signed_in


class Reader:
    """Somebody who has signed in. Each request returns the page, which also has its `status`."""

    def __init__(self, api, name, role="user"):
        self.session = signed_in(api, name, role)

    def get(self, path, **query):
        return _page(self.session.get(path, params=query))

    def post(self, path, back, **fields):
        return _page(self.session.post(path, data={"back": back, "nonce": "once"} | fields))

    def confirm(self, page):
        """Answer a question with yes, sending exactly what its form has."""
        form = page.select_one("main form")
        fields = [(each["name"], each["value"]) for each in form.select("[name]")]
        return _page(self.session.post(form["action"], data=fields))


def texts(page, selector):
    return [" ".join(each.get_text().split()) for each in page.select(selector)]


def _page(response):
    page = BeautifulSoup(response.text, "html.parser")
    page.status = response.status_code
    return page
