"""The rating site and the crowd template in real Chromium."""

import csv
from string import Template
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from study_support import (
    EDITORS,
    PAIRS_ON_PAPER,
    RIGHT,
    careful_answer,
    chromium,
    crowd_rows,
    import_rows,
    make_pairwise_study,
    make_run,
    make_study,
    pairs_found,
    pool_of,
    serving,
    site_in_a_thread,
    site_task,
)

from editval import report
from editval.api import study as api
from editval.api.submit import submit
from editval.study.database import stored_ratings
from editval.study.folder import Check, image_path, write_design
from editval.study.site.pool import HOLD_SECONDS

DESKTOP = {"viewport": {"width": 1366, "height": 700}}
PHONE = {"viewport": {"width": 320, "height": 700}, "is_mobile": True, "has_touch": True}
SMALL_PHONE = PHONE | {"viewport": {"width": 360, "height": 640}}
MARKUP = '</strong><img src=x onerror="alert(1)"> & ${prompt} 🐕'


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_page(browser):
    """Each page is another person's browser. A script error or a dialog in any of them fails the test."""
    contexts, problems = [], []

    def make(device=DESKTOP):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        return page

    yield make
    for context in contexts:
        context.close()
    assert problems == []


def settled(page):
    page.wait_for_function("() => !document.getElementById('ev-task').inert")


def begin(page, link):
    page.goto(link)
    page.get_by_role("button", name="Start rating").click()
    settled(page)
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        if key in ("Enter", "b"):
            settled(page)


def by_keys(page, answers):
    page.keyboard.type("".join(str(answer + 1) for answer in answers) + "\n")
    settled(page)


def by_touch(page, answers):
    for number, answer in enumerate(answers, start=1):
        page.locator(f"label:has([name=q{number}][value='{answer}'])").tap()
    page.get_by_role("button", name="Next").tap()
    settled(page)


def ticked(page):
    return [int(box.input_value()) for box in page.locator("input:checked").all()]


#: The three careful raters' q1 for each method, type and photo, and the item's score.
PAPER = {
    ("painter", "object_addition", "1"): ((3, 3, 2), 1),
    ("painter", "object_addition", "2"): ((2, 1, 2), 1),
    ("painter", "size", "1"): ((3, 0, 1), 0),
    ("painter", "size", "2"): ((0, 2, 3), 1),
    ("smudger", "object_addition", "1"): ((1, 1, 1), 0),
    ("smudger", "object_addition", "2"): ((2, 2, 0), 1),
    ("smudger", "size", "1"): ((0, 0, 3), 0),
    ("smudger", "size", "2"): ((1, 2, 0), 0),
}


_SHOWN = """() => document.getElementById("ev-task").checkVisibility() && {
    address: document.getElementById("ev-edited").src,
    prompt: document.getElementById("ev-prompt").textContent,
}"""


def test_raters_finish_a_study_and_the_report_shows_the_score_on_paper(tmp_path, new_page):
    make_study(tmp_path, {"object_addition": ["ball"], "size": ["small"]})
    study = tmp_path / "study"

    def work(page, answer, careful=None):
        while shown := page.evaluate(_SHOWN):
            task = site_task(pool, shown["address"])
            assert shown["prompt"] == task.prompt
            if careful is None:
                answer(page, (3, 3, 3))
            elif isinstance(task, Check):
                answer(page, RIGHT[task.kind])
            else:
                answer(page, (PAPER[task.method, task.edit_type, task.image_id][0][careful], 2, 1))
        expect(page.locator("#thanks")).to_contain_text("all 12 of your ratings")
        return page

    options = ("--invite", "invited-rater", "--completion-code", "C0DE", "--per-rater", 8)
    with serving(study, *options) as (_, links), pool_of(study) as pool:
        work(begin(new_page(), links["invitation"]), by_keys)  # fails the checks, so three more are needed
        work(begin(new_page(), links["invitation"]), by_keys, 0)
        work(begin(new_page(PHONE), links["personal"]["invited-rater"]), by_touch, 1)
        prolific = links["prolific"].replace("{{%", "id-").replace("%}}", "")
        paid = work(begin(new_page(), prolific), by_keys, 2)
        expect(paid.get_by_role("link", name="Return to Prolific")).to_have_attribute(
            "href", "https://app.prolific.com/submissions/complete?cc=C0DE"
        )
        page = begin(new_page(), links["invitation"])
        expect(page.get_by_text("Nothing to rate just now")).to_be_visible()
        page.goto(links["owner"])
        expect(page.locator("#done")).to_have_text("24 of 24 ratings.")
        expect(page.locator("#raters li", has_text="id-PROLIFIC")).to_contain_text("Finished.")
        secrets = [links[key][-32:] for key in ("owner", "invitation")]

    run = make_run(tmp_path, lambda *_: True)
    report(run, tmp_path / "report", study=study)
    page.goto((tmp_path / "report/index.html").as_uri())
    for method, scores in {"painter": ["1.00", "0.50", "0.75"], "smudger": ["0.50", "0.00", "0.25"]}.items():
        row = page.locator(f"#view-human tr[data-name={method}]")
        expect(row).to_be_visible()
        expect(row.locator(".score")).to_have_text(scores)
        assert scores[:2] == [
            f"{sum(PAPER[method, name, photo][1] for photo in '12') / 2:.2f}" for name in ("object_addition", "size")
        ]
    submit(run, tmp_path / "submission.json", study=study)
    published = b"".join(path.read_bytes() for path in [*tmp_path.glob("report/**/*.*"), tmp_path / "submission.json"])
    assert not [word for word in ("invited-rater", "id-PROLIFIC", "rater 1", *secrets) if word.encode() in published]


