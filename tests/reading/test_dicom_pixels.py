from functools import partial

import imagecodecs
import numpy as np
import pytest
from pydicom import dcmwrite, uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space
from support import cine, dicom, item, video_bytes, write_dicom

import angiometry

LOSSLESS = {
    "implicit": (uid.ImplicitVRLittleEndian, None),
    "explicit": (uid.ExplicitVRLittleEndian, None),
    "big-endian": (uid.ExplicitVRBigEndian, None),
    "deflated": (uid.DeflatedExplicitVRLittleEndian, None),
    "jpeg-lossless": (uid.JPEGLosslessSV1, partial(imagecodecs.jpeg8_encode, lossless=True)),
    "jpeg-ls": (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
    "jpeg-2000": (uid.JPEG2000Lossless, partial(imagecodecs.jpeg2k_encode, codecformat="j2k")),
}
baseline = partial(imagecodecs.jpeg8_encode, level=95)


def deep(bits):
    return cine()[3:6].astype(np.uint16) << (bits - 8) if bits > 8 else cine()[3:6]


def read(path):
    return angiometry.read(path, vessels="dark").frames


def mean_error(found, frames):
    return np.abs(found.astype(float) - frames).mean()


@pytest.mark.parametrize("bits", [8, 12])
@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_encodings_give_the_same_frames(tmp_path, name, bits):
    file = write_dicom(tmp_path / "run.dcm", deep(bits), *LOSSLESS[name], BitsStored=bits)
    np.testing.assert_array_equal(read(file), deep(bits))


@pytest.mark.parametrize("frames", [deep(8), deep(16), np.stack([deep(8)] * 3, axis=-1)])
def test_rle(tmp_path, frames):
    dataset = dicom(frames)
    dataset.compress(uid.RLELossless, encoding_plugin="pydicom")
    dataset.save_as(tmp_path / "run.dcm", enforce_file_format=True)
    np.testing.assert_array_equal(
        read(tmp_path / "run.dcm"), frames.reshape(3, 256, 256, -1)[..., 0]
    )


@pytest.mark.parametrize("fragments", [1, 3])
@pytest.mark.parametrize(
    ("syntax", "bits"), [(uid.JPEGBaseline8Bit, 8), (uid.JPEGExtended12Bit, 12)]
)
def test_lossy_jpeg_in_any_number_of_fragments(tmp_path, syntax, bits, fragments):
    file = write_dicom(
        tmp_path / "run.dcm", deep(bits), syntax, baseline, fragments, BitsStored=bits
    )
    assert mean_error(read(file), deep(bits)) < 2**bits / 100


@pytest.mark.parametrize(
    ("syntax", "container", "codec"),
    [
        (uid.MPEG2MPML, "mpeg2video", "mpeg2video"),
        (uid.MPEG4HP41, "mp4", "h264"),
        (uid.HEVCMP51, "hevc", "hevc"),
    ],
)
def test_video_inside_dicom(tmp_path, syntax, container, codec):
    stream = encapsulate([video_bytes(cine(), container, codec)], 2, has_bot=False)
    colour = {"SamplesPerPixel": 3, "PhotometricInterpretation": "YBR_PARTIAL_420"}
    file = write_dicom(tmp_path / "run.dcm", cine(), syntax, bytes, PixelData=stream, **colour)
    assert mean_error(read(file), cine()) < 4


@pytest.mark.parametrize(
    ("kind", "modality"),
    [
        (uid.EnhancedXAImageStorage, "XA"),
        (uid.XRayRadiofluoroscopicImageStorage, "RF"),
        (uid.SecondaryCaptureImageStorage, "OT"),
        (uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage, "XA"),
    ],
)
def test_kinds_of_image(tmp_path, kind, modality):
    file = write_dicom(tmp_path / "run.dcm", cine(), SOPClassUID=kind, Modality=modality)
    np.testing.assert_array_equal(read(file), cine())


@pytest.mark.parametrize("bits", [12, 16])
def test_signed_values_keep_their_differences(tmp_path, bits):
    signed = (deep(12).astype(np.int16) - 2000).astype(np.int16)
    found = read(write_dicom(tmp_path / "run.dcm", signed, BitsStored=bits))
    np.testing.assert_array_equal(found - found.min(), signed - signed.min())


def test_grey_saved_as_colour(tmp_path):
    rgb = np.stack([deep(8)] * 3, axis=-1)
    ybr = convert_color_space(rgb, "RGB", "YBR_FULL")
    planes = {"PlanarConfiguration": 1, "PixelData": np.moveaxis(rgb, -1, 1).tobytes()}
    for file in (
        write_dicom(tmp_path / "rgb.dcm", rgb),
        write_dicom(tmp_path / "planes.dcm", rgb, **planes),
        write_dicom(tmp_path / "ybr.dcm", ybr, PhotometricInterpretation="YBR_FULL"),
        write_dicom(
            tmp_path / "jpeg.dcm",
            rgb,
            uid.JPEGBaseline8Bit,
            baseline,
            PhotometricInterpretation="YBR_FULL_422",
        ),
    ):
        assert mean_error(read(file), deep(8)) < 2.5, file.name


@pytest.mark.parametrize("shape", ["INVERSE", ...])
def test_monochrome1_is_inverted_once(tmp_path, shape):
    tags = {"PhotometricInterpretation": "MONOCHROME1", "PresentationLUTShape": shape}
    file = write_dicom(tmp_path / "run.dcm", 4095 - deep(12), BitsStored=12, **tags)
    np.testing.assert_array_equal(read(file), deep(12))


def test_a_modality_lut_is_not_applied(tmp_path):
    lut = item(LUTDescriptor=[256, 0, 16], ModalityLUTType="US")
    lut.add_new("LUTData", "OW", (np.arange(256, dtype="<u2") ** 2).tobytes())
    file = write_dicom(tmp_path / "run.dcm", cine(), ModalityLUTSequence=[lut])
    np.testing.assert_array_equal(read(file), cine())


@pytest.mark.parametrize("name", ["IM0001", "RUN.DCM", "1.2.840.99.1"])
@pytest.mark.parametrize("meta", ["preamble", "meta only", "bare"])
def test_any_name_with_or_without_a_preamble(tmp_path, name, meta):
    file = write_dicom(tmp_path / name, cine())
    if meta == "meta only":
        file.write_bytes(file.read_bytes()[132:])
    elif meta == "bare":
        dataset = dicom(cine())
        del dataset.file_meta
        dcmwrite(file, dataset, implicit_vr=True, little_endian=True)
    np.testing.assert_array_equal(read(file), cine())


@pytest.mark.parametrize("name", [name for name in LOSSLESS if name != "deflated"])
def test_a_cut_off_file_names_the_cause(tmp_path, name):
    file = write_dicom(tmp_path / "run.dcm", cine(), *LOSSLESS[name])
    file.write_bytes(file.read_bytes()[:-3000])
    with pytest.raises(angiometry.ReadError, match="cut off"):
        read(file)


@pytest.mark.parametrize("name", ["explicit", "deflated", "jpeg-ls"])
def test_fewer_frames_than_the_header_says(tmp_path, name):
    with pytest.raises(angiometry.ReadError, match="header's 12 frames"):
        read(write_dicom(tmp_path / "run.dcm", cine(), *LOSSLESS[name], NumberOfFrames=12))


def test_pixels_only_in_the_icon(tmp_path):
    icon = dicom(cine()[0, :32, :32])
    del icon.file_meta
    with pytest.raises(angiometry.ReadError, match="only an icon"):
        read(write_dicom(tmp_path / "run.dcm", cine(), PixelData=..., IconImageSequence=[icon]))


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"Rows": 16_385}, "16,384"),
        ({"NumberOfFrames": 10_001}, "10,000"),
        ({"Rows": 16_000, "Columns": 16_000, "NumberOfFrames": 9_000}, "memory"),
    ],
)
def test_limits_are_checked_from_the_header(tmp_path, tags, cause):
    with pytest.raises(angiometry.ReadError, match=cause):
        read(write_dicom(tmp_path / "run.dcm", cine(), **tags))


def test_nemas_lossless_encodings_decode_alike(data):
    first, *others = (
        read(data / f"samples/dicom/xa1-{name}.dcm") for name in ("jpll", "j2kr", "jlsl")
    )
    assert all(np.array_equal(first, other) for other in others)
    for name in ("jply", "j2ki"):
        assert mean_error(read(data / f"samples/dicom/xa1-{name}.dcm"), first) < 8
