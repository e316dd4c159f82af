"""The methods that run commands, and the `fluxline` command in the wheel."""

import json
import subprocess
from pathlib import Path

import fluxline
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import COMMAND, COULOMB, DIPOLE, EPSILON_0, command


def test_a_sphere_has_its_capacitance() -> None:
    sphere = fluxline.Scene(conductors=[{"radius": 2, "potential": 1}], length_unit="cm")
    assert_allclose(sphere.capacitance(), [[0.02 / COULOMB]], rtol=5e-4)


def test_a_ground_plane_pulls_as_an_image_would() -> None:
    scene = fluxline.Scene([[0, 1, 0, 1]], conductors=[{"shape": "plane", "potential": 0}])
    forces, pull = scene.forces(), COULOMB * 1e-18 / 4
    assert_allclose(forces["charges"] / pull, [[0, -1, 0]], atol=1e-3)
    assert_allclose(forces["conductors"] / pull, [[0, 1, 0]], atol=1e-3)
    assert forces["dielectrics"].shape == (0, 3)


def test_the_flux_is_the_enclosed_charge() -> None:
    report = fluxline.Scene(DIPOLE, "3d").gauss(sphere=(-1, 0, 0, 0.5))
    assert report["flux"] == pytest.approx(1e-9 / EPSILON_0)


def test_reports_are_those_of_the_command() -> None:
    scene = fluxline.load("like-charges")
    assert scene.info(nulls=True) == json.loads(
        command("info", "like-charges", "--nulls", "--json")
    )
    assert fluxline.presets() == json.loads(command("presets", "--json"))


@pytest.mark.parametrize("name", ["figure.png", "figure.svg", "figure.pdf"])
def test_a_figure_is_that_of_the_command_and_reopens(name: str) -> None:
    scene = fluxline.load("dipole")
    report = scene.render(name, size=(300, 200), show=["nulls", "equipotentials"], zoom=1.5)
    flags = ["--size", "300x200", "--show", "nulls,equipotentials", "--zoom", "1.5"]
    command("render", "dipole", "-o", f"other-{name}", *flags)
    assert (report["width"], report["height"]) == (300, 200)
    assert Path(name).read_bytes() == Path(f"other-{name}").read_bytes()
    assert_allclose(fluxline.load(name).charges, scene.charges)


def test_grids_plots_meshes_and_animations_are_written() -> None:
    scene = fluxline.Scene(DIPOLE, "3d")
    scene.grid("potential.cube", step=0.3)
    scene.plot("along.csv", along=[(0, 1, 0), (2, 1, 0)])
    scene.render("scene.glb", lines=10)
    scene.animate("orbit.gif", frames=2, size=(64, 64), lines=10, from_=(30, 20))
    assert Path("scene.glb").read_bytes().startswith(b"glTF")
    assert Path("orbit.gif").read_bytes().startswith(b"GIF89a")
    assert Path("potential.cube").stat().st_size > 1000
    last = np.loadtxt("along.csv", delimiter=",", skiprows=1)[-1]
    assert np.isclose(last, scene.potential([2, 1, 0])).any()


@pytest.mark.skipif(
    not Path(fluxline.__file__).with_name("fluxline.html").exists(),
    reason="this wheel was built without the empty web page",
)
def test_the_wheels_own_page_is_exported() -> None:
    fluxline.Scene(DIPOLE, title="Lesson one").render("lesson.html")
    command("render", "lesson-gauss", "-o", "gauss.html")
    assert "Lesson one" in Path("lesson.html").read_text(encoding="utf-8")
    assert Path("gauss.html").stat().st_size > 1 << 20


def test_jupyter_shows_a_picture() -> None:
    from IPython.core.formatters import DisplayFormatter

    formats, _ = DisplayFormatter().format(fluxline.load("dipole"))
    assert set(formats) == {"text/plain", "image/png"}
    assert len(formats["image/png"]) > 10_000


def test_the_command_has_its_version_and_exit_statuses() -> None:
    assert command("--version").split() == ["fluxline", fluxline.__version__]
    for arguments, status in [(["info", "missing.pqr"], 1), (["info", "--unknown"], 2)]:
        done = subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=False)
        assert done.returncode == status and arguments[1] in done.stderr
