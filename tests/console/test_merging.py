"""What a live update does to a page, tried on small pieces of HTML in a real browser."""

import random

import pytest

from pcm.server.console import assets


@pytest.fixture
def region(new_page, api):
    return Region(new_page(api.url))


class Region:
    def __init__(self, page):
        self.page = page
        page.goto("/sign-in")
        page.evaluate(
            """async path => {
                const { merge } = await import(path);
                const main = document.querySelector("main");
                window.show = html => { main.innerHTML = html; };
                window.update = html => {
                    const fresh = main.cloneNode();
                    fresh.innerHTML = html;
                    merge(main, fresh);
                };
            }""",
            assets.path_of("merge.js"),
        )

    def show(self, html):
        self.page.evaluate("html => show(html)", html)

    def update(self, html):
        self.page.evaluate("html => update(html)", html)

    def html(self):
        return self.page.locator("main").inner_html()

    def ids(self):
        return self.page.locator("main li").evaluate_all("rows => rows.map(row => row.id)")


def rows(ids, state="queued"):
    item = '<li id="{0}"><input type="checkbox" data-row-tick> <b>{0}</b> <i>{1}</i></li>\n'
    return f"<ul>\n{''.join(item.format(each, state) for each in ids)}</ul>"


def random_html(chance, depth=3):
    parts = []
    for number in chance.sample(range(8), chance.randrange(6)):
        tag = chance.choice(["div", "section"])
        attributes = f' id="n{depth}{number}"' if chance.random() < 0.6 else ""
        attributes += f' class="c{chance.randrange(2)}"'
        inner = random_html(chance, depth - 1) if depth else ""
        parts += [f"<{tag}{attributes}>{inner}</{tag}>", chance.choice(["", "\n", "a", "b"])]
    return "".join(parts)


def test_a_region_that_nobody_touches_becomes_exactly_the_fresh_one(region):
    chance = random.Random(1)

    for _ in range(60):
        region.update(fresh := random_html(chance))
        assert region.html() == fresh


def test_ticks_and_focus_stay_with_their_rows_however_those_move(region):
    chance, page, ids = random.Random(2), region.page, list("abcdefgh")
    region.show(rows(ids))
    page.check("#c input")
    page.focus("#f input")

    for _ in range(20):
        chance.shuffle(ids)
        region.update(rows(ids, "running"))

        assert region.ids() == ids
        assert page.evaluate("document.activeElement.parentNode.id") == "f"
        assert page.locator("li:has(:checked)").get_attribute("id") == "c"


def test_a_ticked_row_outlasts_its_place_in_the_list_until_it_is_unticked(region):
    region.show(rows("abc"))
    region.page.check("#c input")
    region.page.focus("#a input")

    region.update(rows("za"))
    assert region.ids() == ["z", "a", "c"]
    assert region.page.locator("[data-stale]").get_attribute("id") == "c"

    region.page.uncheck("#c input")
    region.page.focus("#a input")
    region.update(rows("za"))
    assert region.ids() == ["z", "a"]


def test_selected_text_is_not_changed_until_it_is_let_go(region):
    page = region.page
    region.show(rows("ab"))
    page.locator("#a i").select_text()

    region.update(rows("zab", "running"))
    assert page.evaluate("getSelection().toString()") == "queued"
    assert page.locator("#b i").inner_text() == "running"

    page.evaluate("getSelection().removeAllRanges()")
    region.update(rows("zab", "running"))
    assert page.locator("#a i").inner_text() == "running"


def test_typed_text_an_opened_section_and_a_forms_nonce_are_kept(region):
    def form(text):
        return (
            f'<details><summary>{text}</summary><input type="hidden" name="nonce" value="{text}">'
            f'<input id="a" value="{text}"><textarea>{text}</textarea></details>'
        )

    page = region.page
    region.show(form("old"))
    page.click("main summary")
    page.fill("#a", "typed")
    page.fill("textarea", "typed too")

    region.update("<p>A new banner</p>" + form("new"))

    assert page.locator("main details[open] summary").inner_text() == "new"
    values = page.locator("main :is(input, textarea)").evaluate_all("all => all.map(x => x.value)")
    assert values == ["old", "typed", "typed too"]


def test_the_row_that_is_being_read_stays_where_it_is_on_the_screen(region):
    page, ids = region.page, [f"r{number}" for number in range(200)]
    region.show(rows(ids))
    page.locator("#r120").scroll_into_view_if_needed()
    before = page.locator("#r120").bounding_box()["y"]

    region.update(rows(["new1", "new2", "new3", *ids[:5], *ids[6:]], "running"))

    assert page.locator("#r120").bounding_box()["y"] == pytest.approx(before, abs=1)
