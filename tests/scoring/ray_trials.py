"""Trials on a two-node Ray cluster whose nodes cannot see the driver's files. test_ray.py runs this, isolated."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from editval.store.cache import Cache
from editval.store.runs import read_run

ADDRESS = "127.0.0.1:6379"
EDITOR = """
import os, time

def edit(image, seed):
    assert not os.path.exists(os.environ["HIDDEN_FROM_NODES"]) or os.environ.get("IS_LOCAL")
    time.sleep(0 if os.environ.get("IS_LOCAL") else 0.5)
    return image.resize((64, 64)).rotate(seed % 360)
"""


def start_node(folder, *options):
    """The driver's folder is covered by an empty one in the node's own mount namespace."""
    ray = [Path(sys.executable).with_name("ray"), "start", "--num-cpus=1", "--object-store-memory=200000000", *options]
    hide = 'mount -t tmpfs none "$0" && exec "$@"'
    subprocess.run(["unshare", "--mount", "sh", "-c", hide, folder, *ray], check=True, cwd="/", stdout=sys.stderr)


def editval(folder, *arguments, **environment):
    given = [*arguments, "--edits", "edits.json", "--images", "images"]
    command = [sys.executable, "-m", "editval", *given]
    return subprocess.Popen(
        command, cwd=folder, env=os.environ | environment, stdout=sys.stderr, stderr=subprocess.PIPE, text=True
    )


def finish(process):
    said = process.communicate()[1]
    assert process.returncode == 0, said
    return said


def until(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()[1]
        time.sleep(0.02)


def busy_workers():
    return [p for p in psutil.process_iter(["cmdline"]) if "".join(p.info["cmdline"] or []).startswith("ray::_Actor")]


def edit_with_a_killed_worker_and_a_killed_driver(folder):
    def images(name):
        return {path.relative_to(folder / name): path.read_bytes() for path in (folder / name).rglob("*.png")}

    (folder / "mine.py").write_text(EDITOR)
    arguments = ("edit", "mine.py:edit", "--seeds", "0,1,2")
    finish(editval(folder, *arguments, "--out", "here", IS_LOCAL="1"))
    driver = editval(folder, *arguments, "--out", "there", "--ray", ADDRESS)
    until(lambda: len(images("there")) >= 3, driver)
    driver.kill()
    until(lambda: not busy_workers(), subprocess.Popen(["sleep", "60"]))
    before = len(images("there"))
    driver = editval(folder, *arguments, "--out", "there", "--ray", ADDRESS)
    until(lambda: len(images("there")) >= before + 3, driver)
    busy_workers()[0].kill()
    said = finish(driver)
    assert "2 workers on a cluster of 2 nodes" in said, said
    assert "worker died" in said, said
    assert images("there") == images("here")
    assert len(json.loads((folder / "there/editval-method.json").read_text())["outputs"]) == len(images("here")) == 18
    print("edited")


def score_with_a_killed_worker(folder):
    driver = editval(folder, "score", "m", "--out", "on-ray", "--ray", ADDRESS)
    with Cache() as cache:
        until(lambda: cache.sizes()["observations"]["entries"], driver)
    max(busy_workers(), key=lambda worker: worker.cpu_percent(0.3)).kill()
    assert "worker died" in finish(driver)
    local, remote = (read_run(folder / name).rows for name in ("local", "on-ray"))
    assert [(r.edit, r.applied, r.clean, r.reason) for r in remote] == [
        (r.edit, r.applied, r.clean, r.reason) for r in local
    ]
    assert [row.confidence for row in remote] == pytest.approx([row.confidence for row in local], abs=1e-3)
    print("scored")


def an_address_with_no_cluster_is_refused(folder):
    driver = editval(folder, "score", "m", "--out", "on-ray", "--ray", ADDRESS)
    assert f"cannot reach Ray at {ADDRESS}" in driver.communicate()[1]
    assert driver.returncode == 2


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    reachable = [name for name, interface in psutil.net_if_stats().items() if interface.isup]
    assert reachable == ["lo"], f"not isolated: {socket.if_nameindex()}"
    work = Path(sys.argv[1])
    os.environ |= {"HIDDEN_FROM_NODES": str(work / "edits.json"), "RAY_USAGE_STATS_ENABLED": "0"}
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    an_address_with_no_cluster_is_refused(work)
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as logs:
        here = "--node-ip-address=127.0.0.1"
        start_node(work, "--head", "--port=6379", "--include-dashboard=false", f"--temp-dir={logs}", here)
        start_node(work, f"--address={ADDRESS}", here)
        edit_with_a_killed_worker_and_a_killed_driver(work)
        score_with_a_killed_worker(work)
