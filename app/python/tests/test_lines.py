"""Tracing, whole and in batches, and handing lines to other libraries."""

import pickle
from typing import Any

import fluxline
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import ARRAYS, DIPOLE, assert_same_lines, cloud


@pytest.fixture
def dipole() -> fluxline.Scene:
    return fluxline.Scene(DIPOLE, "3d")


def test_the_attributes_are_the_arrays_of_the_file(dipole: fluxline.Scene) -> None:
    lines, report = dipole.trace(lines=200), dipole.export_lines("lines.npz", lines=200)
    assert lines.stats is not None and lines.stats["lines"] == report["lines"] == len(lines)
    with np.load("lines.npz") as file:
        assert set(file) == set(ARRAYS)
        for name in ARRAYS:
            assert_array_equal(getattr(lines, name), file[name], strict=True)
    assert_array_equal(lines[-1], list(lines)[-1])
    with pytest.raises(IndexError):
        lines[len(lines)]


def test_a_line_starts_at_each_seed_and_keeps_its_flux_function(dipole: fluxline.Scene) -> None:
    seeds = cloud(50, 3) / 2
    lines = dipole.trace(seeds=seeds)
    assert_array_equal(lines.points[lines.offsets[:-1]], seeds)
    assert set(lines.source) == {-3} and set(lines.sink) == {1}
    for line in lines.polylines():
        # The last span goes straight to the sink.
        away = line[np.linalg.norm(line - [1, 0, 0], axis=1) > 0.5]
        offsets = away[:, None] - np.array(DIPOLE)[:, :3]
        cosines = offsets[..., 0] / np.linalg.norm(offsets, axis=-1)
        assert np.ptp(cosines @ [1, -1]) < 5e-3
    assert len(dipole.trace(seeds=seeds, both_ways=True)) == 100


def test_a_stream_keeps_to_its_budget_and_joins_into_the_whole(dipole: fluxline.Scene) -> None:
    job: dict[str, Any] = {"lines": 30_000, "backend": "cpu"}
    whole, budget = dipole.trace(**job), 2 << 20
    batches = list(dipole.stream(memory=budget, **job))
    assert dipole.plan(memory=budget, **job)["planned_bytes"] <= budget < whole.points.nbytes
    assert max(batch.points.nbytes for batch in batches) < budget
    assert_same_lines(fluxline.Lines.concatenate(batches), whole)


def test_closing_a_stream_gives_back_its_memory(dipole: fluxline.Scene) -> None:
    def holders() -> list[Any]:
        return [holder for device in fluxline.devices() for holder in device["holders"]]

    stream = dipole.stream(lines=1e6, memory="4MiB", backend="cpu")
    assert len(next(stream)) > 0 and len(holders()) == 1
    stream.close()
    assert holders() == []


def test_several_workers_give_lines_in_seed_order(dipole: fluxline.Scene) -> None:
    shared = dipole.trace(20_000, devices=["cpu", "cpu"], memory="2MiB")
    assert_same_lines(shared, dipole.trace(20_000, backend="cpu"))


def test_lines_pickle(dipole: fluxline.Scene) -> None:
    lines = dipole.trace(20)
    assert_same_lines(pickle.loads(pickle.dumps(lines)), lines)


@pytest.mark.parametrize(("model", "axes"), [("3d", "3d"), ("slice", "rectilinear")])
def test_matplotlib_draws_them(model: Any, axes: str) -> None:
    lines = fluxline.Scene(DIPOLE, model).trace(20)
    collection: Any = lines.plot(color="red")
    collection.figure.canvas.draw()
    pixels = np.asarray(collection.figure.canvas.buffer_rgba())
    assert collection.axes.name == axes and len(collection.get_segments()) == len(lines)
    assert (pixels == [255, 0, 0, 255]).all(axis=-1).sum() > 500


def test_pyvista_gets_the_polylines_of_the_file(dipole: fluxline.Scene) -> None:
    import pyvista

    mesh = dipole.trace(30).to_pyvista()
    dipole.export_lines("lines.vtp", lines=30)
    written = pyvista.read("lines.vtp")
    assert mesh.n_lines == mesh.n_cells == written.n_cells
    assert mesh.n_points == pytest.approx(written.n_points, rel=0.01)
    for name in ("source", "sink", "line"):
        assert_array_equal(mesh.cell_data[name], written.cell_data[name])


def test_an_empty_scene_has_no_lines() -> None:
    lines = fluxline.Scene().trace()
    assert (lines.points.shape, lines.offsets.tolist(), lines.polylines()) == ((0, 3), [0], [])
    assert lines.to_pyvista().n_cells == 0


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"lines": -1}, ValueError, "whole number"),
        ({"lines": 10, "seeds": [[0, 1, 0]]}, ValueError, "cannot be used with"),
        ({"seeds": [[0, 1, 0], [np.nan, 0, 0]]}, ValueError, "index 1"),
        ({"memory": "lots"}, ValueError, "64MiB"),
        ({"memory": 1000}, MemoryError, "budget"),
        ({"both_ways": "yes"}, ValueError, "true or false"),
        ({"color": "red"}, TypeError, "color"),
    ],
)
def test_bad_options_are_explained(
    dipole: fluxline.Scene, options: dict[str, Any], error: type[Exception], message: str
) -> None:
    with pytest.raises(error, match=message):
        dipole.trace(**options)
    with pytest.raises(error, match=message):
        next(dipole.stream(**options))
