"""The interpreter's lock, Ctrl-C, forks and the window, each in a process of its own."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import fluxline
import pytest
from support import COMMAND

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, fork and X11")

# Every job would take many minutes, so this limit only keeps a failure from hanging the tests.
TIMEOUT = 60
# The timer's thread can send the signal only if the call has released the interpreter's lock.
INTERRUPTED = """
import os, signal, threading
import fluxline, numpy as np
signal.signal(signal.SIGINT, signal.default_int_handler)
cloud = np.random.default_rng(0).uniform(-1, 1, (500_000, 4))
many, few = fluxline.Scene(cloud), fluxline.Scene(cloud[:200])
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {call}
except KeyboardInterrupt:
    print("interrupted", len(few.trace(seeds=[0, 0, 0])))
"""


def python(program: str) -> str:
    arguments = [sys.executable, "-c", program]
    return subprocess.check_output(arguments, text=True, timeout=TIMEOUT).strip()


@pytest.mark.parametrize(
    "call",
    [
        "many.field(np.tile(cloud[:, 1:], (4, 1)), exact=True)",
        "many.at_charges()",
        "few.trace(2e7, backend='cpu', memory='64MiB')",
        "sum(map(len, few.stream(2e7, backend='cpu', memory='64MiB')))",
        "few.export_lines('lines.npz', lines=2e7, backend='cpu')",
        "few.animate('orbit.gif', frames=10_000)",
    ],
)
def test_ctrl_c_stops_a_call_and_leaves_no_file(call: str) -> None:
    assert python(INTERRUPTED.format(call=call)) == "interrupted 1"
    assert list(Path().iterdir()) == []


def test_a_fork_is_refused_and_does_not_hang() -> None:
    program = """
import os, fluxline
scene = fluxline.load("dipole")
scene.trace()
if os.fork() == 0:
    try:
        scene.trace()
    except RuntimeError as error:
        print(error)
else:
    os.wait()
"""
    assert "spawn" in python(program)


def test_a_stream_that_is_left_open_lets_python_exit() -> None:
    program = """
import fluxline
stream = fluxline.load("dipole-3d").stream(1e6, memory="4MiB")
print(len(next(stream)) > 0)
"""
    assert python(program) == "True"


def test_show_says_when_there_is_no_display(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(RuntimeError, match="no display"):
        fluxline.load("dipole").show()


@pytest.mark.skipif(
    not (os.environ.get("DISPLAY") and shutil.which("xdotool")), reason="needs X11 and xdotool"
)
@pytest.mark.parametrize(
    "arguments",
    [
        [COMMAND, "dipole"],
        [sys.executable, "-c", "import fluxline; fluxline.load('dipole').show()"],
    ],
    ids=["command", "show"],
)
def test_the_window_opens_and_quits(arguments: list[str], tmp_path: Path) -> None:
    own_folders = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE")}
    process = subprocess.Popen(arguments, env=os.environ | own_folders)
    try:
        search = ["xdotool", "search", "--sync", "--onlyvisible", "--name", "Fluxline$"]
        window = subprocess.check_output(search, text=True, timeout=TIMEOUT).split()[0]
        deadline = time.monotonic() + TIMEOUT
        while process.poll() is None and time.monotonic() < deadline:
            subprocess.run(["xdotool", "windowfocus", window, "key", "ctrl+q"], check=False)
            time.sleep(0.5)
        assert process.returncode == 0
    finally:
        process.send_signal(signal.SIGKILL)
