"""Electric fields and field lines of charges, conductors, dielectrics and molecules.

>>> import fluxline
>>> scene = fluxline.Scene([[-1, 0, 0, 1], [1, 0, 0, -1]], model="3d")
>>> scene.field([0, 0, 0]).round(2)
array([17.98,  0.  ,  0.  ])

Lengths and charges are in the scene's units, by default metres and nanocoulombs. Fields,
potentials, forces, energies and capacitances are in SI units.
"""

import json
import os
from pathlib import Path
from typing import Any

from . import _native
from ._lines import Lines
from ._native import FluxlineWarning, __version__
from ._scene import Scene, load

__all__ = ["FluxlineWarning", "Lines", "Scene", "__version__", "devices", "load", "presets"]

# The program looks for the empty web page beside its executable, which here is Python's.
if (_page := Path(__file__).with_name("fluxline.html")).is_file():
    os.environ.setdefault("FLUXLINE_WEB_PAGE", str(_page))


def presets() -> list[dict[str, str]]:
    """The `name`, `title` and `description` of each built-in scene. `load` opens one by name."""
    listed: list[dict[str, str]] = json.loads(_native.run("presets"))
    return listed


def devices() -> list[dict[str, Any]]:
    """The CPU and any CUDA devices, with the processes that hold or wait for their memory."""
    listed: list[dict[str, Any]] = json.loads(_native.run("devices"))
    return listed
