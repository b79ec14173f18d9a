"""The gallery in real Chromium."""

import json
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest
from made_up_runs import GRADED, row, save_run, table_list
from pages.sites import MARKUP
from playwright.sync_api import expect

from editval import compare, report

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
    page = visit("#automatic?table=automatic")
    page.locator("#view-automatic .ranked tr[data-name]").nth(1).locator("td a").first.click()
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


def test_two_methods_show_the_edits_that_compare_lists(visit, site):
    (pair,) = compare(site.with_name("run"), methods=["model-10", "model-9"])["pairs"]
    page = visit("#gallery?method=model-10")
    page.get_by_label("Against", exact=True).select_option("model-9")
    counts = [f"Wins {pair['wins']}", f"Ties {pair['ties']}", f"Loses {pair['losses']}", "Both fail 0"]
    expect(page.locator("#head-to-head a")).to_have_text(counts)
    page.get_by_role("link", name="Loses 4").click()
    expect(page.locator(".edit .output b")).to_have_text(["model-10", "model-9"] * 4)
    expect(page.locator(".edit .verdict")).to_contain_text(["Not applied", "Applied"] * 4)
    page.locator(".edit .output button").last.click()
    expect(page.locator("#viewer .output b")).to_have_text(["model-10", "model-9"])
    page.keyboard.press("Escape")
    page.get_by_label("Search").fill("STOP sign")
    expect(page.locator("#head-to-head [aria-current]")).to_have_text("Loses 2")
    page.get_by_label("Method", exact=True).select_option("")
    expect(page.locator("#head-to-head")).to_be_hidden()


def test_a_link_keeps_the_order_and_the_boxes_and_the_bar_keeps_the_filters(visit):
    page = visit("#automatic?table=automatic")
    names = page.locator("#view-automatic .ranked tr[data-name] th")
    for _ in range(2):
        page.locator("#view-automatic thead th button").first.click()
    order = names.all_inner_texts()
    page.get_by_label("Boxes").uncheck()
    page.get_by_label("Type", exact=True).select_option("size")
    linked = visit(page.url[page.url.index("#") :])
    assert linked.locator("#view-automatic .ranked tr[data-name] th").all_inner_texts() == order
    expect(linked.get_by_label("Boxes")).not_to_be_checked()
    for name in ("What was run", "Gallery"):
        linked.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(linked.locator("#gallery-count")).to_have_text("4 of 29 edits, 12 outputs.")


def test_every_picture_and_column_of_an_edit_is_shown_under_a_judge_of_grades_only(visit, tmp_path):
    first, second, third = table_list(["all"], photos=3)
    edits = [
        replace(first, more_images=("hat",), mask="mask", reference="right", columns={"difficulty": "easy"}),
        replace(second, image_id=first.image_id, previous=first.id, columns={"difficulty": "hard", "note": MARKUP}),
        replace(third, columns={"difficulty": "hard"}),
    ]
    rows = [
        row(
            name, edit, "scored", metrics={"overall": grade}, source_file=f"{3 * number}.png" if edit.previous else None
        )
        for number, (name, grades) in enumerate({"ours": (9, 4, 1), "base": (8, 5, 7)}.items())
        for edit, grade in zip(edits, grades, strict=True)
    ]
    rows += [row(f"absent {number}", edit, "missing") for number in range(4) for edit in edits]
    protocol = GRADED.model_copy(update={"verdicts": False, "grades": GRADED.grades[-1:]})
    site = report(save_run(tmp_path / "run", rows, protocol=protocol, pictures=True), tmp_path / "site", image_size=32)
    page = visit("#gallery", f"{site.parent.as_uri()}/")
    cards = page.locator(".edit")
    expect(cards.first.locator("b")).to_have_text(["Source", "Picture 2", "Mask", "Reference", "base", "ours"])
    expect(cards.first).to_contain_text("No output from absent 0, absent 1, absent 2, absent 3.")
    expect(cards.nth(1).locator("b")).to_have_text(["First photo", "Source of base", "base", "Source of ours", "ours"])
    shown = [card.locator("img").evaluate_all("images => images.map((image) => image.src)") for card in cards.all()]
    assert (len(set(shown[0])), shown[1][1::2]) == (6, shown[0][-2:])
    assert "applied" not in page.locator("#gallery").inner_text().lower()
    page.get_by_label("Column").select_option(label="difficulty: hard")
    page.get_by_label("Method", exact=True).select_option("ours")
    page.get_by_label("Against", exact=True).select_option("base")
    expect(page.locator(".gap")).to_have_text(["ours loses Overall: 1 against 7", "ours loses Overall: 4 against 5"])
