"""ZIPs as different tools make them."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

SITE = {
    "index.html": b'<!doctype html>\n<html lang="en"><title>Hi</title><h1>Hello</h1></html>\n',
    "css/site.css": b"h1 { color: teal; }\n",
}


def entry(name, mode=0o100644, system=3, method=ZIP_DEFLATED):
    made = ZipInfo(name)
    made.create_system, made.external_attr, made.compress_type = system, mode << 16, method
    return made


def zipped(files, prefix=""):
    """`files` maps names or entries to contents, or lists such pairs."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, data in files.items() if isinstance(files, dict) else files:
            archive.writestr(entry(prefix + name) if isinstance(name, str) else name, data)
    return buffer.getvalue()
