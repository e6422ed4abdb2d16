"""Opens a file of any kind, and says which file an error is about."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from softsensor.adapters.files.ambiguity import AmbiguousFile
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.text_file import Source, text_source
from softsensor.adapters.files.workbook import is_workbook, sheets
from softsensor.errors import UserError


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except AmbiguousFile as error:
        raise AmbiguousFile(f"{path.name}: {error}", error.setting, error.choices) from None
    except UserError as error:
        raise UserError(f"{path.name}: {error}") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}; check the path and its permissions") from None
    except UnicodeError:
        raise UserError(f"{path.name}: not text in a known encoding; give --encoding, or save it as UTF-8") from None
    except csv.Error as error:
        raise UserError(
            f"{path.name}: a quotation mark is out of place, or this is not a table ({error}); "
            "mend it, or save it again as CSV"
        ) from None


def sources(path: Path, options: ReadOptions, held_back: list[str] | None = None) -> Iterator[Source]:
    if path.exists() and not path.is_file():
        raise UserError("not a file; name the files themselves")
    if is_workbook(path):
        yield from sheets(path, options.sheet)
    else:
        yield text_source(path, options.encoding, held_back)