@pytest.fixture(scope="module")
def links(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    make_study(folder, {"object_addition": [MARKUP]}, photos=4, methods=["smudger"], raters=50, checks=0)
    with site_in_a_thread(folder / "study") as (_, links):
        yield links


def test_keys_going_back_and_resuming(links, new_page):
    page = begin(new_page(), links["invitation"])
    assert MARKUP in page.text_content("#ev-prompt")
    press(page, "1", "Enter")
    expect(page.get_by_text("Please answer every question")).to_be_visible()
    press(page, "4", "Backspace", "2", "3", "Enter")
    by_keys(page, (3, 3, 3))
    assert (page.text_content("#count"), ticked(page)) == ("Item 3 of 4", [])
    press(page, "2", "b", "b")
    assert (page.text_content("#count"), ticked(page)) == ("Item 1 of 4", [0, 1, 2])
    press(page, "4")
    page.get_by_role("button", name="To item 3").click()
    settled(page)
    assert (page.text_content("#count"), ticked(page)) == ("Item 3 of 4", [1])
    page.get_by_role("button", name="Instructions").click()
    page.get_by_role("button", name="Back to rating").click()
    assert ticked(page) == [1]

    elsewhere = new_page()
    elsewhere.goto(page.url)
    expect(elsewhere.locator("#count")).to_have_text("Item 3 of 4")
    press(elsewhere, "b", "b")
    assert ticked(elsewhere) == [3, 1, 2]


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_pictures_stand_side_by_side_undistorted_and_zoom(links, new_page, device):
    page = begin(new_page(device), links["invitation"])
    assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]
    page.locator("#next").scroll_into_view_if_needed()
    source, edited = (page.locator(name) for name in ("#ev-original", "#ev-edited"))
    left, right = source.bounding_box(), edited.bounding_box()
    assert left["y"] == right["y"] >= 0
    assert left["x"] + left["width"] <= right["x"]
    expect(edited).to_have_css("object-fit", "contain")
    source.click()
    for button in page.locator(".ev-tools button").all():
        expect(button).to_be_in_viewport(ratio=1)
    large = page.locator(".ev-view img")
    fitted = large.bounding_box()
    assert fitted["width"] > left["width"]
    page.get_by_role("button", name="Zoom in", exact=True).click()
    assert large.bounding_box()["width"] == pytest.approx(1.6 * fitted["width"], abs=2)
    assert large.bounding_box()["width"] / large.bounding_box()["height"] == pytest.approx(64 / 48, abs=0.01)
    press(page, " ", "1")
    assert (large.get_attribute("alt"), ticked(page)) == ("Edited image", [])
    press(page, "Escape")
    by_keys(page, (1, 1, 1))
    assert page.text_content("#count") == "Item 2 of 4"


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_nothing_covers_the_instructions_and_enter_starts(links, new_page, device):
    page = new_page(device)
    page.goto(links["invitation"])
    saving = page.locator("#saving")
    saving.evaluate("paragraph => paragraph.scrollIntoView(false)")
    text, button = saving.bounding_box(), page.locator("#start").bounding_box()
    assert text["y"] + text["height"] <= button["y"]
    expect(page.get_by_text("its loss is no fault")).to_be_visible()
    press(page, "Enter")
    assert (page.text_content("#count"), page.text_content("#hint")) == ("Item 1 of 4", "")


def saved(study):
    return [rating.answers for rating in stored_ratings(study)]


