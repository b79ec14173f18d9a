"""Runs the trials of ray_trials.py on a real two-node cluster.

Ray contacts cloud metadata addresses when it starts, so it starts only in a network namespace with nothing but
loopback.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import ADD_CAT, ADD_CUP, CAT_ON_TOP, ENLARGE, MOVE_LEFT, REPLACE, edited, write_set

import editval
from editval.cli.options import with_ray_address

# New process ids too, so that no node outlives the test.
ISOLATED = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.mark.parametrize(
    ("given", "meant"),
    [("--ray", "--ray="), ("--ray --out x", "--ray= --out x"), ("--ray mine", "--ray= mine")]
    + [(f"--ray {address}",) * 2 for address in ("auto", "127.0.0.1:6379", "ray://localhost:10001")],
)
def test_the_address_is_optional(given, meant):
    assert with_ray_address(given.split()) == meant.split()


def test_a_two_node_cluster(tmp_path):
    pytest.importorskip("ray")
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("Ray is started only in a network namespace, which needs Linux, root, `unshare` and `ip`")
    edits = (ADD_CAT, ADD_CUP, CAT_ON_TOP, ENLARGE, MOVE_LEFT, REPLACE)
    folders, benchmark = write_set(tmp_path, {"m": {edit: edited(edit) for edit in edits}})
    editval.score(folders, tmp_path / "local", **benchmark)  # this also downloads the models
    trials = [sys.executable, Path(__file__).with_name("ray_trials.py"), tmp_path]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "EDITVAL_CACHE": str(tmp_path / "cache")}
    done = subprocess.run([*ISOLATED, *trials], env=offline, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.split()[-2:] == ["edited", "scored"]
