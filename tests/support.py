"""Small drawn inputs, and the files that hold them."""

import csv
import json
from dataclasses import replace
from functools import cache
from io import BytesIO

import av
import cv2
import numpy as np
from pydicom import Dataset, dcmwrite, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

from angiometry.simulation.runs import coronary_run

IDENTIFIERS = {
    "PatientName": "Quibble^Zenobia",
    "PatientID": "ZQ99817",
    "PatientBirthDate": "19470312",
    "StudyDate": "20190823",
    "InstitutionName": "Wrenfield Infirmary",
    "AccessionNumber": "AC5550123",
    "StationName": "CATHLABNINE",
    "DeviceSerialNumber": "SN7731905",
    "SeriesDescription": "Zenobia follow-up",
}


@cache
def drawn_run(seed=0, side=256):
    """Eight frames, from before the injection to the wash-out."""
    run, kept = coronary_run(seed, frame_count=24, side=side), [0, 3, 5, 7, 12, 15, 19, 23]
    run = replace(run, frames=run.frames[kept], vessels=run.vessels[kept])
    run.frames.flags.writeable = False
    return run


def cine(seed=0):
    return drawn_run(seed).frames


def angiogram(seed=0, side=256):
    """A frame with a filled tree."""
    return drawn_run(seed, side).frames[4]


def dice(first, second):
    return 2 * np.sum(first & second) / (first.sum() + second.sum())


def item(**tags):
    dataset = Dataset()
    dataset.update(tags)
    return dataset


def dicom(frames, syntax=uid.ExplicitVRLittleEndian, encode=None, fragments=1, **tags):
    """An XA data set. `encode` compresses one frame, and a tag set to ... is left out."""
    frames = frames[None] if frames.ndim == 2 else frames
    bits = 8 * frames.itemsize
    usual = {
        "SOPClassUID": uid.XRayAngiographicImageStorage,
        "SOPInstanceUID": "1.2.3.4.3",
        "SeriesInstanceUID": "1.2.3.4.2",
        "StudyInstanceUID": "1.2.3.4.1",
        "Modality": "XA",
        "NumberOfFrames": len(frames),
        "Rows": frames.shape[1],
        "Columns": frames.shape[2],
        "SamplesPerPixel": 3 if frames.ndim == 4 else 1,
        "PlanarConfiguration": 0 if frames.ndim == 4 else ...,
        "PhotometricInterpretation": "RGB" if frames.ndim == 4 else "MONOCHROME2",
        "BitsAllocated": bits,
        "BitsStored": bits,
        "HighBit": tags.get("BitsStored", bits) - 1,
        "PixelRepresentation": int(frames.dtype.kind == "i"),
    }
    if encode:
        usual["PixelData"] = encapsulate([encode(one) for one in frames], fragments, has_bot=False)
    else:
        usual["PixelData"] = (frames if syntax.is_little_endian else frames.byteswap()).tobytes()
    dataset = item(**{name: value for name, value in (usual | tags).items() if value is not ...})
    if "PixelData" in dataset:
        dataset["PixelData"].VR = "OB" if bits == 8 or syntax.is_compressed else "OW"
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def write_dicom(path, frames, *arguments, **tags):
    path.parent.mkdir(parents=True, exist_ok=True)
    dcmwrite(path, dicom(frames, *arguments, **tags), enforce_file_format=True)
    return path


def write_picture(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = image * np.uint8(255) if image.dtype == bool else image
    path.write_bytes(cv2.imencode(path.suffix, pixels)[1].tobytes())
    return path


def picture(path):
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)


def video_bytes(frames, container_format, codec):
    buffer = BytesIO()
    with av.open(buffer, "w", format=container_format) as container:
        stream = container.add_stream(codec, 25)
        encoder = stream.codec_context
        (encoder.height, encoder.width), encoder.bit_rate = frames.shape[1:], 8_000_000
        encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.copy(), "gray")))
        container.mux(stream.encode())
    return buffer.getvalue()


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def table(out):
    return {row["case"]: row for row in rows_of(out / "cohort.csv")}


def statuses(out):
    return {case: row["status"] for case, row in table(out).items()}


def record(folder):
    return json.loads((folder / "result.json").read_text())
