"""The report in real Chromium."""

import math
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations

import pytest
from made_up_runs import edit_list, random_rows, save_run
from pages.sites import MARKUP
from playwright.sync_api import expect

from editval import report
from editval.vocabulary.edit_types import EDIT_TYPES

COLUMNS = [
    "Object Addition",
    "Object Replacement",
    "Position Replacement",
    "Positional Addition",
    "Size",
    "Alter Parts",
]


def names(page, section="#view-automatic .ranked"):
    return page.locator(f"{section} th[scope=row]").all_inner_texts()


def test_both_leaderboards_have_the_published_columns_and_methods(visit):
    page = visit()
    for view, more in (("#view-automatic", ["Mean of 5 shared types"]), ("#view-human", [])):
        assert page.locator(f"{view} .leaderboard thead th").all_inner_texts() == ["Method", *COLUMNS, "Average", *more]
        assert len(names(page, f"{view} .quoted")) == 8
        expect(page.locator(f"{view} .quoted")).to_contain_text("Basu et al. (2023)")
        expect(page.locator(f"{view} .quoted [data-rank]")).to_have_count(0)
    assert names(page, "#view-automatic .controls") == ["blank"]
    cell = page.locator("#view-automatic tr[data-name=model-9] td").first
    assert cell.inner_text().split() == ["0.00", "0.00–0.62", "n", "4", "·", "75%"]


def test_sorting_keeps_sections_apart_and_gaps_last(visit):
    page = visit()
    assert names(page) == ["model-10", MARKUP, "model-9"]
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


def test_the_chosen_table_is_in_the_address_with_its_own_gaps(visit):
    page = visit()
    shown, gaps = page.locator("#automatic .view:visible"), page.locator(".gaps:visible")
    expect(gaps).to_contain_text("Applied (Mean of 5 shared types)")
    for label, words, measure in (
        ("All types", "Unvalidated", "Applied ("),
        ("Preservation", "acme/dino", None),
        ("Clean success", "both preserved", "Clean success (Mean of 5 shared types)"),
    ):
        page.locator("#automatic").get_by_label(label, exact=True).check()
        expect(shown).to_contain_text(words)
        expect(gaps).to_contain_text([measure] if measure else [])
    assert page.url.endswith("#automatic?table=clean-success")
    page.get_by_role("link", name="What was run").click()
    expect(page.locator("#provenance-title")).to_be_in_viewport()
    assert page.url.endswith("#provenance?table=clean-success")
    expect(visit("#provenance?table=clean-success").locator("#view-clean-success")).to_be_visible()
    expect(visit("#automatic?table=gone").locator("#view-automatic")).to_be_visible()


def test_back_from_a_cell_returns_to_its_table(visit):
    page = visit("#automatic?table=clean-success")
    cell = page.locator("#view-clean-success td a").first
    cell.click()
    expect(cell).not_to_be_in_viewport()
    page.go_back()
    expect(cell).to_be_in_viewport()


def test_exports_download_from_disk_and_leave_the_page(visit, site):
    page = visit()
    for name in ("automatic.csv", "automatic.md", "automatic.tex", "paper.tex"):
        with page.expect_download() as download:
            page.locator(f"a[href='tables/{name}']").click()
        assert download.value.suggested_filename == name
        assert download.value.path().read_bytes() == (site / "tables" / name).read_bytes()
    assert [other.url for other in page.context.pages] == [f"{site.as_uri()}/index.html"]


_IS_UNCOVERED = """(node) => {
    const box = node.getClientRects()[0];
    const places = [[box.left + 3, box.top + 8], [box.right - 3, box.top + 8]];
    return places.every(([x, y]) => node.contains(document.elementFromPoint(x, y)));
}"""


def test_twelve_long_names_on_a_phone(visit, tmp_path):
    edits = edit_list(EDIT_TYPES[:8], photos=2)
    same = random_rows("", edits, 0.5)
    long_names = [f"a-rather-long-name-of-an-editor_checkpoint-{number}000" for number in range(12)]
    rows = [own.model_copy(update={"method": name}) for name in long_names for own in same]
    folder = report(save_run(tmp_path / "run", rows), tmp_path / "site").parent
    page = visit(base=f"{folder.as_uri()}/", viewport={"width": 390, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    focused = f"() => ({_IS_UNCOVERED})(document.activeElement)"
    page.locator("#view-automatic > .scroll").focus()
    stops = 1 + 10 + len(long_names)
    for key in ["Tab"] * stops + ["Shift+Tab"] * (stops - 1):
        page.keyboard.press(key)
        page.wait_for_function(focused, timeout=5000)
    page.locator("#view-automatic .leaderboard tr").last.evaluate("row => row.scrollIntoView({block: 'center'})")
    page.wait_for_function(f"() => ({_IS_UNCOVERED})(document.querySelector('#view-automatic thead button'))")

    badges = page.locator(".badge").evaluate_all("all => all.map(b => b.getBoundingClientRect()).map(b => [b.x, b.y])")
    assert len(badges) == 12
    assert min(math.dist(*pair) for pair in combinations(badges, 2)) >= 20


def test_by_keyboard_alone(visit):
    page = visit()
    for key in ("Tab", "Enter", "Tab", "ArrowRight"):  # the skip link, then the switch
        page.keyboard.press(key)
    expect(page.locator("#view-automatic-all-types")).to_be_visible()
    for key in ("Tab", "Tab", "Tab", "Enter", "Enter"):  # the verdict's link, the table, its first column, twice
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


@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (390, "light"), (1280, "dark"), (1280, "light")])
def test_fits_the_screen_with_readable_contrast(visit, width, scheme):
    page = visit(viewport={"width": width, "height": 800}, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    expect(page.locator("nav a").last).to_be_in_viewport(ratio=1)
    expect(page.locator("#view-automatic .sideways")).to_be_visible(visible=width < 600)
    assert page.evaluate(_LOWEST_CONTRAST) >= 4.5
    red = int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0])
    assert (red < 128) == (scheme == "dark")


def test_three_clicks_lead_to_the_edits_that_one_method_loses_to_another(visit):
    page = visit("#automatic?table=automatic-all-types")
    view = page.locator("#view-automatic-all-types")
    view.get_by_role("link", name="where each method loses").click()
    view.get_by_text("Every pair").click()
    link = view.locator(".duels").get_by_title("The edits on which model-10 beats model-9")
    count = int(link.inner_text())
    link.click()
    expect(page.locator("#gallery-count")).to_contain_text(f"{count} of 29 edits")
    expect(page.locator(".edit").first.locator(".output b")).to_have_text(["model-9", "model-10"])
    expect(page.locator(".edit").first).to_be_in_viewport()


def test_the_tables_need_no_script(visit):
    assert names(visit(java_script_enabled=False)) == ["model-10", MARKUP, "model-9"]


def test_a_copy_under_a_subpath_of_a_server_has_every_file(visit, site, tmp_path):
    shutil.copytree(site, tmp_path / "user" / "project")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            base = f"http://127.0.0.1:{server.server_port}/user/project/"
            page = visit("#gallery", base)
            page.locator(".edit img").first.evaluate("image => image.decode()")
            links = page.locator("a:not([href^='#'], [href^='https:'])").evaluate_all("all => all.map(a => a.href)")
            assert len(links) == 21
            assert all(link.startswith(base) and page.request.get(link).ok for link in links)
        finally:
            server.shutdown()
