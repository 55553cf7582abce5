from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from bs4 import BeautifulSoup

from pcm import InvalidInput
from pcm.server.console.browser import local_path
from pcm.server.console.fields import Fields
from pcm.server.console.formats import Formats
from pcm.server.console.languages import LANGUAGES
from pcm.server.console.site import path_to


def shown(name, value, language="en"):
    return Formats(LANGUAGES[language]).filters()[name](value)


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("amount", Decimal("1234567.891"), "1,234,567.89"),
        ("amount", Decimal("-12.5"), "-12.50"),
        ("amount", Decimal("0.0004"), "0.0004"),
        ("amount", Decimal(0), "0.00"),
        ("amount", None, "–"),
        ("price", Decimal("1200.123456"), "1,200.123456"),
        ("count", 0, "0"),
        ("count", 1_000_000, "1,000,000"),
        ("metric", 120000.0, "120,000"),
        ("metric", 0.123456789, "0.123457"),
        ("metric", 1e300, "1e+300"),
        ("duration", timedelta(seconds=59.9), "59 s"),
        ("duration", timedelta(seconds=-3), "0 s"),
        ("duration", timedelta(hours=2, minutes=5, seconds=9), "2 h 5 min"),
        ("duration", timedelta(days=3, minutes=5), "3 d"),
        ("duration", timedelta(minutes=24), "24 min"),
    ],
)
def test_a_value_is_shown_as_people_write_it(name, value, text):
    assert shown(name, value) == text


@pytest.mark.parametrize(
    ("seconds", "english", "chinese"),
    [
        (-20, "just now", "刚刚"),
        (50, "within a minute", "一分钟内"),
        (-150, "2 minutes ago", "2分钟前"),
        (7300, "in 2 hours", "2小时后"),
        (-3 * 86400 - 60, "3 days ago", "3天前"),
    ],
)
def test_an_age_is_worded_in_the_readers_language(seconds, english, chinese):
    moment = datetime.now(UTC) + timedelta(seconds=seconds)

    texts = [BeautifulSoup(shown("ago", moment, tag), "html.parser").text for tag in LANGUAGES]

    assert texts == [english, chinese]


@pytest.mark.parametrize(("seconds", "text"), [(-600, "within a minute"), (7300, "in 2 hours")])
def test_what_has_yet_to_happen_is_never_worded_as_past(seconds, text):
    moment = datetime.now(UTC) + timedelta(seconds=seconds)

    assert BeautifulSoup(shown("ahead", moment), "html.parser").text == text


def test_a_name_stays_within_its_part_of_an_address():
    path = path_to("/people/{}", "a/b?c#d 张", q="x&y=z", state=["a", "b"], empty="", zero=0)

    assert path == "/people/a%2Fb%3Fc%23d%20%E5%BC%A0?q=x%26y%3Dz&state=a&state=b&zero=0"


@pytest.mark.parametrize(
    "text", ["", "jobs", "//example.org", "/\\example.org", "https://example.org", "/\t/x", "/a\nb"]
)
def test_a_path_that_could_leave_the_console_leads_to_its_front_page(text):
    assert local_path(text) == "/"


@pytest.mark.parametrize("encoded", [b"a=%ff", b"\xff", b"a=%00", b"a=&" * 20_001], ids=range(4))
def test_unreadable_fields_are_refused(encoded):
    with pytest.raises(InvalidInput):
        Fields.parse(encoded)


@pytest.mark.parametrize("text", ["-1", "1.5", "x", "²", "9" * 19, "9" * 5000], ids=range(6))
def test_a_bad_number_names_its_field(text):
    with pytest.raises(InvalidInput) as raised:
        Fields((("page", text),)).number("page")

    assert raised.value.field == "page"
