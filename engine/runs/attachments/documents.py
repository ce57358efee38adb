"""The words of a text file or a PDF."""

import logging
from io import BytesIO

from ...core.errors import InputError
from ...core.text import decode, storable

MAX_PAGES = 200
# More than any role is shown, so the pages after it need not be read.
_ENOUGH_CHARACTERS = 200_000
# What Windows and its spreadsheets save in when they are not told to use UTF-8.
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949"]
_CODE_PAGES += ["gb18030", "big5", "utf_16_le", "utf_16_be"]


def plain_text(data: bytes, name: str) -> str:
    try:
        text = decode(data, name)
    except InputError:
        from charset_normalizer import from_bytes

        matches = from_bytes(data, cp_isolation=_CODE_PAGES, preemptive_behaviour=False)
        best = matches.best()
        # A few accents fit many code pages equally well, and this one is by far the commonest.
        western = [m for m in matches if "cp1252" in m.could_be_from_charset]
        if best and western and western[0].chaos <= best.chaos and "\0" not in str(western[0]):
            best = western[0]
        if best is None or "\0" in str(best):
            raise InputError(f"{name} does not hold text. Save it as UTF-8 text.") from None
        text = decode(str(best).encode(), name)
    if not text.strip():
        raise InputError(f"{name} is empty. Save it again, or remove it.")
    return text


def pdf_text(data: bytes, name: str) -> str:
    from pypdf import PdfReader

    # It logs each flaw that it reads past.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    pages: list[str] = []
    try:
        reader = PdfReader(BytesIO(data))
        # Many are locked only against editing, and open with no password.
        if reader.is_encrypted and not reader.decrypt(""):
            raise InputError(
                f"{name} is protected by a password. Open it, save or print it as a PDF with no "
                "password, and attach that."
            )
        if (count := len(reader.pages)) > MAX_PAGES:
            raise InputError(
                f"{name} has {count:,} pages, and the limit is {MAX_PAGES}. Attach the pages "
                "that matter."
            )
        for page in reader.pages:
            pages.append(page.extract_text().strip())
            if sum(map(len, pages)) > _ENOUGH_CHARACTERS:
                break
    except InputError:
        raise
    except Exception:  # a damaged file can raise nearly anything in there
        raise InputError(f"{name} is damaged, or is not a PDF. Save it again.") from None
    text = storable("\n\n".join(filter(None, pages)))
    if not any(char.isalpha() for char in text):
        raise InputError(
            f"{name} has no text to read: it seems to be scanned, or to hold only pictures. "
            "Paste its words into the description, or attach a screenshot as a mock-up."
        )
    return text
