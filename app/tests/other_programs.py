#!/usr/bin/env python3
"""Opens Fluxline's files in the programs that people use, at sizes past those programs' limits.

Usage: other_programs.py FLUXLINE

Needs rsvg-convert and pdftoppm, and numpy, pillow, lxml, pikepdf, pandas, vtk and
GridDataFormats from PyPI.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pikepdf
from gridData import Grid
from lxml import etree
from PIL import Image, ImageSequence
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLPolyDataReader

SVG = "{http://www.w3.org/2000/svg}"
# Its scene file is over 10 MB, in as many charges as a figure holds.
CHARGES = 100_000
LABEL = "]]></text> & (\\) 電 🙂"


def fluxline(arguments: str) -> Any:
    command = [sys.argv[1], *arguments.split(), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def pixels(name: str) -> np.ndarray:
    """A figure as Pillow, librsvg or poppler draws it, once lxml or qpdf has accepted it."""
    if name.endswith(".svg"):
        etree.parse(name)
        command = ["rsvg-convert", name, "-o", "seen.png"]
    elif name.endswith(".pdf"):
        with pikepdf.open(name) as pdf:
            assert not pdf.check_pdf_syntax(), name
        command = ["pdftoppm", "-png", "-r", "96", "-singlefile", name, "seen"]
    else:
        with Image.open(name) as image:
            return np.asarray(image.convert("RGB"), dtype=float)
    viewer = subprocess.run(command, check=False, capture_output=True)
    assert viewer.returncode == 0 and not viewer.stderr, viewer
    return pixels("seen.png")


def check_large_scene() -> None:
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(CHARGES, 4)), columns=list("xyzq"))
    table["label"] = LABEL
    table.to_csv("many.csv", index=False)
    scene = fluxline("info many.csv")
    flags = "--size 80x60 --hide lines,charges,labels"
    for command, name in [
        ("render", "many.png"),
        ("render", "many.svg"),
        ("render", "many.pdf"),
        ("animate --frames 1", "moving.png"),
    ]:
        fluxline(f"{command} many.csv -o {name} {flags}")
        assert pixels(name).shape == (60, 80, 3), name
        assert fluxline(f"info {name}") == scene, name
    with pikepdf.open("many.pdf") as pdf:
        assert len(pdf.attachments["scene.toml"].get_file().read_bytes()) > 10**7


def check_odd_label() -> None:
    text = f"title = '{LABEL}'\n[[charge]]\nq = 1\nat = [0, 0]\nlabel = '{LABEL}'\n"
    Path("odd.toml").write_text(text, encoding="utf-8")
    for name in ["odd.svg", "odd.pdf"]:
        fluxline(f"render odd.toml -o {name} --size 400x300")
        pixels(name)
    assert LABEL in [text.text for text in etree.parse("odd.svg").iter(f"{SVG}text")]
    with pikepdf.open("odd.pdf") as pdf:
        assert pdf.docinfo["/Title"] == LABEL


def check_dense_lines() -> None:
    """An image that is too large for one attribute is drawn without seams."""
    fluxline("render quadrupole --colour strength --lines 4000 --size 2100x1575 -o dense.svg")
    fluxline("render quadrupole --colour strength --lines 4000 --size 2100x1575 -o dense.png")
    assert etree.parse("dense.svg").find(f".//{SVG}mask") is not None
    difference = pixels("dense.svg") - pixels("dense.png")
    # The legend and the note are at the bottom, in whatever font the viewer has.
    assert np.abs(difference[:1300].mean(axis=1)).max() < 4


def check_huge_page() -> None:
    fluxline("render dipole -o huge.pdf --size 32000x24000")
    with pikepdf.open("huge.pdf") as pdf:
        width, unit = float(pdf.pages[0].mediabox[2]), float(pdf.pages[0].UserUnit)
    assert width <= 14_400 and width * unit == 24_000


def check_animations() -> None:
    for name in ["turn.gif", "turn.png", "turn"]:
        fluxline(f"animate dipole-3d -o {name} --frames 5 --fps 20 --size 120x90")
    frames = [pixels(str(path)) for path in sorted(Path("turn").iterdir())]
    for name, tolerance in [("turn.gif", 1), ("turn.png", 0)]:
        with Image.open(name) as image:
            for ours, frame in zip(frames, ImageSequence.Iterator(image), strict=True):
                assert np.abs(np.asarray(frame.convert("RGB")) - ours).mean() <= tolerance, name
                assert frame.info["duration"] == 50, name


def check_grids() -> None:
    Path("pair.pqr").write_text("ATOM 1 C CO 1 0 0 0 0.5 1.7\nATOM 2 O CO 1 1.2 0.7 0.3 -1 1.5\n")
    for name in ["pair.dx", "pair.vti"]:
        fluxline(f"grid pair.pqr --step 1 -o {name}")
    grid, node = Grid("pair.dx"), (7, 11, 16)
    at = ",".join(map(str, grid.origin + grid.delta * node))
    volts = fluxline(f"probe pair.pqr --at={at}")[0]["potential"]
    assert np.isclose(grid.grid[node] * 0.0256926, volts, rtol=1e-4)
    reader = vtkXMLImageDataReader()
    reader.SetFileName("pair.vti")
    reader.Update()
    assert np.isclose(reader.GetOutput().GetScalarComponentAsDouble(*node, 0), volts, rtol=1e-4)
    grid.export("theirs.dx")
    assert np.isclose(fluxline(f"probe theirs.dx --at={at}")[0]["potential"], volts, rtol=1e-4)


def check_lines() -> None:
    for name in ["lines.npz", "lines.csv", "lines.vtp"]:
        count = fluxline(f"trace dipole-3d --lines 2000 -o {name}")["lines"]
    knots, table = np.load("lines.npz"), pd.read_csv("lines.csv")
    reader = vtkXMLPolyDataReader()
    reader.SetFileName("lines.vtp")
    reader.Update()
    polylines, starts = reader.GetOutput(), table.groupby("line").first()
    assert polylines.GetNumberOfLines() == len(starts) == count
    points = vtk_to_numpy(polylines.GetPoints().GetData())
    assert np.allclose(points, table[list("xyz")], atol=1e-5)
    assert np.allclose(knots["points"][knots["offsets"][:-1]], starts[list("xyz")], atol=1e-5)
    for sinks in [vtk_to_numpy(polylines.GetCellData().GetArray("sink")), starts["sink"]]:
        assert np.array_equal(sinks, knots["sink"])


def check_clipped_lines() -> None:
    fluxline("trace dipole-3d -o clipped.vtp --clip 0,0,0,1.5")
    reader = vtkXMLPolyDataReader()
    reader.SetFileName("clipped.vtp")
    reader.Update()
    lines = reader.GetOutput()
    points = vtk_to_numpy(lines.GetPoints().GetData()).astype(float)
    assert abs(np.linalg.norm(points, axis=1).max() - 1.5) < 1e-5
    offsets = [points - [x, 0, 0] for x in (-1, 1)]
    plus, minus = [np.linalg.norm(offset, axis=1) for offset in offsets]
    clear = np.minimum(plus, minus) > 0.05
    a, b = plus[clear], minus[clear]
    field = offsets[0][clear] / a[:, None] ** 3 - offsets[1][clear] / b[:, None] ** 3
    for name, exact in [
        ("potential", 1 / a - 1 / b),
        ("field_strength", np.linalg.norm(field, axis=1)),
    ]:
        values = vtk_to_numpy(lines.GetPointData().GetArray(name))[clear]
        assert np.allclose(values, 8.987552 * exact, rtol=1e-3, atol=1e-3), name


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.argv[1] = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for check in [
            check_odd_label,
            check_huge_page,
            check_animations,
            check_grids,
            check_lines,
            check_clipped_lines,
            check_large_scene,
            check_dense_lines,
        ]:
            print(check.__name__, flush=True)
            check()


if __name__ == "__main__":
    main()