def test_a_changed_answer_and_a_half_answered_item_outlast_a_reload(tmp_path, new_page):
    make_study(tmp_path, checks=0)
    with site_in_a_thread(tmp_path / "study", per_rater=2) as (_, links):
        page = begin(new_page(), links["invitation"])
        by_keys(page, (0, 0, 0))
        press(page, "2", "b")
        with page.expect_request_finished(lambda request: request.url.endswith("/ratings")):
            press(page, "4")
        page.wait_for_function("() => dispatchEvent(new Event('beforeunload', {cancelable: true}))")
        page.reload()
        expect(page.locator("#count")).to_have_text("Item 2 of 2")
        assert (saved(tmp_path / "study"), ticked(page)) == ([(3, 0, 0)], [1])
        by_keys(page, (1, 1, 1))
        expect(page.locator("#thanks")).to_be_visible()
        press(page, "b")
        assert (page.text_content("#count"), ticked(page)) == ("Item 2 of 2", [1, 1, 1])


def test_a_page_left_open_elsewhere_overwrites_nothing(tmp_path, new_page):
    make_study(tmp_path, checks=0)
    with site_in_a_thread(tmp_path / "study") as (_, links):
        left_open, in_use = begin(new_page(), links["invitation"]), new_page()
        by_keys(begin(in_use, left_open.url), (3, 3, 3))
        by_keys(left_open, (0, 0, 0))
        expect(left_open.get_by_text("You had already rated that item")).to_be_visible()
        assert (left_open.text_content("#count"), saved(tmp_path / "study")) == ("Item 2 of 8", [(3, 3, 3)])
        by_keys(in_use, (2, 2, 2))
        left_open.evaluate("dispatchEvent(new Event('focus'))")
        expect(left_open.locator("#count")).to_have_text("Item 3 of 8")


def test_a_late_answer_is_stored_after_its_item_has_gone_to_others(tmp_path, new_page):
    make_study(tmp_path, {"color": ["red"]}, methods=["painter"], photos=1, raters=1, checks=0)
    now = [0]
    with site_in_a_thread(tmp_path / "study", clock=lambda: now[0]) as (pool, links):
        slow = begin(new_page(), links["invitation"])
        now[0] += HOLD_SECONDS
        pool.rate(other := pool.admit("link"), pool.next_turn(other).ticket, (0, 0, 0))
        assert slow.request.post(f"{slow.url}next").json()["done"]  # as when they open their link in another tab
        by_keys(slow, (3, 2, 1))
        expect(slow.locator("#thanks")).to_be_visible()
    assert saved(tmp_path / "study") == [(3, 2, 1), (0, 0, 0)]


def test_lost_and_damaged_pictures_are_skipped_and_no_main_object_means_two_questions(tmp_path, new_page):
    design = make_study(tmp_path, {"object_replacement": ["cat"]}, methods=["painter"], photos=3, checks=0)
    study = tmp_path / "study"
    with site_in_a_thread(study) as (_, links):
        image_path(study, design.items[0].id).unlink()
        image_path(study, design.items[1].id).write_text("cut off")
        page = begin(new_page(), links["invitation"])
        expect(page.locator("fieldset:visible")).to_have_count(2)
        expect(page.get_by_text("Main object", exact=True)).to_be_hidden()
        by_keys(page, (3, 1))
        expect(page.locator("#thanks")).to_contain_text("all 1 of")
    assert [(rating.item, rating.answers) for rating in stored_ratings(study)] == [(design.items[2].id, (3, None, 1))]


def test_the_owner_sees_and_overrules_a_flag_on_a_phone(tmp_path, new_page):
    design = make_study(tmp_path, raters=1)
    import_rows(tmp_path / "study", crowd_rows(design, "W" * 60, lambda _: (3, 3, 3), lambda _: (3, 3, 3)))
    with site_in_a_thread(tmp_path / "study") as (_, links):
        page = new_page(PHONE)
        page.goto(links["owner"])
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
        page.locator("#raters").scroll_into_view_if_needed()
        expect(page.get_by_text("failed checks", exact=True)).to_be_in_viewport(ratio=1)
        page.get_by_role("button", name="Count anyway").tap()
        expect(page.locator("#raters")).to_contain_text("Counted by your decision")
        expect(page.locator("#done")).to_have_text("8 of 8 ratings.")


