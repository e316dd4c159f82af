"""Making, changing, loading, saving and pickling scenes."""

import pickle
from pathlib import Path
from typing import Any

import fluxline
import numpy as np
import pytest
from support import COULOMB, DIPOLE, ELEMENTARY_CHARGE, EPSILON_0, cloud

ION = "ATOM      1  NA  ION     1       0.000   0.000   0.000  1.0000 3.0000\n"


def test_a_scene_keeps_its_own_copy_of_the_charges() -> None:
    charges = cloud(5)
    scene = fluxline.Scene(charges)
    charges[:] = 0
    np.testing.assert_array_equal(scene.charges, cloud(5))
    with pytest.raises(ValueError, match="read-only"):
        scene.charges[0, 3] = 2


def test_the_model_is_inferred_unless_it_is_given() -> None:
    assert fluxline.Scene(DIPOLE).model == "slice"
    assert fluxline.Scene(cloud(3)).model == "3d"
    assert repr(fluxline.Scene(DIPOLE, "2d")) == "<fluxline.Scene: 2d, 2 charges>"


def test_units_scale_the_field() -> None:
    scene = fluxline.Scene([[0, 0, 0, 1]], length_unit="A", charge_unit="e")
    assert scene.potential([2, 0, 0]) == pytest.approx(COULOMB * ELEMENTARY_CHARGE / 2e-10)
    assert scene.replace(title="Proton").charge_unit == "e"


def test_replace_changes_only_what_it_is_given() -> None:
    first = fluxline.Scene(DIPOLE, "3d", length_unit="cm", radii=[1, 0.5], names=["N", "O"])
    second = first.replace(charges=cloud(2), background_field=np.array([0, 5, 0]))
    assert (second.model, second.length_unit, second.names) == ("3d", "cm", ("N", "O"))
    assert second.radii.tolist() == [1, 0.5]
    assert second != first
    assert second.replace(charges=DIPOLE, background_field=[0, 0, 0]) == first
    assert first.replace(charges=cloud(3)).names == ("", "", "")


def test_a_ring_has_its_closed_form_on_its_axis() -> None:
    ring = fluxline.Scene(shapes=[{"kind": "ring", "q": 2, "at": [0, 0], "radius": 3}], model="3d")
    assert ring.potential([4, 0, 0]) == pytest.approx(COULOMB * 2e-9 / 5)


def test_a_mesh_travels_in_the_pickle() -> None:
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    facets = "".join(
        "facet normal 0 0 0\nouter loop\n"
        + "".join(f"vertex {x} {y} {z}\n" for x, y, z in corners[face])
        + "endloop\nendfacet\n"
        for face in ([0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3])
    )
    path = Path("tetrahedron.stl")
    path.write_text(f"solid t\n{facets}endsolid t\n")
    scene = fluxline.Scene(conductors=[{"shape": "mesh", "file": path, "potential": 1}])
    pickled = pickle.dumps(scene)
    path.unlink()
    assert pickle.loads(pickled) == scene
    assert scene.replace(title="Moved").replace(title="") == scene


def test_a_molecule_from_arrays_has_borns_energy_as_its_file_does() -> None:
    Path("ion.pqr").write_text(ION)
    loaded = fluxline.load("ion.pqr", salt=0)
    made = fluxline.Scene(
        loaded.charges,
        length_unit="A",
        charge_unit="e",
        radii=loaded.radii,
        solvent={"medium": "water", "salt": 0},
    )
    born = ELEMENTARY_CHARGE**2 / (8 * np.pi * EPSILON_0 * 3e-10) * (1 / 78.54 - 1 / 2)
    for scene in (loaded, made):
        assert scene.info(energy=True)["reaction_energy"] / born == pytest.approx(1, abs=0.02)
    assert pickle.loads(pickle.dumps(loaded)) == loaded


@pytest.mark.parametrize("name", [preset["name"] for preset in fluxline.presets()])
def test_a_preset_survives_a_pickle_a_file_and_a_replace(name: str) -> None:
    scene = fluxline.load(name)
    scene.save("saved.toml")
    assert pickle.loads(pickle.dumps(scene)) == scene
    assert fluxline.load(Path("saved.toml")) == scene
    assert scene.replace() == scene


def test_replace_keeps_a_files_comments() -> None:
    scene = fluxline.Scene.from_toml("[[charge]]\nq = 1 # measured\nat = [0, 0]\n")
    assert "# measured" in scene.replace(title="Run #2").to_toml()


def test_many_charges_pickle_exactly() -> None:
    scene = fluxline.Scene(cloud(3000))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(scene)).charges, cloud(3000))


def test_a_warning_names_the_callers_line() -> None:
    Path("bare.csv").write_text("0,0,1\n1,0,-1\n")
    with pytest.warns(fluxline.FluxlineWarning) as caught:
        fluxline.load("bare.csv")
    assert caught[0].filename == __file__


def test_files_raise_the_usual_errors() -> None:
    with pytest.raises(FileNotFoundError, match="missing.pqr"):
        fluxline.load("missing.pqr")
    Path("bad.toml").write_text("[[charge]]\nq = 'one'\n")
    with pytest.raises(ValueError, match="line 2"):
        fluxline.load("bad.toml")
    with pytest.raises(ValueError, match="toml"):
        fluxline.Scene(DIPOLE).save("scene.png")
    with pytest.raises(FileNotFoundError, match="nowhere"):
        fluxline.Scene(DIPOLE).render("nowhere/figure.png")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"charges": np.zeros((2, 3))}, ValueError, r"\(n, 4\)"),
        ({"charges": [[0, 0, 0, 1], [0, 0]]}, ValueError, "rectangular"),
        ({"charges": "dipole"}, TypeError, "fluxline.load"),
        ({"charges": [[0, 0, 0, 1j]]}, TypeError, "real numbers"),
        ({"charges": [[0, 0, np.nan, 1]]}, ValueError, "finite"),
        ({"charges": np.ma.masked_less(cloud(4), 0)}, ValueError, "masked"),
        ({"charges": DIPOLE, "radii": [1]}, ValueError, "1 radii for 2"),
        ({"charges": DIPOLE, "radii": [1, -1]}, ValueError, "radi"),
        ({"charges": DIPOLE, "names": "NO"}, TypeError, "names"),
        ({"model": "4d"}, ValueError, "4d"),
        ({"length_unit": "furlong"}, ValueError, "furlong"),
        ({"conductors": {"radius": 1}}, TypeError, "list of dicts"),
        ({"conductors": [{"radius": 1, "volts": 1}]}, ValueError, "volts"),
        ({"conductors": [{"radius": np.inf}]}, ValueError, r"conductors\[0\].radius"),
        ({"colour": "red"}, ValueError, "colour"),
    ],
)
def test_bad_arguments_are_explained(
    arguments: dict[str, Any], error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        fluxline.Scene(**arguments)
