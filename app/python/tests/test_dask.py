"""Scenes and results cross between the processes of a local Dask cluster."""

from collections.abc import Iterator

import fluxline
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from support import COULOMB, assert_same_lines, cloud


@pytest.fixture(scope="module")
def client() -> Iterator[Client]:
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as connected:
        yield connected


def test_a_sweep_is_spread_over_workers(client: Client) -> None:
    radii = np.array([1.0, 2.0, 3.0, 4.0])
    scenes = [fluxline.Scene(conductors=[{"radius": it, "potential": 1}]) for it in radii]
    matrices = client.gather(client.map(fluxline.Scene.capacitance, scenes))
    np.testing.assert_allclose(np.ravel(matrices), radii / COULOMB, rtol=5e-4)


def test_the_shards_of_a_trace_join_into_the_whole(client: Client) -> None:
    scene = fluxline.Scene(cloud(50))
    shards = [client.submit(scene.trace, 2000, shard=(k, 4), backend="cpu") for k in range(1, 5)]
    joined = fluxline.Lines.concatenate(client.gather(shards))
    assert_same_lines(joined, scene.trace(2000, backend="cpu"))
