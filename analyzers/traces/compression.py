"""Inflating a body or a file, within a bound."""

import gzip
import io
import zlib

from analyzers.traces.errors import BadInput

GZIP_MAGIC = b"\x1f\x8b"


def inflate(data: bytes | bytearray, most: int) -> bytes:
    """The first `most` bytes of gzip or zlib data, so that a small bomb cannot fill the memory."""
    try:
        if data.startswith(GZIP_MAGIC):
            return gzip.GzipFile(fileobj=io.BytesIO(data)).read(most)
        inflater = zlib.decompressobj()
        inflated = inflater.decompress(data, most)
        if inflater.eof or len(inflated) == most:
            return inflated
    except (gzip.BadGzipFile, EOFError, zlib.error):
        pass
    raise BadInput("the gzip or deflate data is damaged or cut short")
