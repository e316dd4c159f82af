"""The field and the potential at points."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import fluxline
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import COULOMB, DIPOLE, cloud, coulomb


@pytest.mark.parametrize("charges", [1, 8, 300])
@pytest.mark.parametrize("shape", [(), (0,), (5,), (40, 70)])
def test_points_of_any_shape_get_coulombs_law(charges: int, shape: tuple[int, ...]) -> None:
    points = cloud(int(np.prod(shape)), 3).reshape(*shape, 3)
    scene, (field, potential) = fluxline.Scene(cloud(charges)), coulomb(cloud(charges), points)
    assert (scene.field(points).shape, scene.potential(points).shape) == (points.shape, shape)
    assert_allclose(scene.field(points), field, rtol=1e-7)
    assert_allclose(scene.potential(points), potential, rtol=1e-7)
    assert_array_equal(scene.sample(points)[0], scene.field(points))
    assert_array_equal(scene.sample(points)[1], scene.potential(points))


def test_layout_and_type_make_no_difference() -> None:
    scene, points = fluxline.Scene(cloud(8)), np.arange(90.0).reshape(30, 3)
    unaligned = np.frombuffer(b"\0" + points.tobytes(), offset=1).reshape(30, 3)
    strided = np.repeat(points, 2, axis=0)[::2]
    others = [points.astype(kind) for kind in ("f4", ">f8", "i8", "u1")]
    for other in (np.asfortranarray(points), unaligned, strided, points.tolist(), *others):
        assert_array_equal(scene.field(other), scene.field(points))


def test_numpy_allocates_only_the_result() -> None:
    scene, points = fluxline.Scene(cloud(8)), cloud(100_000, 3)
    tracemalloc.start()
    potential = scene.potential(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert potential.nbytes <= peak < 1.1 * potential.nbytes


def test_a_large_job_is_within_its_stated_error_or_exact_on_request() -> None:
    charges, points = cloud(10_000), 2 * cloud(50_000, 3)
    scene, expected = fluxline.Scene(charges), coulomb(charges, points[::250])[0]

    def errors(exact: bool) -> Any:
        found = scene.field(points, exact=exact)[::250]
        return np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)

    assert 1e-8 < np.quantile(errors(exact=False), 0.95) < 1e-3
    assert errors(exact=True).max() < 1e-8


def test_a_point_on_a_charge_is_nan() -> None:
    field, potential = fluxline.Scene(DIPOLE).sample([[1, 0, 0], [0, 1, 0]])
    assert np.isnan(field).tolist() == [[True] * 3, [False] * 3]
    assert np.isnan(potential).tolist() == [True, False]


def test_a_line_charge_falls_as_one_over_r() -> None:
    field = fluxline.Scene([[0, 0, 0, 1]], "2d").field([4, 0, 7])
    assert_allclose(field, [2 * COULOMB * 1e-9 / 4, 0, 0])


def test_a_grounded_sphere_acts_as_an_image_charge() -> None:
    scene = fluxline.Scene([[2, 0, 0, 1]], "3d", conductors=[{"radius": 1, "potential": 0}])
    points = cloud(40, 3) + [0, 2.5, 0]
    expected = coulomb(np.array([[2, 0, 0, 1], [0.5, 0, 0, -0.5]]), points)[1]
    assert_allclose(scene.potential(points), expected, rtol=1e-3)
    (probe,) = scene.probe(points[0])
    assert abs(probe["potential"] - expected[0]) <= probe["potential_error"]


def test_each_charge_feels_only_the_others() -> None:
    charges = cloud(6)
    scene = fluxline.Scene(charges)
    expected = [coulomb(np.delete(charges, k, axis=0), charges[k, :3]) for k in range(6)]
    field, potential = scene.at_charges()
    assert_allclose(field, [it[0] for it in expected])
    assert_allclose(potential, [it[1] for it in expected])
    bond = charges[4, :3] - charges[0, :3]
    along = (field[0] + field[4]) / 2 @ bond / np.linalg.norm(bond)
    assert scene.bond_field(0, 4) == pytest.approx(along)
    with pytest.raises(IndexError, match="no atom 6"):
        scene.bond_field(0, 6)


def test_threads_share_a_scene() -> None:
    scene, parts = fluxline.Scene(cloud(500)), cloud(80_000, 3).reshape(8, -1, 3)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(scene.field, parts)), scene.field(parts))


@pytest.mark.parametrize(
    ("points", "error", "message"),
    [
        ([0, 0], ValueError, r"\(\.\.\., 3\)"),
        (1.0, ValueError, r"\(\.\.\., 3\)"),
        ("0,0,0", TypeError, "real numbers"),
        (None, TypeError, "real numbers"),
        ([[0, 0, 0], [0, np.inf, 0]], ValueError, "index 1 is not finite"),
    ],
)
def test_bad_points_are_explained(points: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        fluxline.Scene(DIPOLE).field(points)
