"""Scenes, and what can be computed from them."""

from __future__ import annotations

import json
import operator
import tempfile
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native, _window
from ._convert import Floats, StrPath, charge_rows, flags, floats, job, plain, vectors
from ._lines import Lines, from_native

Model: TypeAlias = Literal["3d", "slice", "2d"]
Objects: TypeAlias = Iterable[Mapping[str, Any]]
Seeds: TypeAlias = ArrayLike | StrPath | None
Report: TypeAlias = dict[str, Any]

# A scene file names each list of objects in the singular.
_LISTS = {
    "shapes": "shape",
    "conductors": "conductor",
    "dielectrics": "dielectric",
    "space_charges": "space_charge",
}


def load(input: StrPath, **options: object) -> Scene:
    """Opens a scene file, a table, an array, a molecule, a grid, a mesh, a figure or a preset.

    `options` are the command line's flags that change a scene, such as `length_unit="cm"`,
    `model="3d"`, `medium="vacuum"`, `salt=0.05` and `potential="apbs.dx"`.
    """
    return Scene._of(_native.Scene.open(input, flags(options)))


class Scene:
    """Charges, shapes, bodies or a molecule, with the way that they are drawn.

    A scene never changes: `replace` makes another. Threads can share one, and its pickle holds all
    that it was loaded from.

    Args:
        charges: An n×4 array of x, y, z, q.
        model: By default "slice" if everything lies in the plane z = 0, and otherwise "3d".
        length_unit: "km", "m" (the default), "cm", "mm", "um", "nm", "A" or "pm".
        charge_unit: "C", "mC", "uC", "nC" (the default), "pC" or "e".
        radii: One for each charge, which makes the charges atoms.
        names: One for each atom, such as "CA LYS A 27".
        shapes, conductors, dielectrics, space_charges: A dict for each, with the keys of its table
            in a scene file, such as `{"radius": 1, "at": [0, 2], "potential": 5}`.
        **keys: Any other key of a scene file, such as `title`, `background_field=[0, 5, 0]`,
            `solvent={"salt": 0.15}` or `layers={"equipotentials": True}`.

    The `options` of a method are the flags of the command that it names, with underscores for
    dashes: `memory="64MiB"`, `both_ways=True`, `show=["nulls", "axes"]`, `from_=(30, 20)`.
    """

    __slots__ = ("_inner",)
    _inner: _native.Scene

    def __init__(
        self,
        charges: ArrayLike | None = None,
        model: Model | None = None,
        *,
        length_unit: str | None = None,
        charge_unit: str | None = None,
        radii: ArrayLike | None = None,
        names: Iterable[str] | None = None,
        shapes: Objects | None = None,
        conductors: Objects | None = None,
        dielectrics: Objects | None = None,
        space_charges: Objects | None = None,
        **keys: object,
    ) -> None:
        keys |= {"charges": charges, "radii": radii, "names": names, "model": model}
        keys |= {"length_unit": length_unit, "charge_unit": charge_unit, "shapes": shapes}
        keys |= {"conductors": conductors, "dielectrics": dielectrics}
        keys |= {"space_charges": space_charges}
        self._inner = _changed(_native.Scene(), {}, keys)

    @classmethod
    def _of(cls, native: _native.Scene) -> Self:
        scene = cls.__new__(cls)
        scene._inner = native
        return scene

    @classmethod
    def from_toml(cls, text: str) -> Self:
        """Reads the text of a scene file."""
        return cls._of(_native.Scene.from_toml(text))

    def replace(self, **changes: object) -> Self:
        """A copy with some arguments of `Scene` changed.

        A list or a table is replaced whole. New `charges` keep the radii, names and labels if
        there are as many as before. New units relabel the numbers, and do not convert them. The
        model and a lecture's steps stay as they are.
        """
        own = self._summary()
        return self._of(
            _changed(self._inner, {key: own[key] for key in ("model", "units")}, changes)
        )

    def to_toml(self) -> str:
        """The text of its scene file."""
        return self._inner.to_toml()

    def save(self, path: StrPath) -> None:
        """Writes it as a `.toml` scene file."""
        self._inner.save(path)

    @property
    def charges(self) -> Floats:
        """A read-only n×4 array of x, y, z, q."""
        return _read_only(self._inner.charges())

    @property
    def radii(self) -> Floats:
        """Each charge's radius, which is zero unless it is an atom. It is read-only."""
        return _read_only(self._inner.radii())

    @property
    def names(self) -> tuple[str, ...]:
        """Each charge's name in its molecule, or an empty one."""
        return tuple(self._inner.names())

    @property
    def model(self) -> Model:
        """Whether it is "3d", a "slice" through that, or "2d" with line charges."""
        model: Model = self._summary()["model"]
        return model

    @property
    def length_unit(self) -> str:
        """The unit of its lengths, and of the points that are given to it."""
        return str(self._summary()["units"]["length"])

    @property
    def charge_unit(self) -> str:
        """The unit of its charges, which in "2d" are for each metre."""
        return str(self._summary()["units"]["charge"])

    def solve(self, **options: object) -> Self:
        """Solves its bodies or its solvent now, with options such as `backend` and `memory`.

        Otherwise the first call that needs the field solves it. The scene keeps the solution.
        """
        self._inner.solve(flags(options))
        return self

    def field(self, points: ArrayLike, *, exact: bool = False) -> Floats:
        """The field in V/m at points of shape (..., 3), in the same shape. It is NaN on a charge.

        Up to 4×10⁸ point-charge pairs, or with `exact`, every charge is summed in float64. A larger
        job is within 10⁻³ at 95% of points.
        """
        points = vectors(points, "points")
        field = np.empty(points.shape)
        self._inner.sample(points, field, None, exact)
        return field

    def potential(self, points: ArrayLike, *, exact: bool = False) -> Floats:
        """The potential in volts at points of shape (..., 3), in the shape (...), as `field`."""
        points = vectors(points, "points")
        potential = np.empty(points.shape[:-1])
        self._inner.sample(points, None, potential, exact)
        return potential[()]

    def sample(self, points: ArrayLike, *, exact: bool = False) -> tuple[Floats, Floats]:
        """The `field` and the `potential` together, in about the time of one."""
        points = vectors(points, "points")
        field, potential = np.empty(points.shape), np.empty(points.shape[:-1])
        self._inner.sample(points, field, potential, exact)
        return field, potential[()]

    def probe(self, points: ArrayLike, **options: object) -> list[Report]:
        """What `fluxline probe --json` gives for a few points, with its errors among bodies."""
        rows = vectors(points, "points").reshape(-1, 3)
        if len(rows) == 0:
            return []
        at = [flag for row in rows for flag in flags({"at": row})]
        return list(json.loads(self._inner.run("probe", at + flags(options), None)))

    def at_charges(self) -> tuple[Floats, Floats]:
        """The field (n×3) and the potential (n) at each charge, leaving out its own."""
        return self._inner.at_charges()

    def bond_field(self, first: int, second: int) -> float:
        """The mean of the fields at two atoms, along the direction from the first to the second.

        It is in V/m, or NaN if another charge lies on one of them. Atoms count from 0.
        """
        count = dict(self._summary()["counts"])["charge"]
        for atom in (first, second):
            if not 0 <= operator.index(atom) < count:
                raise IndexError(f"there is no atom {atom} among {count}, counted from 0")
        if first == second:
            raise ValueError("a bond joins two different atoms")
        bond = flags({"bond": (first + 1, second + 1)})
        projection = json.loads(self._inner.run("probe", bond, None))[0]["projection"]
        return np.nan if projection is None else float(projection)

    def trace(self, lines: float | None = None, *, seeds: Seeds = None, **options: object) -> Lines:
        """Traces field lines into memory, with the options of `fluxline trace` that choose them.

        Args:
            lines: About how many in all. By default the scene says.
            seeds: Points of shape (..., 3), or a file of them. One line starts at each.
            **options: Such as `both_ways=True`, `bounds=10`, `backend="cuda"`, `memory="1GiB"` and
                `shard=(2, 8)`, which is the second of eight. Shards that name the same backend
                join into exactly the whole.
        """
        return from_native(self._inner.trace(*job(seeds, lines=lines, **options)))

    def stream(
        self, lines: float | None = None, *, seeds: Seeds = None, **options: object
    ) -> Generator[Lines, None, None]:
        """As `trace`, but yields batches of whole lines while later ones are traced.

        Tracing stays within `memory`, and waits for a slow consumer. It starts, and its options
        are checked, at the first batch. Closing or dropping the generator stops it. Several
        `devices` give batches in any order.
        """
        stream = self._inner.stream(*job(seeds, lines=lines, **options))
        try:
            while (batch := stream.next()) is not None:
                yield from_native(batch)
        finally:
            stream.close()

    def export_lines(self, path: StrPath, *, seeds: Seeds = None, **options: object) -> Report:
        """Traces into a file such as `.npz`, `.vtp` or `.csv`, as `fluxline trace` does."""
        return _report(self._inner.run("trace", *job(seeds, output=path, **options)))

    def plan(self, lines: float | None = None, *, seeds: Seeds = None, **options: object) -> Report:
        """The memory plan of `trace` with these arguments, as `fluxline plan --json` gives it."""
        return _report(self._inner.run("plan", *job(seeds, lines=lines, **options)))

    def info(self, **options: object) -> Report:
        """What `fluxline info --json` gives, with any of `capacitance`, `forces`, `energy`, `nulls`."""
        return _report(self._inner.run("info", flags(options), None))

    def capacitance(self, **options: object) -> Floats:
        """The conductors' Maxwell capacitance matrix in farads. `info` gives its error too."""
        report = _report(self._inner.run("info", flags({"capacitance": True, **options}), None))
        if not report["capacitance_defined"]:
            raise ValueError("a lone ground plane, or a lone conductor in 2d, has no capacitance")
        count = len(report["capacitance"])
        return np.array(report["capacitance"], dtype=np.float64).reshape(count, count)

    def forces(self, **options: object) -> dict[str, Floats]:
        """The force in newtons on each object, with NaN where it has no limit.

        There is an n×3 array under each of "charges", "shapes", "conductors", "dielectrics" and
        "space_charges". `info` gives their errors and the torques too.
        """
        report = _report(self._inner.run("info", flags({"forces": True, **options}), None))
        return {
            kind: np.array([it or [None] * 3 for it in forces], dtype=np.float64).reshape(-1, 3)
            for kind, forces in report["forces"].items()
        }

    def gauss(self, **options: object) -> Report:
        """The flux through a `sphere=(x, y, z, r)`, `box` or `cylinder`, as `fluxline gauss`."""
        return _report(self._inner.run("gauss", flags(options), None))

    def grid(self, path: StrPath, **options: object) -> Report:
        """Writes the potential as `.dx`, `.cube` or `.vti`, as `fluxline grid` does."""
        return _report(self._inner.run("grid", flags({"output": path, **options}), None))

    def render(self, path: StrPath, *, seeds: Seeds = None, **options: object) -> Report:
        """Writes a `.png`, `.svg`, `.pdf`, `.glb` or `.html` file, as `fluxline render` does."""
        return _report(self._inner.run("render", *job(seeds, output=path, **options)))

    def animate(self, path: StrPath, *, seeds: Seeds = None, **options: object) -> Report:
        """Writes an animation such as `.gif` or `.mp4`, as `fluxline animate` does."""
        return _report(self._inner.run("animate", *job(seeds, output=path, **options)))

    def plot(self, path: StrPath, **options: object) -> Report:
        """Writes a plot along a line, round a body or through a sweep, as `fluxline plot` does."""
        return _report(self._inner.run("plot", flags({"output": path, **options}), None))

    def show(self, *, block: bool = True) -> None:
        """Opens a copy of the scene in Fluxline's window, and with `block` waits until it closes.

        Edits there don't come back: save them, and `load` the file. Ctrl-C ends the wait, and
        leaves the window open.
        """
        _window.show(self.to_toml(), block)

    def _repr_png_(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "scene.png")
            self.render(path, size=(800, 600))
            return path.read_bytes()

    def _summary(self) -> Report:
        return _report(self._inner.summary())

    def __repr__(self) -> str:
        own = self._summary()
        title = f" {own['title']!r}" if own["title"] else ""
        counts = [f"{n} {noun}{'s' * (n != 1)}" for noun, n in own["counts"] if n]
        return f"<fluxline.Scene{title}: {', '.join([own['model'], *counts])}>"

    def __eq__(self, other: object) -> bool:
        return self._inner == other._inner if isinstance(other, Scene) else NotImplemented

    def __getstate__(self) -> str:
        return self.to_toml()

    def __setstate__(self, text: str) -> None:
        self._inner = _native.Scene.from_toml(text)


