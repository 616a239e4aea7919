"""A file or standard input, plain or gzip, in blocks of whole rows."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import nullcontext
from typing import IO

from minpen._files.output import PathLike

BLOCK = 1 << 22  # Memory of this size is reused, which is faster than new.
_REMARK_LINE = re.compile(rb"\n[#@]")


def read_blocks(path: PathLike) -> Generator[bytes, None, None]:
    """At least one block."""
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        block = file.read(BLOCK)
        if not block.startswith(b"\x1f\x8b"):
            yield from _whole_rows(block, file)
        elif file.seekable():
            file.seek(-len(block), os.SEEK_CUR)
            yield from _decompressed(block[:14], file)
        else:
            yield from _decompressed(block[:14], io.BytesIO(block + file.read()))


def _decompressed(head: bytes, packed: IO[bytes]) -> Iterator[bytes]:
    from isal import igzip_threaded, isal_zlib

    # Cut between two blocks, bgzip is still valid gzip. Only its empty last block tells.
    if head[3:4] == b"\4" and head[12:14] == b"BC":
        start = packed.tell()
        packed.seek(-10, os.SEEK_END)
        if packed.read() != b"\3" + bytes(9):
            raise ValueError("the bgzip file is truncated: it lacks its end-of-file block")
        packed.seek(start)
    try:
        with igzip_threaded.open(packed, threads=1) as file:  # It inflates while polars parses.
            yield from _whole_rows(file.read(BLOCK), file)
    except (EOFError, OSError, isal_zlib.error) as error:
        raise ValueError(f"the gzip file is truncated or damaged ({error})") from None


def _whole_rows(block: bytes, file: IO[bytes]) -> Iterator[bytes]:
    while True:
        block += file.readline()
        # Neither a quoted field nor a long preamble is cut, and other text than ASCII is decoded at once.
        in_quotes = b'"' in block and block.count(b'"') % 2
        in_preamble = _REMARK_LINE.search(block, max(len(block) - BLOCK // 4, 0))
        if (in_quotes or in_preamble or not block.isascii()) and (more := file.read(len(block))):
            block += more
            continue
        yield block
        if not (block := file.read(BLOCK)):
            return


def as_text(block: bytes) -> bytes:
    """As UTF-8 with Unix line ends."""
    if not block.isascii():
        from bs4 import UnicodeDammit

        decoded = UnicodeDammit(block, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
        block = (decoded or "").encode()
    if b"\0" in block:
        raise ValueError("this is not text; if it is a spreadsheet, save it as CSV")
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
