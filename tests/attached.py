"""Small files to attach, made on the spot."""

from io import BytesIO

from PIL import Image, ImageDraw
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

SVG = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><circle r="4"/></svg>'


def image(size=(64, 64), format="PNG", mode="RGB", **options):
    picture = Image.new("RGBA", size, (255, 255, 255, 0))
    ImageDraw.Draw(picture).ellipse((2, 2, size[0] - 2, size[1] - 2), fill="orangered")
    out = BytesIO()
    picture.convert(mode).save(out, format, **options)
    return out.getvalue()


def pdf(*pages, password=None):
    """A page with no words stands for a scan."""
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    for words in pages:
        page = writer.add_blank_page(300, 300)
        if words:
            page[NameObject("/Resources")] = _dictionary({"/Font": {"/F1": font}})
            stream = DecodedStreamObject()
            stream.set_data(f"BT /F1 12 Tf 20 250 Td ({words}) Tj ET".encode())
            page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    out = BytesIO()
    writer.write(out)
    return out.getvalue()


def _dictionary(entries):
    return DictionaryObject(
        {
            NameObject(key): _dictionary(value) if isinstance(value, dict) else NameObject(value)
            for key, value in entries.items()
        }
    )


def workbook(formats=None, **sheets):
    """`formats` gives cells, such as B2, a number format."""
    from openpyxl import Workbook

    book, out = Workbook(), BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    book.save(out)
    return out.getvalue()


def parquet(columns, **options):
    import pyarrow.parquet

    out = BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), out, **options)
    return out.getvalue()
