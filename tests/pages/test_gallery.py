"""The gallery in real Chromium."""

import json
from html import unescape
from pathlib import Path

import pytest
from pages.sites import MARKUP
from playwright.sync_api import expect

from editval import report

RELEASED = Path(__file__).parents[1] / "released" / "version_1"


def test_back_closes_the_picture_and_keeps_ones_place(visit):
    page = visit("#gallery?verdict=applied")
    page.get_by_role("button", name="Show more").click()
    cards, picture, viewer = (
        page.locator(".edit").count(),
        page.locator(".edit button").last,
        page.get_by_role("dialog"),
    )
    picture.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")

    def expect_the_same_place():
        expect(page).to_have_url(page.url.partition("#")[0] + "#gallery?verdict=applied")
        expect(viewer).to_be_hidden()
        expect(page.locator(".edit")).to_have_count(cards)
        page.wait_for_function("place => Math.abs(scrollY - place) < 2", arg=place)

    picture.click()
    address, caption = page.url[page.url.index("#") :], viewer.inner_text()
    page.go_back()
    expect_the_same_place()
    page.go_forward()
    expect(viewer).to_be_visible()
    viewer.get_by_role("button", name="Close").click()
    expect_the_same_place()
    page.locator(".edit header a").last.evaluate("link => link.click()")
    expect(page.locator(".edit")).to_have_count(1)
    page.go_back()
    expect_the_same_place()

    linked = visit(address)
    assert linked.get_by_role("dialog").inner_text() == caption
    linked.keyboard.press("Escape")
    expect(linked).to_have_url(page.url)


_EVERY_CELL = """async () => {
    const found = [];
    for (const link of document.querySelectorAll(".leaderboard td a")) {
        const shown = new Promise((resolve) => addEventListener("hashchange", resolve, {once: true}));
        history.replaceState(null, "", "#top");
        location.replace(link.href);
        await shown;
        const outputs = [...document.querySelectorAll(".output b")].map((name) => name.textContent);
        const [, n] = link.parentElement.textContent.match(/n (\\d+)/);
        found.push([link.closest(".view").id, link.closest("tr").dataset.name, Number(n), outputs]);
    }
    return found;
}"""


def test_every_cell_opens_exactly_its_outputs(visit, free_text):
    cells = visit(base=free_text).evaluate(_EVERY_CELL)
    assert {view for view, *_ in cells} == {
        f"view-{name}" for name in ("automatic", "preservation", "clean-success", "overview", "settings")
    }
    for view, name, n, outputs in cells:
        if view == "view-settings":
            assert outputs == [f"swept · {name}"] * n
        elif name == "swept":
            assert sorted(outputs) == ["swept · s=1"] * n + ["swept · s=2"] * n
        else:
            assert outputs == [name] * n


def test_a_free_text_gallery_shows_instructions_metrics_and_what_is_not_preserved(visit, free_text):
    page = visit("#gallery?edit=e0-1&method=plain", free_text)
    expect(page.locator(".edit header")).to_contain_text("change the weather of photo 1weather · id e0-1")
    expect(page.locator(".output .metric")).to_have_text(["L1 0.125"])
    expect(page.locator("#gallery-metrics")).to_have_text("L1: lower is better; compared with the source.")
    expect(page.get_by_label("Class")).to_be_hidden()
    page.get_by_role("link", name="Show all edits").click()
    page.get_by_label("Order").select_option(label="Worst L1 first")
    expect(page.locator(".output .metric").first).to_have_text("L1 0.5")
    page.locator("#filters").get_by_label("Preservation").select_option(label="Not preserved")
    expect(page.locator("#gallery-count")).to_have_text("5 of 6 edits, 5 outputs.")
    expect(page.locator(".output .damaged")).to_have_count(5)


def test_links_of_the_first_release_show_the_same_outputs(visit, tmp_path):
    expected = json.loads((RELEASED / "expected.json").read_text())
    links = [*map(unescape, expected["gallery_links"]), *(f"#gallery?edit={key}" for key in expected["gallery_ids"])]
    seen = []
    for folder in (RELEASED / "report", report(RELEASED / "run", tmp_path / "site", image_size=32).parent):
        page = visit(base=f"{folder.as_uri()}/")
        seen.append(page.evaluate(_FOLLOW_LINKS, links))
    assert seen[0] == seen[1]
    assert all(seen[1])


_FOLLOW_LINKS = """async (links) => {
    const found = [];
    for (const link of links) {
        const shown = new Promise((resolve) => addEventListener("hashchange", resolve, {once: true}));
        location.hash = link;
        await shown;
        found.push([...document.querySelectorAll(".edit h3, .output b, .edit img")].map((node) =>
            node.textContent || node.getAttribute("src")));
    }
    return found;
}"""


def test_filters_narrow_the_gallery_and_survive_a_reload(visit):
    page = visit("#gallery")
    expect(page.locator(".edit")).to_have_count(12)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".edit")).to_have_count(24)
    for label, value, count in (
        ("Method", "model-9", "29 of 29 edits, 29 outputs."),
        ("Verdict", "missing", "6 of 29 edits, 6 outputs."),
        ("Type", "shape", "1 of 29 edits, 1 output."),
        ("Class", "dog", "No edit matches."),
        ("Class", "stop_sign", "1 of 29 edits, 1 output."),
    ):
        page.get_by_label(label, exact=True).select_option(value)
        expect(page.locator("#gallery-count")).to_have_text(count)
    page.reload()
    expect(page.locator(".edit .verdict")).to_have_text(["Missing"])
    page.get_by_role("link", name="Show all edits").click()
    page.get_by_label("Controls").check()
    expect(page.locator("#gallery-count")).to_have_text("29 of 29 edits, 116 outputs.")


def test_least_certain_first_with_its_reason_and_boxes(visit):
    page = visit()
    page.get_by_label("Order").select_option("uncertain")
    tile = page.locator(".output").first
    for words in ("model-10", "Applied · 51% sure", "Not preserved", "a near thing"):
        expect(tile).to_contain_text(words)
    tile.get_by_role("button").click()
    expect(page.locator("#viewer .box")).to_have_text(["source", "edited"])
    for side, ratio in ((".source", 4 / 3), (".output", 1)):
        image, box = (page.locator(f"#viewer {side} {part}").bounding_box() for part in ("img", ".box"))
        assert image["width"] / image["height"] == pytest.approx(ratio, abs=0.01)
        assert (box["x"] - image["x"], box["height"]) == pytest.approx((image["width"] / 4, image["height"] / 2), abs=1)
    page.keyboard.press("Escape")
    page.get_by_label("Boxes").uncheck()
    expect(page.locator(".box:visible")).to_have_count(0)


def test_a_cell_leads_to_its_edits_and_an_edit_has_its_own_link(visit):
    page = visit()
    page.locator("#view-automatic .ranked tr").last.locator("td a").first.click()
    expect(page.locator(".edit .output b")).to_have_text([MARKUP] * 4)
    expect(page.locator("#gallery-title")).to_be_in_viewport()
    caption = page.locator(".edit header .note").nth(2).inner_text()
    page.locator(".edit header a").nth(2).click()
    expect(page.locator(".edit")).to_have_count(1)
    expect(visit(page.url[page.url.index("#") :]).locator(".edit header .note")).to_have_text([caption])
    page.go_back()
    expect(page.locator(".edit")).to_have_count(4)


def test_users_words_stay_text(visit):
    page = visit("#gallery?type=color")
    assert page.title() == MARKUP
    expect(page.locator(".edit h3")).to_contain_text("<img src=x")
    expect(page.locator("img[src=x]")).to_have_count(0)
