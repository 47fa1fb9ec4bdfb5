import gzip
import hashlib

import pytest
from pydicom import uid
from support import IDENTIFIERS, angiogram, cine, rows_of, table, write_dicom, write_picture

from angiometry import InputError, analyze_cohort

pytestmark = pytest.mark.usefixtures("in_process")
SECRETS = [*IDENTIFIERS.values(), "Quibble", "Zenobia", "1.2.3.4.", "2019-08-23"]


def everything_in(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    contents = [
        gzip.decompress(one.read_bytes()) if one.suffix == ".gz" else one.read_bytes()
        for one in files
    ]
    return "\n".join(
        [
            *(str(one.relative_to(folder)) for one in files),
            *(one.decode("latin-1") for one in contents),
        ]
    )


def test_no_identifier_reaches_a_result_a_page_or_the_terminal(cli, tmp_path, out):
    run = write_dicom(tmp_path / "in/run.dcm", cine(), **IDENTIFIERS)
    (tmp_path / "in/cut.dcm").write_bytes(run.read_bytes()[:-999])
    write_dicom(
        tmp_path / "in/ct.dcm",
        angiogram(),
        SOPClassUID=uid.CTImageStorage,
        Modality="CT",
        **IDENTIFIERS,
    )
    calls = [
        cli("analyze", "in", "-o", out, "--export", "coco,nifti"),
        cli("study", out, "-o", out / "study", "--runs", "in"),
        *(
            cli("info", file, *form)
            for file in (tmp_path / "in").iterdir()
            for form in ([], ["--json"])
        ),
    ]
    shown = everything_in(out) + "".join(call.out + call.err for call in calls)
    assert "run: ok" in shown
    assert [secret for secret in SECRETS if secret in shown] == []


def test_numbered_cases_keep_paths_in_the_key_alone(cli, tmp_path, out):
    first = write_picture(tmp_path / "in/Quibble/Zenobia.png", angiogram())
    (tmp_path / "in/Quibble/Zenobia.dcm").write_bytes(b"damaged")
    call = cli("analyze", "in", "-o", out, "--numbered", "key.csv")
    earlier = write_picture(tmp_path / "in/A Quibble.png", angiogram(1))
    cli("analyze", "in", "-o", out, "--numbered", "key.csv")
    key = {row["case"]: row["source"] for row in rows_of(tmp_path / "key.csv")}
    assert (key["case-0002"], key["case-0003"]) == (str(first), str(earlier))
    assert list(table(out)) == list(key)
    assert not any(secret in everything_in(out) + call.out + call.err for secret in SECRETS)
    with pytest.raises(InputError, match="numbered"):
        analyze_cohort(tmp_path / "in", out)


def test_a_key_serves_a_second_folder_and_a_foreign_file_is_no_key(drive, out, tmp_path):
    analyze_cohort(drive, out, numbered=tmp_path / "key.csv")
    analyze_cohort(drive / "b.png", tmp_path / "second", numbered=tmp_path / "key.csv")
    assert list(table(tmp_path / "second")) == ["case-0002"]
    (tmp_path / "mine.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="no key"):
        analyze_cohort(drive, out, numbered=tmp_path / "mine.csv")


def test_a_patients_code_needs_the_users_secret(tmp_path, out, monkeypatch):
    for seed, patient in enumerate(["A17", "A17", "B52"]):
        write_dicom(tmp_path / f"in/run{seed}", cine(seed), PatientID=patient)
    codes = [row["patient"] for row in analyze_cohort(tmp_path / "in", out).rows]
    assert codes[0] == codes[1] != codes[2]
    assert codes[0][2:] not in hashlib.sha256(b"A17").hexdigest()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another user"))
    again = [row["patient"] for row in analyze_cohort(tmp_path / "in", out).rows]
    assert len(again) == 3
    assert again[0] == again[1] != codes[0]


def test_names_and_header_text_are_no_formulas(tmp_path, out):
    write_dicom(tmp_path / "=1+1.dcm", cine(), Manufacturer='=HYPERLINK("x")')
    analyze_cohort(tmp_path / "=1+1.dcm", out)
    (row,) = table(out).values()
    assert not [cell for cell in row.values() if cell.startswith("=")]
    assert row["machine"] == '\'=HYPERLINK("x")'
    assert (out / row["case"]).is_dir()
