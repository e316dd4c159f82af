"""Opens the window in a process of its own.

A window needs the main thread, and a process can open only one. This way also leaves a notebook's
kernel alive if the graphics driver fails.
"""

import subprocess
import sys
import tempfile
import threading

_PROGRAM = """
import signal, sys
from fluxline._native import Scene
signal.signal(signal.SIGINT, signal.SIG_DFL)
try:
    Scene.from_toml(sys.stdin.buffer.read().decode()).window()
except (RuntimeError, ValueError) as error:
    sys.exit(str(error))
"""


def show(scene_file: str, block: bool) -> None:
    with tempfile.TemporaryFile() as scene, tempfile.TemporaryFile() as errors:
        scene.write(scene_file.encode())
        scene.seek(0)
        # In its own session, the window and its unsaved work outlive a Ctrl-C that is meant for us.
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=scene,
            stderr=errors if block else None,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        try:
            if block and process.wait() != 0:
                errors.seek(0)
                message = errors.read().decode(errors="replace").strip()
                raise RuntimeError(message or f"the window ended with status {process.returncode}")
        finally:
            if process.returncode is None:
                threading.Thread(target=process.wait, daemon=True).start()
