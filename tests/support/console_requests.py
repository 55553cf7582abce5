"""Uses the console over plain HTTP, for the cases that need no browser."""

from bs4 import BeautifulSoup


def signed_in(api, name, role="user"):
    session = api.session()
    session.post("/sign-in", data={"secret_token": api.token(name, role)}, allow_redirects=False)
    return session


def texts(response, selector):
    found = BeautifulSoup(response.text, "html.parser").select(selector)
    return [" ".join(each.text.split()) for each in found]


def submit(session, response, selector="main form[method=post]", **typed):
    """Post a page's form, with its hidden and filled fields and with what is typed."""
    form = BeautifulSoup(response.text, "html.parser").select_one(selector)
    filled = form.select("input:not([type=checkbox]), button[name]")
    return session.post(form["action"], data={x["name"]: x["value"] for x in filled} | typed)


def link(response, selector):
    return BeautifulSoup(response.text, "html.parser").select_one(selector)["href"]
