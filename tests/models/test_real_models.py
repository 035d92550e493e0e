"""The real models, through the library and the commands. Each reads few pictures, as it is slow."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import segmenter
from segmenter import Box, Progress, Selection, Stroke
from segmenter.cli import main
from segmenter.errors import ModelError
from segmenter.models import catalogue, picture, store

pytestmark = pytest.mark.usefixtures("real_models")
# In astronaut.png: her face, hair, suit and arm; and the flag, the wall and the model shuttle.
ON_HER = [(225, 120), (225, 40), (170, 300), (60, 400)]
BEHIND = [(30, 100), (490, 60), (330, 30)]


@pytest.fixture(scope="module")
def astronaut(samples):
    return segmenter.segment(samples / "astronaut.png", models=True)


def is_her(selection):
    return all(p in selection for p in ON_HER) and not any(p in selection for p in BEHIND)


def test_the_segments_stay_and_only_their_merging_changes(astronaut):
    plain = segmenter.segment(astronaut.picture)
    assert astronaut.models and astronaut.merged(count=6).models and not plain.models
    assert np.array_equal(astronaut.image(), plain.image())
    fine, coarse = (astronaut.merged(count=count) for count in (300, 6))
    assert (fine.count, coarse.count) == (300, 6)
    assert len(np.unique(fine.labels * 7 + coarse.labels)) == 300
    assert not np.array_equal(coarse.labels, plain.merged(count=6).labels)


def test_each_model_reads_a_picture_once(astronaut, monkeypatch):
    segmenter.find_subject(astronaut)
    monkeypatch.setattr(picture.dino(), "patches", None)
    monkeypatch.setattr(picture.sam(), "embedding", None)
    other = segmenter.segment(astronaut.picture, 9, 20, models=True)
    assert other.merged(count=4).count == 4 and is_her(segmenter.find_subject(other))


def test_a_box_or_a_stroke_takes_a_whole_person_and_corrections_keep_their_rules(astronaut):
    assert is_her(segmenter.fill_strokes(astronaut, [Box(15, 10, 370, 512)]))
    marks = [Stroke([(225, 60), (220, 200), (170, 400)])]
    her = segmenter.fill_strokes(astronaut, marks)
    assert is_her(her)
    marks.append(Stroke([(225, 330)], background=True))
    less = segmenter.fill_strokes(astronaut, marks)
    assert (
        (225, 330) not in less
        and not less - her
        and marks[0].pixels(her.shape) - less == Selection.empty(her.shape)
    )
    more = segmenter.fill_strokes(astronaut, [*marks, Stroke([(415, 120)])])
    assert not less - more and (415, 160) in more and BEHIND[0] not in more


def test_one_click_takes_a_whole_person_down_to_the_frame(astronaut):
    her = segmenter.select_object(astronaut, [(170, 300)])
    assert is_her(her) and (170, 511) in her


def test_our_calls_give_what_the_models_own_forward_does(astronaut):
    import torch

    from segmenter.models.networks import device, fastest_precision
    from segmenter.segmentation.pretrained import BOTTOM_RIGHT, TOP_LEFT, Cue

    models, box = astronaut.pretrained, [30, 20, 740, 1000]
    x0, y0, x1, y1 = ((side + 0.5) / 1024 for side in box)
    ours = models.masks([Cue(x0, y0, TOP_LEFT), Cue(x1, y1, BOTTOM_RIGHT)], None, Progress())
    with torch.inference_mode(), fastest_precision():
        theirs = picture.sam().model(
            image_embeddings=models.embedding(Progress()),
            input_boxes=torch.tensor([[box]], dtype=torch.float32, device=device()),
            multimask_output=False,
        )
    assert np.mean((ours.logits[0] > 0) == (theirs.pred_masks[0, 0, 0] > 0).cpu().numpy()) > 0.995


@pytest.mark.parametrize("kind", ["plain", "noise"])
def test_a_picture_of_nothing_has_no_subject(kind):
    pixels = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
    pixels = pixels if kind == "noise" else np.full_like(pixels, 90)
    assert not segmenter.find_subject(segmenter.segment(pixels, models=True))


def test_a_face_that_fills_the_frame_is_a_subject(samples):
    cat = segmenter.find_subject(segmenter.segment(samples / "chelsea.png", models=True))
    assert all(eye_or_nose in cat for eye_or_nose in [(170, 115), (315, 135), (265, 240)])
    assert (430, 150) not in cat


@pytest.mark.parametrize("name", ["city_singapore", "landscape_pier", "texture_spices"])
def test_scenery_has_no_subject(shared, name):
    pixels = np.asarray(Image.open(shared / "pictures" / "large" / f"{name}.jpg").reduce(6))
    assert not segmenter.find_subject(segmenter.segment(pixels, models=True))


def test_hidden_colours_have_no_part(astronaut):
    rgba = np.dstack([astronaut.picture.rgb, np.full((512, 512), 255, np.uint8)])[::4, ::4]
    rgba[:, 100:, 3] = 0
    first = segmenter.segment(rgba, models=True).merged(count=5)
    rgba[:, 100:, :3] = 255 - rgba[:, 100:, :3]
    assert np.array_equal(first.labels, segmenter.segment(rgba, models=True).merged(count=5).labels)


def test_classes_go_by_what_things_are_and_never_fall_back(astronaut):
    marks = np.zeros((512, 512), int)
    marks[300, 150:190], marks[120, 215:235], marks[100, 10:70], marks[60, 470:500] = 1, 1, 2, 2
    classifier = segmenter.Classifier().learn(astronaut, marks)
    classes = classifier.predict(astronaut)
    assert [classes[y, x] for x, y in ON_HER + BEHIND] == [1] * 4 + [2] * 3
    plain = segmenter.segment(astronaut.picture)
    with pytest.raises(segmenter.SegmenterError, match="marked with the pretrained"):
        classifier.predict(plain)
    with pytest.raises(segmenter.SegmenterError, match="marked without the pretrained"):
        segmenter.Classifier().learn(plain, marks).predict(astronaut)


def test_a_file_and_a_copied_command_say_that_models_made_it(astronaut, tmp_path):
    merged, output = astronaut.merged(count=6), tmp_path / "out.png"
    assert "--models" in segmenter.command_line(merged)
    source = str(astronaut.picture.path)
    done = CliRunner().invoke(
        main, ["segment", source, "-o", str(output), "--segments=6", "--models"]
    )
    assert (done.exit_code, done.stderr) == (0, "")
    with Image.open(output) as saved:
        assert json.loads(saved.info["Segmenter settings"])["models"] is True
        assert np.array_equal(saved.convert("RGB"), merged.image())


def test_cutout_finds_each_subject_in_a_folder_or_says_that_there_is_none(samples, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(samples / "astronaut.png", tmp_path / "in")
    Image.new("RGB", (90, 60), "skyblue").save(tmp_path / "in" / "sky.png")
    done = CliRunner().invoke(
        main, ["cutout", f"{tmp_path}/in", "-o", f"{tmp_path}/out/", "--models"]
    )
    assert done.exit_code == 1 and "sky.png has no clear subject" in done.stderr
    (written,) = (tmp_path / "out").iterdir()
    assert is_her(Selection.from_mask(np.asarray(Image.open(written))[:, :, 3] > 127))


def test_reading_a_picture_reports_and_can_be_cancelled(astronaut):
    reports, models = [], picture.PictureModels(astronaut.picture.rgb, None)
    progress = Progress(lambda done: progress.cancel() if done else reports.append(done))
    with pytest.raises(segmenter.Cancelled):
        models.patches(progress)
    assert reports and not models.has_patches


@pytest.mark.parametrize("fault", ["cut short", "another model's"])
def test_a_bad_folder_of_the_users_is_named(tmp_path, fault):
    from segmenter.models.networks import Dino

    shutil.copy(store.folder_of(catalogue.DINO) / catalogue.CONFIGURATION, tmp_path)
    weights = (store.folder_of(catalogue.SAM) / catalogue.WEIGHTS).read_bytes()
    (tmp_path / catalogue.WEIGHTS).write_bytes(weights[:9999] if fault == "cut short" else weights)
    with pytest.raises(ModelError, match=f"Can't load the model in .*{tmp_path.name}"):
        Dino(tmp_path)


def test_pytorch_is_imported_only_when_a_model_runs():
    code = (
        "import sys, numpy, segmenter; segmenter.segment(numpy.zeros((9, 9), 'u1'), models=True); "
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
