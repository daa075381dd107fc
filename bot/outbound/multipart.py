"""Bodies that carry a file."""

from collections.abc import Mapping, Sequence

Upload = tuple[str, bytes, str]  # name, content, media type


def multipart(
    fields: Mapping[str, str | Upload] | Sequence[tuple[str, str | Upload]],
) -> tuple[bytes, str]:
    """The body and its Content-Type."""
    from urllib3 import encode_multipart_formdata

    return encode_multipart_formdata(fields)
