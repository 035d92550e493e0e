import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import segmenter
from segmenter.segmentation.automatic import automatic_settings


def agreement(one, other):
    """The share of pixels that lie in the segment of `other` that covers most of their own."""
    table = np.zeros((one.max() + 1, other.max() + 1))
    np.add.at(table, (one, other), 1)
    return table.max(axis=1).sum() / one.size


@pytest.mark.parametrize(("gain", "haze"), [(0.2, 0), (0.25, 170)], ids=["dim", "foggy"])
def test_low_contrast_gives_much_the_same_segments(samples, gain, haze):
    rgb = segmenter.load(samples / "astronaut.png").rgb
    clear, faint = segmenter.segment(rgb), segmenter.segment((rgb * gain + haze).astype(np.uint8))
    assert 0.7 < faint.count / clear.count < 1.4
    assert agreement(faint.labels, clear.merged(count=15).labels) > 0.93


@pytest.mark.parametrize("noise", [2, 10, 20])
def test_noise_makes_no_segments(noise):
    halves = np.repeat([[70, 180]], 150, axis=1).repeat(300, axis=0)
    rgb = halves[:, :, None] + np.random.default_rng(0).normal(0, noise, (300, 300, 3))
    assert segmenter.segment(rgb.clip(0, 255).astype(np.uint8)).count == 2


def test_a_thumbnail_looks_like_its_original(shared):
    for path in sorted((shared / "pictures" / "large").glob("*.jpg")):
        image = Image.open(path)
        size = (400, 400 * image.height // image.width)
        large, small = segmenter.segment(image), segmenter.segment(image.resize(size))
        one, other = (Image.fromarray(each.image()).resize((100, 66)) for each in (large, small))
        assert 0.5 < large.count / small.count < 2
        assert np.abs(np.asarray(one, float) - np.asarray(other)).mean() < 8


def test_given_settings_are_kept_and_the_rest_reported(samples):
    picture = segmenter.load(samples / "coffee.png")
    result = segmenter.segment(picture, range_bandwidth=21.5)
    assert result.settings.range_bandwidth == 21.5
    assert np.array_equal(segmenter.segment(picture, **vars(result.settings)).labels, result.labels)


def test_a_few_calm_patches_amid_no_data_do_not_call_for_specks():
    """As when a mosaic's only patches fall on a lake."""
    values = np.full((1600, 1600, 2), np.nan, np.float32)
    values[:160, :160] = np.random.default_rng(0).normal(100, 1, (160, 160, 2))
    usual = 1600 * 1600 / 8000
    assert automatic_settings(segmenter.Picture.from_bands(values)).min_size > usual / 2


def test_pure_noise_does_not_call_for_single_pixels():
    noise = np.random.default_rng(0).integers(0, 256, (400, 600, 3), np.uint8)
    assert automatic_settings(segmenter.Picture(noise)).min_size >= 10


def test_faint_membranes_keep_their_cells_apart(shared):
    result = segmenter.segment(shared / "microscopy" / "xyc_8bit__membranes_nuclei_big.tif")
    assert result.sizes.max() < result.sizes.sum() / 5  # the picture has about 80 cells


@pytest.mark.parametrize("bands", [1, 3])
def test_small_noisy_squares_stay_whole(bands):
    random = np.random.default_rng(0)
    means = random.uniform(0, 50, (8, 8, bands)) + np.indices((8, 8)).sum(0)[..., None] % 2 * 150
    values = means.repeat(16, 0).repeat(16, 1) + random.normal(0, 15, (128, 128, bands))
    assert 64 <= segmenter.segment(segmenter.Picture.from_bands(values)).count <= 75


def test_every_letter_and_dot_of_a_logo_survives(shared):
    result = segmenter.segment(shared / "faults" / "logo.png")
    is_ink = result.picture.rgb.mean(2) < 153
    marks, count = ndimage.label(is_ink, np.ones((3, 3)))
    assert len(np.unique(marks[is_ink & (result.image().mean(2) < 204)])) == count > 80


def test_the_spots_of_a_micrograph_survive(shared):
    result = segmenter.segment(shared / "faults" / "spots.png")
    assert ndimage.label(result.image().mean(2) > 90)[1] == pytest.approx(1860, rel=0.05)
