"""The refusal that is a question, and the naming of the file that a refusal is about."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from softsensor.errors import UserError

Choice = tuple[str, str | bool]  # a label for a person, and the value that the setting takes


class AmbiguousFile(UserError):
    """A file can be read in several ways. Whoever shows the question adds how to answer it."""

    def __init__(self, question: str, setting: str, choices: Iterable[Choice]) -> None:
        self.question = question
        self.setting = setting  # a field of ReadOptions, or "column"
        self.choices = list(choices)
        super().__init__(question, setting, self.choices)

    def __str__(self) -> str:
        return self.question


def choice_of_names(question: str, setting: str, names: Iterable[str]) -> AmbiguousFile:
    return AmbiguousFile(question, setting, [(name or "The column with no name", name) for name in names])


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
