import struct
import zlib

import numpy as np
import PIL.Image
import pytest
import tifffile
from samples import REAL, needs_real_wood, save, save_dicom

from woodseg import Scale, WoodsegError, read_image
from woodseg.images.stacks import read_stack


@pytest.fixture(scope="module")
def rgb():
    y, x = np.mgrid[:48, :64]
    pixels = np.dstack([x * 4, y * 5, x + 2 * y]).astype(np.uint8)
    pixels[:8, :8] = 255
    return pixels


DEEP = {
    "16-bit": lambda rgb: rgb.astype(np.uint16) * 257,
    "12 bits in 16": lambda rgb: rgb.astype(np.uint16) * 16,
    "float to 1": lambda rgb: rgb.astype(np.float32) / 255,
    "float to 255": lambda rgb: rgb.astype(np.float32),
}
LAYOUTS = [
    {},
    {"compression": "lzw"},
    {"bigtiff": True, "tile": (16, 16)},
    {"planarconfig": "separate"},
]


def difference(first, second):
    return np.abs(first.astype(int) - second).max()


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@pytest.mark.parametrize("depth", DEEP)
def test_deep_tiffs_give_the_8_bit_pixels(rgb, tmp_path, depth, layout):
    values = DEEP[depth](rgb)
    values = np.moveaxis(values, 2, 0) if "planarconfig" in layout else values
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb", **layout)
    assert difference(read_image(tmp_path / "a.tif").pixels, rgb) <= 1


@pytest.mark.parametrize("depth", DEEP)
def test_arrays_of_any_depth_give_the_8_bit_pixels(rgb, depth):
    assert difference(read_image(DEEP[depth](rgb)).pixels, rgb) <= 1


def test_16_bit_grey_is_not_clipped(rgb, tmp_path):
    path = save(tmp_path / "a.png", rgb[..., 0].astype(np.uint16) * 257)
    assert difference(read_image(path).pixels, rgb[..., :1]) <= 1


@pytest.mark.parametrize("name", ["ø 木 [1].PNG", "a.png[0]", "b.WebP", "c.TIFF"])
def test_any_name_opens(rgb, tmp_path, name):
    kind = "WEBP" if "Web" in name else "TIFF" if "TIFF" in name else "PNG"
    assert (
        difference(read_image(save(tmp_path / name, rgb, format=kind, lossless=True)).pixels, rgb)
        == 0
    )


def test_a_palette_gives_its_colours(rgb, tmp_path):
    indexed = PIL.Image.fromarray(rgb).quantize()
    indexed.save(tmp_path / "a.png")
    assert difference(read_image(tmp_path / "a.png").pixels, np.array(indexed.convert("RGB"))) == 0


def test_cmyk_keeps_light_and_dark(rgb, tmp_path):
    PIL.Image.fromarray(rgb).convert("CMYK").save(tmp_path / "a.jpg", quality=95)
    read = read_image(tmp_path / "a.jpg").pixels
    assert np.corrcoef(read.mean(2).ravel(), rgb.mean(2).ravel())[0, 1] > 0.95


@pytest.mark.parametrize("bands", [1, 3])
def test_what_is_transparent_becomes_white(rgb, tmp_path, bands):
    alpha = np.where(np.arange(64) < 32, 255, 0).astype(np.uint8) + np.zeros((48, 1), np.uint8)
    read = read_image(save(tmp_path / "a.png", np.dstack([rgb[..., :bands], alpha]))).pixels
    assert (read[:, 32:] == 255).all()
    assert difference(read[:, :32], rgb[:, :32, :bands]) == 0


