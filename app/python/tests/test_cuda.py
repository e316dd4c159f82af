"""On a machine with an NVIDIA GPU: `pytest -m cuda`. They fail if the package can't use it."""

import fluxline
import numpy as np
import pytest
from support import assert_same_lines, cloud

pytestmark = pytest.mark.cuda


def test_a_large_job_goes_to_the_gpu_unasked() -> None:
    stats = fluxline.Scene(cloud(20_000)).trace(5_000_000).stats
    assert stats is not None and stats["backend"] == "cuda"


def test_the_gpu_ends_lines_where_the_cpu_does() -> None:
    scene, seeds = fluxline.Scene(cloud(100)), cloud(5000, 3)
    on_gpu, on_cpu = (scene.trace(seeds=seeds, backend=name) for name in ("cuda", "cpu"))
    assert np.mean(on_gpu.sink == on_cpu.sink) > 0.99


def test_a_stream_from_the_gpu_joins_into_the_whole() -> None:
    scene = fluxline.Scene(cloud(100))
    batches = list(scene.stream(500_000, backend="cuda", memory="64MiB"))
    assert len(batches) > 1
    assert_same_lines(fluxline.Lines.concatenate(batches), scene.trace(500_000, backend="cuda"))
