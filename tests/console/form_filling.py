"""Fills in and posts the console's forms as a browser without script would."""

from bs4 import BeautifulSoup


class Shown:
    """A response, and the page in it."""

    def __init__(self, session, response):
        self.session, self.response = session, response
        self.status, self.location = response.status_code, response.headers.get("location")
        self.soup = BeautifulSoup(response.text, "html.parser")

    def text(self, selector="main"):
        return " ".join(" ".join(x.get_text(" ") for x in self.soup.select(selector)).split())

    def options(self, name):
        found = self.soup.select(f'[name="{name}"] option, input[name="{name}"]')
        return [each["value"] for each in found]

    def has_button(self, text):
        return bool(self._buttons(text))

    @property
    def errors(self):
        """The message at each field that has one."""
        fields = (x for x in self.soup.select(".field, fieldset") if x.select_one(".error"))
        return {x.select_one("[name]")["name"]: x.select_one(".error").get_text() for x in fields}

    def values(self, button):
        """What pressing the button would post, as a list of values for each name."""
        (pressed,) = self._buttons(button)
        values = {}
        for control in [*pressed.find_parent("form").select("input, select, textarea"), pressed]:
            if control.get("type") == "checkbox" and not control.has_attr("checked"):
                continue
            if control.name == "textarea":
                value = control.get_text().removeprefix("\n")
            elif control.name == "select":
                value = (control.select_one("[selected]") or control.option)["value"]
            else:
                value = control.get("value", "")
            if control.has_attr("name"):
                values.setdefault(control["name"], []).append(value)
        return values

    def press(self, button, typed=None):
        action = self._buttons(button)[0].find_parent("form")["action"]
        data = self.values(button) | (typed or {})
        return Shown(self.session, self.session.post(action, data=data, allow_redirects=False))

    def follow(self):
        return self.open(self.location)

    def open(self, path):
        return Shown(self.session, self.session.get(path, allow_redirects=False))

    def _buttons(self, text):
        buttons = self.soup.select("main button")
        return [x for x in buttons if x.get("aria-label", x.get_text().strip()) == text]


def open_as(api, name, path, role="user"):
    session = api.session()
    session.post("/sign-in", data={"secret_token": api.token(name, role)}, allow_redirects=False)
    return Shown(session, session.get(path, allow_redirects=False))