def test_exif_rotation_is_applied(rgb, tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    path = save(tmp_path / "a.jpg", np.rot90(rgb).copy(), exif=exif, quality=100, subsampling=0)
    assert difference(read_image(path).pixels, rgb) < 6


def test_a_dpi_tag_is_offered_but_not_used(rgb, tmp_path):
    image = read_image(save(tmp_path / "a.jpg", rgb, dpi=(300, 300)))
    assert image.scale is None
    assert "pixels" in image.scale_note
    assert "300" in image.scale_note
    assert image.scaled(dpi="tag").scale.x_mm == pytest.approx(25.4 / 300)
    with pytest.raises(WoodsegError, match="no dpi tag"):
        read_image(save(tmp_path / "b.png", rgb)).scaled(dpi="tag")


@pytest.mark.parametrize("unit", ["NONE", "INCH", "CENTIMETER"])
def test_imagej_calibration_with_a_fraction(rgb, tmp_path, unit):
    resolution = ((100, 85), (100, 170))
    tifffile.imwrite(
        tmp_path / "a.tif",
        rgb,
        imagej=True,
        resolution=resolution,
        resolutionunit=unit,
        metadata={"unit": "um"},
    )
    assert read_image(tmp_path / "a.tif").scale.xy_mm == pytest.approx([0.00085, 0.0017], rel=1e-4)


def test_the_microscopes_record_outranks_a_dummy_tag(rgb, tmp_path):
    sizes = {"PhysicalSizeX": 0.44, "PhysicalSizeY": 0.44}
    tifffile.imwrite(tmp_path / "a.ome.tif", rgb, resolution=(72, 72), metadata=sizes)
    assert read_image(tmp_path / "a.ome.tif").scale == Scale(
        0.00044, 0.00044, "OME-TIFF calibration"
    )


def test_dicom_spacing_is_rows_then_columns_and_padding_is_air(rgb, tmp_path):
    stored = rgb[..., 0].astype(int) * 4
    stored[-8:, :8] = -2000
    image = read_image(save_dicom(tmp_path / "IM1", stored, spacing_mm=(0.4, 0.6)))
    assert image.scale.xy_mm == pytest.approx([0.6, 0.4])
    assert difference(image.pixels[:40], rgb[:40, :, :1]) <= 1


def test_a_dicom_folder_is_one_stack_in_order_of_height(rgb, tmp_path):
    for name, height_mm in (("a", 20.0), ("b", -5.0), ("c", 10.0)):
        save_dicom(tmp_path / f"{name}.dcm", rgb[..., 0], height_mm=height_mm)
    assert [(s.path.stem, s.height_mm) for s in read_stack(tmp_path)] == [
        ("b", -5),
        ("c", 10),
        ("a", 20),
    ]


def test_pages_are_slices_and_channels_are_not(rgb, tmp_path):
    tifffile.imwrite(tmp_path / "rgb.tif", np.stack([rgb, rgb[::-1], rgb]), photometric="rgb")
    assert [difference(s.read().pixels, rgb) == 0 for s in read_stack(tmp_path / "rgb.tif")] == [
        True,
        False,
        True,
    ]
    planes = np.moveaxis(np.stack([rgb[::-1], rgb]), 3, 1)
    facts = {"axes": "ZCYX", "spacing": 2, "unit": "mm"}
    tifffile.imwrite(tmp_path / "channels.tif", planes, imagej=True, metadata=facts)
    stack = read_stack(tmp_path / "channels.tif")
    assert [s.height_mm for s in stack] == [0, 2]
    assert difference(stack[1].read().pixels, rgb) == 0


def test_a_thumbnail_page_is_not_a_slice(rgb, tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(rgb)
        file.write(rgb[::2, ::2])
    assert len(read_stack(tmp_path / "a.tif")) == 1


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("a.png", lambda _: b"", "not a PNG"),
        ("a.png", lambda _: b"some words", "not a PNG"),
        ("a.png", lambda content: content[: len(content) // 2], "damaged"),
        ("a.jpg", lambda content: content[:-300], "damaged"),
        ("a.png", lambda _: bytes(128) + b"DICM" + bytes(9), "DICOM"),
    ],
)
def test_an_unreadable_file_gives_one_line_with_its_name_and_the_cause(
    rgb, tmp_path, name, spoil, cause
):
    path = save(tmp_path / name, rgb)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(WoodsegError, match=rf"^{name}: [^\n]*{cause}[^\n]*$"):
        read_image(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(WoodsegError, match=r"^gone\.png: No such file"):
        read_image(tmp_path / "gone.png")


def test_a_huge_image_is_refused_from_its_header(rgb, tmp_path):
    content = save(tmp_path / "a.png", rgb).read_bytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + content[24:29]
    (tmp_path / "a.png").write_bytes(
        content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    )
    with pytest.raises(WoodsegError, match="60000 x 60000 pixels is over the limit"):
        read_image(tmp_path / "a.png")


def test_an_image_past_pillows_limit_opens(tmp_path):
    tifffile.imwrite(
        tmp_path / "a.tif", np.zeros((13_500, 13_500), np.uint8), compression="packbits"
    )
    assert read_image(tmp_path / "a.tif").pixels.shape == (13_500, 13_500, 3)


@pytest.mark.parametrize(
    ("text", "mm"),
    [
        ("0.16 mm", 0.16),
        ("0,16mm/px", 0.16),
        ("0.85 µm per pixel", 0.00085),
        ("1 200 DPI", 25.4 / 1200),
    ],
)
def test_a_typed_scale(text, mm):
    assert Scale.parse(text).x_mm == pytest.approx(mm)


@pytest.mark.parametrize(
    "text", ["0.16", "-1 mm", "0 dpi", "nan mm", "1,200 dpi", "1.200 dpi", "wide mm"]
)
def test_a_doubtful_scale_is_refused(text):
    with pytest.raises(WoodsegError):
        Scale.parse(text)


@needs_real_wood
def test_real_tags_and_calibrations():
    assert read_image(REAL / "rings/ct/slice.dcm").scale.x_mm == pytest.approx(0.436, abs=1e-3)
    for name, dpi in (("discs/douglas_C08d_raw.jpg", 300), ("cores/conifer_001.tif", 96.012)):
        image = read_image(REAL / "rings" / name)
        assert image.scale is None
        assert 25.4 / image.dpi_tag.x_mm == pytest.approx(dpi, abs=1e-3)
