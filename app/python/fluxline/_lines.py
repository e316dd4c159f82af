"""Traced lines, and their conversion for matplotlib and PyVista."""

from __future__ import annotations

import dataclasses
import json
import operator
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._convert import Floats, vectors

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from pyvista import PolyData


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Lines:
    """Field lines, each running along the field, in the scene's coordinates.

    `lines[k]` is line k's knots. Between two knots a line is the cubic Hermite curve whose end
    derivatives are their tangents times the distance between them. `polylines` follows the curves.

    Attributes:
        points: The knots of every line, n×3.
        tangents: The unit vector along the field at each knot, n×3.
        offsets: Line k is `points[offsets[k]:offsets[k + 1]]`.
        source: What each line starts on: the index of a charge (shapes follow the charges), or
            -1 for infinity, -2 a null, -3 a given seed, -4 a body, -5 the tracer gave up,
            -7 a molecule's surface, -8 the ions round it.
        sink: What each line ends on, likewise.
        index: The number of each line's seed in the whole job, whatever the shard or batch.
        model: "3d", "slice" or "2d".
        view: Two corners of the cube that a figure of the scene shows. Lines may run far past it.
        stats: The `backend`, counts, memory and `seconds` of `Scene.trace`. It is None for a batch
            and for joined lines.
    """

    points: Floats
    tangents: NDArray[np.float32]
    offsets: NDArray[np.int64]
    source: NDArray[np.int32]
    sink: NDArray[np.int32]
    index: NDArray[np.int64]
    model: str
    view: Floats
    stats: dict[str, Any] | None = None

    @staticmethod
    def concatenate(parts: Iterable[Lines]) -> Lines:
        """Joins shards or batches, in the order given."""
        parts = list(parts)
        if not parts:
            raise ValueError("there are no lines to concatenate")
        joined = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("points", "tangents", "source", "sink", "index")
        }
        lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
        offsets = np.cumsum(lengths, dtype=np.int64)
        return Lines(
            **joined, offsets=offsets, model=parts[0].model, view=parts[0].view, stats=None
        )

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, line: int) -> Floats:
        line = operator.index(line)
        if not -len(self) <= line < len(self):
            raise IndexError(f"there is no line {line} among {len(self)}")
        line %= len(self)
        return self.points[self.offsets[line] : self.offsets[line + 1]]

    def __iter__(self) -> Iterator[Floats]:
        return (self.points[start:end] for start, end in pairwise(self.offsets))

    def __repr__(self) -> str:
        return f"<fluxline.Lines: {len(self)} lines, {len(self.points)} knots>"

    def polylines(self) -> list[Floats]:
        """Each line as points on its curve, so close that it turns by about 2° at each."""
        points, offsets = self._flattened()
        return [points[start:end] for start, end in pairwise(offsets)]

    def plot(self, ax: Axes | None = None, **style: Any) -> LineCollection:
        """Draws the lines with matplotlib, and returns their collection.

        With no `ax`, it makes a figure, with 3D axes for the `3d` model. Flat axes show x and y.
        Axes that were empty are set to `view`. `style` goes to `LineCollection`.
        """
        from matplotlib.collections import LineCollection
        from mpl_toolkits.mplot3d.art3d import Line3DCollection

        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure().add_subplot(projection="3d" if self.model == "3d" else None)
        was_empty = not ax.has_data()
        collection: LineCollection
        if ax.name == "3d":
            collection = Line3DCollection(self.polylines(), **{"axlim_clip": True, **style})
        else:
            collection = LineCollection([line[:, :2] for line in self.polylines()], **style)
        ax.add_collection(collection, autolim=False)
        if was_empty:
            names = ["xlim", "ylim", "zlim"] if ax.name == "3d" else ["xlim", "ylim"]
            ax.set(**dict(zip(names, self.view.T, strict=False)))
            ax.set_aspect("equal")
        return collection

    def to_pyvista(self) -> PolyData:
        """The lines as a PyVista mesh, with the cell data `source`, `sink` and `line`.

        `line` is `index`, under the name that it has in a `.vtp` file. Lines to infinity are very
        long, so for a picture trace them with `bounds`.
        """
        import pyvista

        points, offsets = self._flattened()
        cells = np.insert(np.arange(len(points)), offsets[:-1], np.diff(offsets))
        mesh = pyvista.PolyData(points, lines=cells) if len(self) else pyvista.PolyData()
        data: dict[str, Any] = {"source": self.source, "sink": self.sink, "line": self.index}
        for name, values in data.items():
            mesh.cell_data.set_array(values, name, deep_copy=True)
        return mesh

    def _flattened(self) -> tuple[Floats, NDArray[np.int64]]:
        # An array that was unpickled from a shared buffer need not be aligned.
        return _native.polylines(
            vectors(self.points, "points"),
            np.require(self.tangents, np.float32, ["C", "A"]),
            np.require(self.offsets, np.int64, ["C", "A"]),
        )


def from_native(arrays: dict[str, Any]) -> Lines:
    return Lines(**{**arrays, "stats": json.loads(arrays["stats"])})
