"""The report in real Chromium. Every test also fails on a console error, a broken file or an outside request."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from made_up_runs import edit_list, random_rows, row, save_run
from playwright.sync_api import expect
from study_support import chromium

from editval import report
from editval.model.edits import Edit
from editval.model.records import MarkedBox
from editval.vocabulary.edit_types import PUBLISHED_TYPES

MARKUP = "</script><img src=x onerror=console.error(1)> & #?"
EDITS = [*edit_list([*PUBLISHED_TYPES, "shape"]), Edit(MARKUP, "color", "0", MARKUP)]
COLUMNS = [
    "Object Addition",
    "Object Replacement",
    "Position Replacement",
    "Positional Addition",
    "Size",
    "Alter Parts",
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    rows = [row("model-10", edit, edit.edit_type != "size") for edit in EDITS]
    rows += [
        row("model-9", edit, edit.edit_type == "size" or "missing" * (edit.image_id == "3") or False) for edit in EDITS
    ]
    rows += [row(MARKUP, e, "missing" if e.edit_type == "size" else True, reason=MARKUP) for e in EDITS]
    rows += random_rows("blank", EDITS, 0, kept=1)
    boxes = [MarkedBox(image=side, label=side, box=(0.25, 0.5, 0.75, 1)) for side in ("source", "edited")]
    rows[20] = row("model-10", EDITS[20], True, confidence=0.51, reason="a near thing", boxes=boxes, preserved=False)
    return report(
        save_run(folder / "run", rows, controls=["blank"], pictures=True), folder / "site", title=MARKUP
    ).parent


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, site):
    problems, contexts = [], []

    def open_page(address="", base=None, **options):
        base = base or f"{site.as_uri()}/"
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(base) or problems.append(request.url))
        page.goto(f"{base}index.html{address}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


def names(page, section="#view-automatic .ranked"):
    return page.locator(f"{section} th[scope=row]").all_inner_texts()


def test_both_leaderboards_have_the_published_columns_and_methods(visit):
    page = visit()
    for view in ("#view-automatic", "#view-human"):
        assert page.locator(f"{view} thead th").all_inner_texts() == ["Method", *COLUMNS, "Average"]
        assert len(names(page, f"{view} .quoted")) == 8
        expect(page.locator(f"{view} .quoted")).to_contain_text("Basu et al. (2023)")
        expect(page.locator(f"{view} .quoted [data-rank]")).to_have_count(0)
    assert names(page, "#view-automatic .controls") == ["blank"]
    cell = page.locator("#view-automatic tr[data-name=model-9] td").first
    assert cell.inner_text().split() == ["0.00", "0.00–0.62", "n", "4", "·", "75%"]


def test_sorting_keeps_sections_apart_and_gaps_last(visit):
    page = visit()
    assert names(page) == ["model-10", "model-9", MARKUP]
    size = page.locator("#view-automatic").get_by_role("button", name="Size")
    size.click()
    assert names(page) == ["model-9", "model-10", MARKUP]
    assert names(page, "#view-automatic .quoted")[:2] == ["Null-Text", "Pix2Pix"]
    size.click()
    assert names(page) == ["model-10", "model-9", MARKUP]
    expect(page.locator("#view-automatic [aria-sort]")).to_have_attribute("aria-sort", "ascending")
    page.locator("#view-automatic").get_by_role("button", name="Method").click()
    assert names(page) == [MARKUP, "model-9", "model-10"]
    page.locator("#view-human").get_by_role("button", name="Object Addition").click()
    assert names(page, "#view-human .quoted")[0] == "Pix2Pix"


def test_the_switch_shows_one_table_at_a_time(visit):
    page = visit()
    for label, words in (
        ("All types", "Unvalidated"),
        ("Preservation", "acme/dino"),
        ("Clean success", "both preserved"),
    ):
        page.locator("#automatic").get_by_label(label, exact=True).check()
        expect(page.locator("#automatic .view:visible")).to_contain_text(words)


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


def test_by_keyboard_alone(visit):
    page = visit()
    for key in ("Tab", "Enter", "Tab", "ArrowRight"):  # the skip link, then the switch
        page.keyboard.press(key)
    expect(page.locator("#view-automatic-all-types")).to_be_visible()
    for key in ("Tab", "Tab", "Enter", "Enter"):  # the table, then its first column, sorted twice
        page.keyboard.press(key)
    assert names(page, "#view-automatic-all-types .ranked") == ["model-10", "model-9", MARKUP]
    expect(page.locator("#view-automatic-all-types th").first).to_have_attribute("aria-sort", "descending")
    picture = page.locator(".edit button").first
    picture.press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    expect(picture).to_be_focused()


_LOWEST_CONTRAST = """() => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const light = (colour) => {
        pen.fillStyle = colour;
        pen.fillRect(0, 0, 1, 1);
        const linear = (v) => ((v / 255 + 0.055) / 1.055) ** 2.4;
        const [r, g, b] = pen.getImageData(0, 0, 1, 1).data;
        return 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    };
    const behind = (node) => {
        const colour = getComputedStyle(node).backgroundColor;
        return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
    };
    const texts = [...document.querySelectorAll("body *")].filter((node) => node instanceof HTMLElement
        && node.checkVisibility() && [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim()));
    return Math.min(...texts.map((node) => {
        const ratio = light(getComputedStyle(node).color) / light(behind(node));
        return Math.max(ratio, 1 / ratio);
    }));
}"""


@pytest.mark.parametrize(("width", "scheme"), [(340, "dark"), (390, "light"), (1280, "dark"), (1280, "light")])
def test_fits_the_screen_with_readable_contrast(visit, width, scheme):
    page = visit(viewport={"width": width, "height": 800}, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    expect(page.locator("#view-automatic .sideways")).to_be_visible(visible=width < 600)
    assert page.evaluate(_LOWEST_CONTRAST) >= 4.5
    red = int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])
    assert (red < 128) == (scheme == "dark")


def test_the_tables_need_no_script(visit):
    assert names(visit(java_script_enabled=False)) == ["model-10", "model-9", MARKUP]


def test_a_copy_under_a_subpath_of_a_server_has_every_file(visit, site, tmp_path):
    shutil.copytree(site, tmp_path / "user" / "project")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            base = f"http://127.0.0.1:{server.server_port}/user/project/"
            page = visit("#gallery", base)
            page.locator(".edit img").first.evaluate("image => image.decode()")
            links = page.locator("a:not([href^='#'], [href^='https:'])").evaluate_all("all => all.map(a => a.href)")
            assert len(links) == 16
            assert all(link.startswith(base) and page.request.get(link).ok for link in links)
        finally:
            server.shutdown()
