import PIL.Image
import pytest

from eyeline.core.headers import quick_header
from eyeline.core.images import exif_orientation, image_size, load_image

XMP = b'<x:xmpmeta><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
@pytest.mark.parametrize("orientation", [None, 0, 1, 3, 6, 8])
@pytest.mark.parametrize("byte_order", "<>")
def test_the_header_agrees_with_the_decoded_image(tmp_path, name, orientation, byte_order):
    exif = PIL.Image.Exif()
    exif.endian, exif[0x010F], exif[0x0112] = byte_order, "maker", orientation
    extras = {} if orientation is None else {"exif": exif}
    PIL.Image.new("RGB", (30, 20)).save(file := tmp_path / name, progressive=byte_order == "<", **extras)
    assert image_size(file) == load_image(file).shape[1::-1]
    assert exif_orientation(file) == (orientation or 1)
    assert bool(quick_header(str(file))) == (name == "a.jpg" or orientation is None)


def test_an_orientation_in_xmp_or_a_cut_off_header_is_left_to_pillow(tmp_path):
    PIL.Image.new("RGB", (30, 20)).save(file := tmp_path / "a.jpg", xmp=XMP)
    assert image_size(file) == load_image(file).shape[1::-1] == (20, 30)
    file.write_bytes(file.read_bytes()[:25])
    assert quick_header(str(file)) is None
