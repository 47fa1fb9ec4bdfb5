import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import angiogram, cine, dice, drawn_run, item, picture, record, rows_of, write_dicom

import angiometry
from angiometry.datatypes.run import Run
from angiometry.simulation.runs import leg_run


def test_a_saved_case(tmp_path):
    file = write_dicom(tmp_path / "run.dcm", cine())
    result = angiometry.analyze(file, spacing_mm=0.6)
    result.save(out := tmp_path / "case")
    saved = record(out)
    assert (saved["format_version"], saved["status"], saved["case"]) == (1, "ok", "run")
    assert 1.1 < saved["fractal_dimension"] < 1.7
    assert saved["length_mm"] == pytest.approx(
        sum(float(row["length_mm"]) for row in rows_of(out / "branches.csv")), 1e-4
    )
    assert len(rows_of(out / "stenoses.csv")) == saved["stenosis_count"]
    np.testing.assert_array_equal(picture(out / "image.png"), cine()[saved["frame"] - 1])
    np.testing.assert_array_equal(picture(out / "mask.png") == 255, result.mask)
    assert result._repr_html_().startswith("<iframe")
    assert json.loads(json.dumps(result.to_dict())).items() <= saved.items()


def test_the_fullest_frame_is_chosen_unless_one_is_named():
    frames = np.concatenate(
        [cine()[:1].repeat(37, 0), cine()[2:3], angiogram()[None], cine()[2:3].repeat(9, 0)]
    )
    assert angiometry.analyze(frames).still.frame == 39
    np.testing.assert_array_equal(angiometry.analyze(cine(), frame=4).image, cine()[3])
    assert angiometry.analyze(cine(), frames=(1, 3)).still.frame == 3
    with pytest.raises(angiometry.InputError, match="frames 1 to 8"):
        angiometry.analyze(cine(), frame=9)


def test_bright_vessels_give_the_same_mask_and_an_option_overrides_the_guess():
    bright = angiometry.analyze(255 - cine())
    assert bright.acquisition["inverted"]
    assert dice(bright.mask, angiometry.analyze(cine()).mask) > 0.99
    assert not angiometry.analyze(255 - cine(), vessels="dark").acquisition["inverted"]


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((256, 256)), "blank"),
        (np.full((256, 256), 90), "blank"),
        (cine()[0], "No vessels"),
    ],
)
def test_without_vessels_there_are_no_figures(image, cause, tmp_path):
    angiometry.analyze(image).save(tmp_path)
    saved = record(tmp_path)
    assert (saved["status"], saved["fractal_dimension"], saved["length_px"]) == (
        "review",
        None,
        None,
    )
    assert cause in saved["reason"]


def test_a_tiny_image_is_refused():
    with pytest.raises(angiometry.InputError, match="too small"):
        angiometry.analyze(angiogram()[:12, :12])


def test_a_region_limits_the_figures():
    whole, top = (
        angiometry.analyze(angiogram()),
        angiometry.analyze(angiogram(), region=(0, 0, 256, 120)),
    )
    assert 0 < top.tree.length < whole.tree.length
    assert max(branch.points[:, 1].max() for branch in top.tree.branches) < 121


def test_a_header_that_asks_for_subtraction_gets_it(tmp_path):
    ribs = np.exp(-0.4 * (np.sin(np.arange(256) / 7) > 0.8))
    frames = (
        200 * ribs * np.stack([np.ones((256, 256)), 1 - 0.3 * drawn_run().vessels[4]])
    ).astype(np.uint8)
    tags = {"RecommendedViewingMode": "SUB", "MaskSubtractionSequence": [item(MaskFrameNumbers=1)]}
    result = angiometry.analyze(write_dicom(tmp_path / "run.dcm", frames, **tags), vessels="dark")
    assert result.still.subtracted
    assert np.ptp(result.image[~drawn_run().vessels[4]]) <= 2


def test_a_leg_is_stitched_but_a_rotation_never():
    run = Run(leg_run(1, frame_count=30, side=256).frames)
    result = angiometry.analyze(run)
    assert result.to_dict()["image_source"] == "mosaic"
    assert result.image.shape == result.mask.shape
    assert result.image.shape[0] > 600
    assert angiometry.analyze(replace(run, rotates=True)).still.mosaic is None


@pytest.mark.parametrize("grey", [255, 0])
@pytest.mark.parametrize("place", [(40, 470), (250, 60)])
def test_burned_in_text_is_covered(place, grey):
    plain = angiogram(side=512)
    written = cv2.putText(
        plain.copy(), "QUIBBLE ZENOBIA 1947", place, cv2.FONT_HERSHEY_SIMPLEX, 0.55, grey
    )
    ink = np.abs(written.astype(int) - plain) > 40
    result = angiometry.analyze(written)
    assert result.to_dict()["text_covered"]
    assert np.mean(result.image[ink] == written[ink]) < 0.02
    assert not result.mask[ink].any()
    assert not angiometry.analyze(plain).to_dict()["text_covered"]


def test_the_main_sample(data):
    result = angiometry.analyze(data / "samples/dicom/cine-96.dcm")
    assert result.status == "ok"
    assert 40 < result.still.frame < 80
    assert result.tree.unit == "px"
    first = angiometry.analyze(data / "samples/dicom/cine-96.dcm", frame=1)
    assert (first.status, first.fractal_dimension) == ("review", None)


@pytest.mark.parametrize(("step_mm", "status"), [(5, "ok"), (90, "review")])
def test_table_travel_that_only_the_header_shows_is_not_stitched(step_mm, status, tmp_path):
    travel = [step_mm * frame for frame in range(len(cine()))]
    file = write_dicom(tmp_path / "run.dcm", cine(), TableLateralIncrement=travel)
    result = angiometry.analyze(file)
    assert (result.status, result.still.mosaic) == (status, None)
