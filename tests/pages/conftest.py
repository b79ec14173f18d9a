"""Reports in real Chromium. A visit also fails on a console error, a broken file or an outside request."""

import pytest
from pages.sites import free_text_site, official_site
from study_support import chromium


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    return official_site(tmp_path_factory.mktemp("official"))


@pytest.fixture(scope="session")
def free_text(tmp_path_factory):
    return f"{free_text_site(tmp_path_factory.mktemp('free')).as_uri()}/"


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