def _changed(base: _native.Scene, kept: Report, changes: Mapping[str, Any]) -> _native.Scene:
    """`base` with the arguments of `Scene`. `kept` are the keys that a file would reset."""
    given = {name: value for name, value in changes.items() if value is not None}
    charges, radii, names = (given.pop(name, None) for name in ("charges", "radii", "names"))
    if charges is not None:
        charges = charge_rows(charges)
    if radii is not None:
        radii = floats(radii, "radii")
        if radii.ndim != 1:
            raise ValueError(f"radii must have the shape (n,), not {radii.shape}")
        radii = radii.tolist()
    if names is not None:
        if isinstance(names, str):
            raise TypeError("names must be a list, with one for each atom")
        names = list(names)
    if charges is not None and given.keys() & {"charge", "charge_table"}:
        raise ValueError("give the charges either as an array or as a scene file's keys")

    units = {kind: given.pop(f"{kind}_unit", None) for kind in ("length", "charge")}
    for name in given.keys() & _LISTS.keys():
        if _LISTS[name] in given:
            raise ValueError(f"give either {name} or {_LISTS[name]}")
        if isinstance(given[name], Mapping):
            raise TypeError(f"{name} must be a list of dicts, even if there is only one")
    keys = kept | {_LISTS.get(name, name): plain(value, name) for name, value in given.items()}
    keys["units"] = {**kept.get("units", {}), **keys.get("units", {}), **plain(units, "units")}
    return base.replace(charges, radii, names, json.dumps(keys))


def _report(text: str) -> Report:
    report: Report = json.loads(text)
    return report


def _read_only(array: Floats) -> Floats:
    array.flags.writeable = False
    return array
