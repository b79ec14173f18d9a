import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which is not part of the repository."""
    if not (SHARED / "calibration").is_dir():
        pytest.skip("needs the published edit list and the calibration sets in ../shared")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """One cache for the suite, apart from the user's, and no download from a real address."""
    os.environ["EDITVAL_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["EDITVAL_EDITS_URL"] = "http://127.0.0.1:1/object.json"
    os.environ["EDITVAL_PHOTOS_URL"] = "http://127.0.0.1:1/train2017"
    os.environ["EDITVAL_IMGEDIT_URL"] = "http://127.0.0.1:1/basic_edit.json"
    for protocol in ("VIESCORE", "IMGEDIT"):
        os.environ[f"EDITVAL_{protocol}_RUBRIC_URL"] = "http://127.0.0.1:1/rubric"


#: These start first, so that no process is left to run one of them alone at the end.
SLOW_FILES = (
    "test_ray.py",
    "test_calibration.py",
    "test_score.py",
    "test_standard.py",
    "test_browser.py",
    "test_demo.py",
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: (*SLOW_FILES, item.path.name).index(item.path.name))
