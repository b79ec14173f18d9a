"""Take the README's picture of a report.

python scripts/screenshot_report.py editval-demo/report [--out docs/report.png]

The picture is the top of the page, with the first edits of the gallery moved up under the leaderboard.
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

_ONLY_THE_TOP = """
    #human, #charts, #provenance, #more, footer, .gaps, tbody.quoted, tbody.controls { display: none }
    #gallery { min-height: 0; margin: 1.5rem 0 }
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("report", type=Path, help="the folder with index.html")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "report.png")
    parser.add_argument("--edits", type=int, default=1, help="how many edits of the gallery to show")
    parser.add_argument("--filter", default="", help="the gallery's filters, as in type=size&verdict=applied")
    options = parser.parse_args()
    index = (options.report / "index.html").absolute()
    if not index.is_file():
        parser.error(f"{index} does not exist; write it with `editval report`")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1240, "height": 600}, device_scale_factor=1.25, color_scheme="light")
        page.goto(f"{index.as_uri()}#gallery?{options.filter}")
        page.add_style_tag(content=f"{_ONLY_THE_TOP} .edit:nth-child(n+{options.edits + 1}) {{ display: none }}")
        page.evaluate("Promise.all([...document.images].map(i => (i.loading = 'eager', i.decode())))")
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=options.out, full_page=True)
        browser.close()
    print(f"Wrote {options.out}")


if __name__ == "__main__":
    main()
