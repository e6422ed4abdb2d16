"""Steps on Arrow arrays of text that numbers and times share."""

from typing import Any

import numpy as np
import pyarrow as pa

from softsensor.numerics.types import Bools, Ints

Cells = Any  # a chunked Arrow array of text


def translated(cells: Cells, table: bytes) -> Cells:
    """Each ASCII character replaced as `bytes.translate` does it, which is ten times as quick as Arrow's replace."""
    chunks = []
    for chunk in cells.chunks:
        _, offsets, text = chunk.buffers()
        if chunk.offset or len(offsets) > 8 * (len(chunk) + 16):  # A slice shares the text of its whole chunk.
            _, offsets, text = pa.concat_arrays([chunk]).buffers()
        changed = pa.py_buffer(text.to_pybytes().translate(table) if text else b"")
        chunks.append(pa.StringArray.from_buffers(len(chunk), offsets, changed))
    return pa.chunked_array(chunks, pa.string())


def ends_with_digit(cells: Cells) -> Bools:
    """Looks only at each cell's last byte, which no function of Arrow's does."""
    found = []
    for chunk in cells.chunks:
        _, offsets, text = chunk.buffers()
        bounds = np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset)
        last = np.frombuffer(text or b" ", np.uint8).take(bounds[1:] - 1, mode="clip")
        found.append((last >= ord("0")) & (last <= ord("9")) & (bounds[1:] > bounds[:-1]))
    return np.concatenate(found)


def distinct(cells: Cells) -> tuple[list[str], Ints]:
    """The distinct texts, and each cell's place among them."""
    if not len(cells):
        return [], np.empty(0, np.intp)
    encoded = cells.dictionary_encode().combine_chunks()
    return encoded.dictionary.cast(pa.string()).to_pylist(), encoded.indices.to_numpy()
