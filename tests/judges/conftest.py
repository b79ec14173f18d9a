from contextlib import ExitStack

import pytest
from chat_server import Trial


@pytest.fixture
def trial(tmp_path):
    with ExitStack() as stack:
        yield Trial(tmp_path, stack)
