"""Text files, in the encodings that editors and spreadsheets save."""

import webencodings

from tournament_worker.base.errors import InputError


def decode(content: bytes, source: str) -> str:
    """UTF-8, or UTF-16 with a byte-order mark. Lines end in `\\n`, whatever they ended in."""
    try:
        text: str = webencodings.decode(content, "utf-8", "strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}, line {line}: this is not UTF-8. Save it as UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{source} is not a UTF-8 text file. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
