import shutil

import numpy as np
import pytest
from support import cine, rows_of, table, write_dicom, write_picture

from angiometry import InputError, OutputError, analyze_cohort
from angiometry.agreement import agreement, save_agreement
from angiometry.io.cohort_table import unmeasured_row
from angiometry.report.index import index_page
from angiometry.study import make_study

MARKUP = "</script><img src=x onerror=alert(1)>"
NAMES = ["Quibble #1 50%", "Zenobia", "Wrenfield & co"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for seed, name in enumerate(NAMES):
        write_dicom(folder / f"in/{name}.dcm", cine(seed), Manufacturer=MARKUP)
    write_picture(folder / "in/blank.png", np.zeros((64, 64), np.uint8))
    analyze_cohort(folder / "in", folder / "out", workers=1)
    return folder / "out"


@pytest.fixture(scope="module")
def study(results):
    make_study(results, results.parent / "study", runs=[results.parent / "in"])
    return results.parent / "study"


def test_a_report_stands_alone_and_its_overlay_switches(page, results, tmp_path):
    page.goto(shutil.copy(results / "Zenobia/report.html", tmp_path / "alone.html").as_uri())
    assert MARKUP in page.inner_text("header")
    assert f"{float(table(results)['Zenobia']['fractal_dimension']):.3f}" in page.inner_text(
        ".tiles"
    )
    with_overlay = page.locator(".layers").screenshot()
    page.get_by_label("Overlay").uncheck()
    assert page.locator(".layers").screenshot() != with_overlay
    page.get_by_label("Overlay").check()
    assert page.locator(".layers").screenshot() == with_overlay


def test_the_index_shows_thumbnails_and_leads_to_reports(page, results):
    page.goto((results / "index.html").as_uri())
    page.wait_for_function("() => [...document.images].filter(one => one.naturalWidth).length == 4")
    page.get_by_role("link", name=NAMES[0]).click()
    assert NAMES[0] in page.inner_text("h1")


def test_the_index_sorts_and_filters_5000_rows(page, tmp_path):
    values = np.random.default_rng(0).uniform(1, 1.8, 4999).tolist()
    rows = [
        unmeasured_row(f"c{n}", "ok", None) | {"fractal_dimension": one}
        for n, one in enumerate(values)
    ]
    (tmp_path / "index.html").write_text(
        index_page([unmeasured_row(MARKUP, "failed", MARKUP), *rows]), "utf-8"
    )
    page.goto((tmp_path / "index.html").as_uri())
    first = page.locator("td.case > :first-child").first
    assert (first.inner_text(), page.inner_text("#count")) == (MARKUP, "1 to 100 of 5000")
    for extreme in (np.argmin, np.argmax):
        page.get_by_role("button", name="Fractal dimension").click()
        assert first.inner_text() == f"c{extreme(values)}"
    page.get_by_label("Next page").click()
    assert first.inner_text() == f"c{np.argsort(values)[-101]}"
    page.locator("#distributions rect").first.click()
    assert page.inner_text("#count").endswith(f"of {np.histogram(values, 20)[0][0]}")
    page.click("#range")
    page.fill("#search", "c499")
    assert page.inner_text("#count") == "1 to 10 of 10"
    page.uncheck("[value=ok]")
    assert page.inner_text("#count") == "No case matches"


def begin(tab, study, reader):
    tab.goto((study / "index.html").as_uri())
    tab.fill("#reader", reader)
    tab.keyboard.press("Enter")


def test_readers_score_by_keyboard_and_agreement_reads_their_files(page, results, study, tmp_path):
    orders = []
    for reader, keys in (("Ann", "123456780"), ("=Bo", "234567891")):
        tab = page.context.new_page()
        begin(tab, study, reader)
        tab.wait_for_function("() => document.querySelector('video').currentTime > 0")
        for key in ("9", "ArrowLeft", *keys[:4]):
            tab.keyboard.press(key)
        tab.close()

        begin(page, study, reader)
        assert "5 of 9" in page.inner_text("#place")
        page.wait_for_function("() => document.images[0].naturalWidth == 256")
        page.keyboard.type(keys[4:])
        with page.expect_download() as download:
            page.click("#download")
        download.value.save_as(file := tmp_path / f"{len(orders)}.csv")
        assert [int(row["score"]) % 10 for row in rows_of(file)] == list(map(int, keys))
        orders.append([(row["view"], row["case"]) for row in rows_of(file)])
    assert orders[0] != orders[1]

    record = agreement(sorted(tmp_path.glob("*.csv")), results)
    assert [view["view"] for view in record["views"]] == ["video", "mosaic", "mask"]
    assert set(record["views"][0]["scores"]) == set(NAMES)
    page.goto(save_agreement(record, tmp_path).as_uri())
    assert page.locator(".plot").count() == sum(bool(view["icc"]) for view in record["views"]) > 0
    assert "=Bo" in page.inner_text("main")


def test_a_study_holds_no_names_and_replaces_nothing(results, study):
    everything = b"".join(file.name.encode() + file.read_bytes() for file in study.iterdir())
    assert not any(name.split()[0].encode() in everything for name in NAMES)
    with pytest.raises(OutputError, match="not empty"):
        make_study(results, study)


def test_a_study_of_given_masks_needs_them_all(results, tmp_path):
    for name in NAMES:
        with pytest.raises(InputError, match="no mask for"):
            make_study(results, tmp_path / "study", views=["mask"], masks=tmp_path)
        write_picture(tmp_path / f"{name}.png", np.eye(9, dtype=bool))
    _, views, empty = make_study(results, tmp_path / "study", views=["mask"], masks=tmp_path)
    assert (views, empty) == (["given mask"], ["blank"])
