from functools import cache

import pytest
from bs4 import BeautifulSoup

from tests.support.console import PEOPLE
from tests.support.memory_site import MemorySite, memory_type  # noqa: F401


class Reader:
    """Somebody who has signed in to the console, in a browser that runs no scripts."""

    def __init__(self, api, name):
        self.session = api.session()
        self.session.post("/sign-in", data={"secret_token": api.token(name)}, allow_redirects=False)

    def get(self, path, status=200, /, **query):
        return self._read(self.session.get(path, params=query), status)

    def post(self, path, status=200, **fields):
        return self._read(self.session.post(path, data=fields), status)

    def press(self, page, text, status=200, **typed):
        """Send the form that has a button with this text."""
        button = next(each for each in page.select("main button") if each.text == text)
        form = button.find_parent("form")
        given = [*form.select("input"), *([button] if button.has_attr("name") else [])]
        return self.post(form["action"], status, **{x["name"]: x["value"] for x in given} | typed)

    def _read(self, response, status):
        assert response.status_code == status, Page(response.text, "html.parser").words("main")
        return Page(response.text, "html.parser")


class Page(BeautifulSoup):
    def texts(self, selector):
        return [" ".join(each.get_text(" ").split()) for each in self.select(selector)]

    def words(self, selector):
        return " ".join(self.texts(selector))


@pytest.fixture
def site(memory_type):  # noqa: F811
    return MemorySite()


@pytest.fixture
def readers(serve):
    """`readers(rig)` registers the usual people, and gives a function from a name to a `Reader`."""

    def readers(rig):
        rig.direct.add_org("vision", ["alice", "mona"])
        for name, settings in PEOPLE.items():
            rig.direct.add_user(name, **settings)
        api = serve(rig)
        return cache(lambda name: Reader(api, name))

    return readers


@pytest.fixture
def rig(build, site):
    return build(east=site.entry())


@pytest.fixture
def reader(rig, readers):
    return readers(rig)