def test_three_raters_compare_three_editors_across_a_killed_server(tmp_path, new_page):
    make_pairwise_study(tmp_path)
    study = tmp_path / "study"

    def choice(page, rater):
        return careful_answer(site_task(pool, page.url + page.get_attribute("#ev-left", "src")), rater)

    def by_arrows(page):
        page.keyboard.press(("ArrowLeft", "ArrowDown", "ArrowRight")[choice(page, 0)])
        page.keyboard.press("Enter")

    def by_tapping(page):
        page.get_by_text(("Left", "About the same", "Right")[choice(page, 1)], exact=True).locator(
            "visible=true"
        ).last.tap()
        page.get_by_role("button", name="Next").tap()

    def always_left(page):
        page.keyboard.press("1")
        page.keyboard.press("Enter")

    with pool_of(study) as pool:
        with serving(study) as (site, links):
            ways = ((always_left, DESKTOP), (by_arrows, DESKTOP), (by_tapping, SMALL_PHONE))
            raters = [(answer, begin(new_page(device), links["invitation"])) for answer, device in ways]
            for answer, page in raters * 2:
                answer(page)
                settled(page)
            site.kill()
        for answer, page in raters:
            answer(page)
            expect(page.get_by_text("The study cannot be reached")).to_be_visible()
        with serving(study, port=urlsplit(links["url"]).port):
            for _, page in raters:
                expect(page.locator("#count")).to_contain_text("Item 4 of", timeout=30_000)
            for answer, page in raters:
                while page.is_visible("#ev-task"):
                    answer(page)
                    settled(page)
                expect(page.locator("#thanks")).to_be_visible()

    results = api.results(study)
    assert [rater["counted"] for rater in results["raters"]] == [False, True, True]
    assert (pairs_found(results), results["provisional"]) == (PAIRS_ON_PAPER, False)
    page = raters[0][1]
    page.goto(report(make_run(tmp_path, lambda *_: True, EDITORS), tmp_path / "report", study=study).as_uri())
    page.get_by_role("radio", name="Side by side").check()
    row = page.locator("#view-human-pairs tr[data-name='painter against smudger']")
    expect(row.locator(".score")).to_have_text(["4", "1", "1", "0.75"])


def test_the_zoom_flips_between_the_three_pictures(tmp_path, new_page):
    make_pairwise_study(tmp_path, checks=0)
    with site_in_a_thread(tmp_path / "study") as (_, links):
        page, seen = begin(new_page(), links["invitation"]), []
        for key in ("z", " ", " ", " "):
            press(page, key)
            seen.append(page.get_attribute(".ev-view img", "src"))
        assert seen == [page.url + page.get_attribute(f"#ev-{n}", "src") for n in ("left", "right", "original", "left")]


@pytest.mark.parametrize("pairwise", [False, True])
def test_a_long_instruction_leaves_every_answer_within_reach_on_a_phone(tmp_path, new_page, pairwise):
    design = make_study(tmp_path, checks=0, pairwise=pairwise)
    for task in design.shown_items:
        task.prompt = "Make everything in the picture rather wider. " * 20
    write_design(tmp_path / "study", design)
    with site_in_a_thread(tmp_path / "study") as (_, links):
        page = begin(new_page(SMALL_PHONE), links["invitation"])
        for label in page.locator("fieldset label").all():
            label.tap(timeout=10_000)  # which waits until nothing covers it
        page.get_by_role("button", name="Next").tap(timeout=10_000)
        expect(page.locator("#count")).to_contain_text("Item 2 of")


def test_the_crowd_template_keeps_prompts_as_text_and_needs_its_images(tmp_path, new_page):
    design = make_study(tmp_path, {"object_addition": [MARKUP]}, checks=0)
    out = tmp_path / "study/export"
    api.export(tmp_path / "study", "http://127.0.0.1:1")
    with (out / "batch-001.csv").open(encoding="utf-8") as file:
        row = next(csv.DictReader(file))
    page = new_page()

    def show(cells):
        filled = Template((out / "template.html").read_text("utf-8")).safe_substitute(cells)
        (out / "task.html").write_text(
            f"<!doctype html><meta charset=utf-8><form>{filled}<textarea></textarea><input id=note></form>", "utf-8"
        )
        page.goto((out / "task.html").as_uri())

    cells = {name: cell.removeprefix("http://127.0.0.1:1/") for name, cell in row.items()}
    show(cells)
    assert page.text_content("#ev-prompt") == design.tasks[0].prompt
    for field, typed in (("textarea", "z12\n"), ("#note", "z12")):
        page.locator(field).press_sequentially(f"{typed}3")
        page.keyboard.press("Backspace")
        assert (page.input_value(field), ticked(page)) == (typed, [])
    page.click("#ev-prompt")
    for key in ("3", "Enter", "Escape", "2", "1", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url("**/task.html?q1=2&q2=1&q3=0")
    show(cells | {"class_name": ""})
    for key in ("4", "2", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url("**/task.html?q1=3&q3=1")
    show(cells | {"url_edit": "gone.png"})
    expect(page.get_by_text("An image did not load")).to_be_visible()
    expect(page.locator("#submitButton")).to_be_disabled()
