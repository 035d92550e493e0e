"""What the interface promises of every result, checked with NumPy and SciPy alone."""

import numpy as np
import reference
from hypothesis import strategies as st
from scipy import sparse


def neighbours(image):
    """Both sides of every pair of touching pixels."""
    rest = image.shape[2:]
    sides = (image[:, :-1], image[:-1]), (image[:, 1:], image[1:])
    return [np.concatenate([part.reshape(-1, *rest) for part in side]) for side in sides]


def connected_pieces(labels):
    one, other = neighbours(np.arange(labels.size).reshape(labels.shape))
    same = labels.flat[one] == labels.flat[other]
    links = sparse.coo_array((same[same], (one[same], other[same])), shape=(labels.size,) * 2)
    pieces = sparse.csgraph.connected_components(links, directed=False)[1]
    return len(np.unique(pieces[labels.ravel() > 0]))


def check(result):
    labels, picture = result.labels, result.picture
    shown = np.ones(labels.shape, bool) if picture.alpha is None else picture.alpha > 0
    assert labels.dtype == np.int32
    assert labels.shape == picture.rgb.shape[:2]
    assert (labels[~shown] == 0).all()
    assert np.array_equal(np.unique(labels[shown]), np.arange(1, result.count + 1))
    assert connected_pieces(labels) == result.count

    sizes = np.bincount(labels.ravel(), minlength=result.count + 1)
    one, other = neighbours(labels)
    touching = (one != other) & (one > 0) & (other > 0)
    assert np.array_equal(sizes, result.sizes)
    assert (sizes[np.r_[one[touching], other[touching]]] >= result.settings.min_size).all()

    yuv = reference.features(picture.rgb)[shown][:, 2:]
    centroids = np.stack(
        [np.bincount(labels[shown] - 1, channel) / sizes[1:] for channel in yuv.T], 1
    )
    nudged = [reference.to_rgb(centroids + np.array([nudge, 0, 0])) for nudge in (-1e-6, 1e-6)]
    assert ((nudged[0] <= result.colors[1:]) & (result.colors[1:] <= nudged[1])).all()
    image = result.image()
    assert np.array_equal(image[shown][:, :3], result.colors[labels[shown]])
    assert picture.alpha is None or np.array_equal(image[:, :, 3], picture.alpha)


@st.composite
def pictures(draw):
    """Noisy blocks, some with holes, from 1×1 to sizes that are worked on in several strips."""
    odd_shapes = st.sampled_from([(1, 1), (1, 600), (600, 1), (2, 2), (420, 170), (3, 5000)])
    height, width = draw(odd_shapes | st.tuples(st.integers(1, 70), st.integers(1, 70)))
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    block = draw(st.sampled_from([1, 3, 11, 100]))
    blocks = random.integers(0, 256, (height // block + 1, width // block + 1, 4))
    pixels = blocks[np.arange(height)[:, None] // block, np.arange(width) // block]
    noise = random.normal(0, draw(st.sampled_from([0, 3, 25])), (height, width, 3))
    rgb = (pixels[:, :, :3] + noise).clip(0, 255).astype(np.uint8)
    hidden = draw(st.sampled_from([0, 0, 0, 60, 150, 256]))
    alpha = (pixels[:, :, 3] * (pixels[:, :, 3] >= hidden)).astype(np.uint8)
    return np.dstack([rgb, alpha]) if hidden else rgb


options = st.fixed_dictionaries(
    {
        "spatial_bandwidth": st.sampled_from([None, 1, 1.5, 3, 8, 40, 1e12]),
        "range_bandwidth": st.sampled_from([None, 1, 2.5, 16, 128, 1e12]),
        "min_size": st.sampled_from([None, 1, 2, 20, 700, 10**30]),
        "kernel": st.sampled_from(["flat", "gaussian"]),
    }
)
