"""The kernels of selections and mattes, beside SciPy's and Pillow's answers."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from segmenter import Selection
from segmenter.core.filters import doubled, gaussian_blur
from segmenter.core.matting.blocks import TILE, blocks_of
from segmenter.core.matting.cues import CUES
from segmenter.core.matting.opacity import WEIGHTS_FILE
from segmenter.core.regions import spans
from segmenter.core.regions.windows import Window, positive_pixels, shares_in
from segmenter.core.selection.geodesic import distances_from
from segmenter.core.unet import stored_unet


@pytest.fixture
def random():
    return np.random.default_rng(0)


def textbook_unet(weights, planes):
    def layer(name, planes):
        filters = weights[f"{name}.weight"].astype(float)
        size = filters.shape[-1]
        margin, stride = (size - 1) // 2, 2 if size == 2 else 1
        padded = np.pad(planes, ((margin, margin), (margin, margin), (0, 0)))
        patches = np.lib.stride_tricks.sliding_window_view(padded, (size, size), (0, 1))
        return (
            np.tensordot(patches[::stride, ::stride], filters, ((2, 3, 4), (1, 2, 3)))
            + weights[f"{name}.bias"]
        )

    def level(number, planes):
        if f"down.{number}.bias" not in weights:
            return planes
        coarse = layer(f"encode.{number}", layer(f"down.{number}", planes).clip(0)).clip(0)
        coarse = layer(f"up.{number}", layer(f"decode.{number}", level(number + 1, coarse)).clip(0))
        return (planes + coarse.repeat(2, 0).repeat(2, 1)).clip(0)

    return layer("last", layer("head", level(0, layer("first", planes).clip(0))).clip(0))[:, :, 0]


def test_a_network_on_tiles_gives_what_it_does_on_the_whole(random):
    planes = random.normal(size=(2 * TILE, 3 * TILE, CUES)).astype(np.float32)
    (block,) = blocks_of(np.ones((2, 3), bool))
    expected = textbook_unet(dict(np.load(WEIGHTS_FILE)), planes)
    tiles, wanted = (
        np.array([a[y : y + TILE, x : x + TILE] for y, x in block.corners])
        for a in (planes, expected)
    )
    assert np.allclose(stored_unet(WEIGHTS_FILE)(tiles, block.neighbours), wanted, atol=1e-3)


def test_each_tile_is_owned_by_one_block(random):
    active, owners = random.random((45, 50)) < 0.2, np.zeros((45, 50), int)
    for block in blocks_of(active):
        owners[tuple(((block.corners[block.owned] + block.window[1::-1]) // TILE).T)] += 1
    assert np.array_equal(owners, active)


def test_paths_are_the_shortest(random):
    tolls, cells = random.random((9, 11), np.float32), np.argwhere(np.ones((9, 11)))
    lengths = np.linalg.norm(cells[:, None] - cells, axis=2).round(2)
    graph = coo_array(lengths * (lengths < 1.5) * np.add.outer(tolls.ravel(), tolls.ravel()) / 2)
    sources = np.eye(99, dtype=bool)[[0, 50]].reshape(2, 9, 11)
    found = distances_from(sources, tolls, np.zeros((9, 11, 3), np.float32), sweeps=10)
    assert np.allclose(found.reshape(2, -1), dijkstra(graph, indices=[0, 50]), atol=1e-4)


@pytest.mark.parametrize("mode", ["nearest", "constant"])
def test_the_blur_is_a_gaussian(random, mode):
    planes = random.random((7, 30, 3), np.float32)
    expected = ndimage.gaussian_filter(planes, 2, mode=mode, radius=6, axes=(0, 1))
    assert np.allclose(gaussian_blur(planes, 2, extend=mode == "nearest"), expected, atol=1e-5)


def enlarged(plane, width, height):
    return np.asarray(
        Image.fromarray(np.float32(plane)).resize((width, height), Image.Resampling.BILINEAR)
    )


def test_doubling_is_bilinear(random):
    levels = random.integers(256, size=(9, 8), dtype=np.uint8)
    assert np.allclose(
        doubled(levels, 3, 4, (15, 12)), enlarged(levels / 255, 16, 18)[3:, 4:], atol=1e-5
    )


def test_spans_go_to_cells_and_back(random):
    mask, window = random.random((50, 70)) < 0.5, Window(5, 8, 65, 48)
    expected = mask[window.slices].reshape(8, 5, 10, 6).mean(axis=(1, 3))
    assert np.allclose(shares_in(spans.of_mask(mask), 70, window, (8, 10)), expected, atol=1e-5)
    field, positive = random.normal(size=(8, 10)), np.zeros_like(mask)
    positive[window.slices] = enlarged(field, 60, 40) > 0
    assert np.array_equal(
        Selection(mask.shape, positive_pixels(field, window, 70)).mask(), positive
    )
