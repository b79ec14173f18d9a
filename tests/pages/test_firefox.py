"""The report's main paths in Firefox, driven through its Marionette port. Playwright drives only its own build."""

import json
import shutil
import socket
import subprocess
import time

import pytest
from pages.sites import official_site

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="needs Firefox")


def eventually(find, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Marionette:
    """Each message is its length, a colon and JSON."""

    def __init__(self, stream):
        self._stream = stream
        self._read()
        self("NewSession")

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def __call__(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert not error, error
        return result["value"] if isinstance(result, dict) and "value" in result else result

    def evaluate(self, expression):
        return self("ExecuteScript", script=f"const $ = (s) => document.querySelector(s); return {expression}", args=[])

    def wait(self, expression):
        eventually(lambda: self.evaluate(expression), 20)

    def click(self, selector):
        self.evaluate(f"$({json.dumps(selector)}).scrollIntoView({{block: 'center'}})")
        (element,) = self("FindElement", using="css selector", value=selector).values()
        self("ElementClick", id=element)


@pytest.fixture
def firefox(tmp_path):
    profile = tmp_path / "profile"
    profile.mkdir()
    preferences = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
    }
    (profile / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in preferences.items()))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile, "about:blank"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port_file = profile / "MarionetteActivePort"
            port = int(eventually(lambda: port_file.exists() and port_file.read_text()))
            with socket.create_connection(("127.0.0.1", port), timeout=60) as link, link.makefile("rwb") as stream:
                yield Marionette(stream)
        finally:
            process.terminate()


def test_tables_gallery_back_and_downloads(firefox, tmp_path):
    site = official_site(tmp_path)
    firefox("Navigate", url=f"{site.as_uri()}/index.html")
    firefox.click("input[value=clean-success]")
    firefox("Refresh")
    firefox.wait("$('#view-automatic').hidden && !$('#view-clean-success').hidden")
    firefox.click("#view-clean-success thead th:nth-child(6) button")
    firefox.wait("$('#view-clean-success tr[data-name]').dataset.name === 'model-9'")
    sorted_table = firefox.evaluate("location.hash")
    assert sorted_table.startswith("#automatic?") and "table=clean-success" in sorted_table

    firefox.click("#view-clean-success .downloads a[href$='.md']")
    saved = tmp_path / "clean-success.md"
    eventually(lambda: saved.exists() and saved.read_bytes() == (site / "tables" / saved.name).read_bytes())

    firefox.click("#view-clean-success td a")
    firefox.wait("$('#gallery-count').textContent === '4 of 29 edits, 4 outputs.' && $('.edit img').naturalWidth")
    firefox.click(".edit:nth-child(3) .output button")
    firefox.wait("$('#viewer').open && location.hash.includes('picture=')")
    place = firefox.evaluate("scrollY")
    firefox("Back")
    firefox.wait(f"!$('#viewer').open && Math.abs(scrollY - {place}) < 2")
    firefox("Back")
    firefox.wait(f"location.hash === {json.dumps(sorted_table)} && scrollY < {place} / 4")

    firefox.evaluate("$('#view-clean-success .ranked tr:last-child').scrollIntoView()")
    firefox.wait("Math.abs($('#view-clean-success thead').getBoundingClientRect().top - $('nav').offsetHeight) < 2")
