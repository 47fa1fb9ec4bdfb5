import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco

from angiometry.errors import InputError, ReadError
from angiometry.io.labels import find_cases, find_parts
from angiometry.io.patients import find_patients, patients_in_names

MASK = np.zeros((40, 60), bool)
MASK[10:20, 6:30] = True
OUTLINE = [6, 10, 30, 10, 30, 20, 6, 20]
YOLO = "3 0.1 0.25 0.5 0.25 0.5 0.5 0.1 0.5\n"


def save(path, pixels=200 - 90 * MASK):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.asarray(pixels, np.uint8))


def save_coco(path, regions):
    images = [
        {"id": at, "file_name": f"C:\\old\\{name}.jpg", "height": 40, "width": 60}
        for at, name in enumerate(regions)
    ]
    annotations = [
        {"id": 1, "image_id": at, "segmentation": region}
        for at, region in enumerate(regions.values())
        if region is not None
    ]
    path.write_text(json.dumps({"images": images, "annotations": annotations}))


def masks_in(folder, labels=None):
    return [case.read()[1] for case in find_cases(folder, labels)]


@pytest.mark.parametrize(
    ("image", "label", "pixels"),
    [
        ("images/a.png", "masks/a.png", MASK),
        ("images/a.jpg", "masks/a_mask.png", MASK * 255),
        ("images/a.png", "labels/a.jpg", MASK * 255),
        ("images/a.png", "masks/a.png", MASK[..., None] * (0, 0, 128)),
        ("images/a.png", "masks/a.png", MASK * (1 + np.arange(60) // 10)),
        ("a.pgm", "a_gt.pgm", MASK * 255),
    ],
    ids=["0/1", "0/255", "jpeg", "colour", "classes", "side by side"],
)
def test_every_kind_of_picture_gives_the_same_mask(tmp_path, image, label, pixels):
    save(tmp_path / image)
    save(tmp_path / label, pixels)
    np.testing.assert_array_equal(masks_in(tmp_path), [MASK])


def test_coco_polygons_stay_with_their_images_though_ids_repeat(tmp_path):
    for name in "abc":
        save(tmp_path / "images" / f"{name}.png")
    lower = (np.array(OUTLINE) + [0, 15] * 4).tolist()
    save_coco(tmp_path / "annotations.json", {"b": [lower], "c": None, "a": [OUTLINE]})
    expected = [MASK, np.roll(MASK, 15, axis=0), np.zeros_like(MASK)]
    np.testing.assert_array_equal(masks_in(tmp_path), expected)


@given(seed=st.integers(0, 10**6))
def test_run_lengths_are_read_as_pycocotools_writes_them(tmp_path_factory, seed):
    folder, rng = tmp_path_factory.mktemp("runs"), np.random.default_rng(seed)
    mask = cv2.blur(rng.random(MASK.shape), (3, int(rng.integers(1, 30)))) > 0.55
    packed = coco.encode(np.asfortranarray(mask, np.uint8))
    save(folder / "a.png")
    save_coco(folder / "all.json", {"a": {**packed, "counts": packed["counts"].decode()}})
    np.testing.assert_array_equal(masks_in(folder), [mask])


def test_yolo_in_its_own_layout(tmp_path):
    for part in ("train", "val"):
        save(tmp_path / "images" / part / "a.png")
        (tmp_path / "labels" / part).mkdir(parents=True)
        (tmp_path / "labels" / part / "a.txt").write_text(YOLO + "\n" if part == "train" else "")
    parts = find_parts(tmp_path)
    np.testing.assert_array_equal(masks_in(parts["train"]), [MASK])
    assert not masks_in(parts["val"])[0].any()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 0.5 0.5 0.2 0.2", "boxes"),
        ("0 6 10 30 10 30 20", "between 0 and 1"),
        ("0 x y", "damaged"),
    ],
)
def test_unusable_yolo_names_its_cause(tmp_path, line, cause):
    save(tmp_path / "a.png")
    (tmp_path / "a.txt").write_text(line)
    with pytest.raises(ReadError, match=f"a.png.*{cause}"):
        masks_in(tmp_path)


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [("b", MASK, "no label: a"), ("a", MASK[1:], "60 by 39"), ("a", ~MASK, "white, on black")],
)
def test_a_wrong_mask_is_refused(tmp_path, name, pixels, cause):
    save(tmp_path / "images/a.png")
    save(tmp_path / f"masks/{name}.png", pixels)
    with pytest.raises((InputError, ReadError), match=cause):
        masks_in(tmp_path)


def test_bright_vessels_are_turned_dark(tmp_path):
    save(tmp_path / "a.png", 50 + 100 * MASK)
    save(tmp_path / "a_mask.png", MASK)
    image, mask = find_cases(tmp_path)[0].read()
    assert image[mask].max() < image[~mask].min()


@pytest.mark.parametrize(
    ("names", "patients"),
    [
        ("nj_1_1_LAO nj_1_2_RAO nj_12_1_LAO", "nj_1 nj_1 nj_12"),
        ("kim-1 kim-2 lee-1", "kim kim lee"),
        ("2024_p1_a 2024_p1_b 2024_p2", "2024_p1 2024_p1 2024_p2"),
        ("1 2 10", "1 2 10"),
    ],
)
def test_patients_in_file_names(names, patients):
    assert patients_in_names(names.split()) == patients.split()


def test_a_table_names_the_patients_and_must_be_complete(tmp_path):
    table = tmp_path / "who.csv"
    table.write_text("File;Patient ID\n1.png;x\n2;x\n3.png;\n")
    assert find_patients(["1", "2"], table) == ["x", "x"]
    with pytest.raises(InputError, match=r"no Patient ID in who\.csv: 3"):
        find_patients(["1", "3"], table)


def test_arcades_own_files_are_read(data):
    for folder in ("yolo-sample", "stenosis-val"):
        shares = [case.read()[1].mean() for case in find_cases(data / "arcade" / folder)[:8]]
        assert 0 < min(shares) < max(shares) < 0.15
