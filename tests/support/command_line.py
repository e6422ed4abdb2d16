"""The command line in this process, which saves a second of imports for each call."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

import pytest
import tomli_w

from softsensor.cli.main import main


@dataclass
class Printed:
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


def softsensor(*arguments, code=0, typed=""):
    out, err = io.StringIO(), io.StringIO()
    with (
        patch("sys.argv", ["softsensor", *map(str, arguments)]),
        patch("sys.stdin", io.StringIO(typed)),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    assert ended.value.code == code, out.getvalue() + err.getvalue()
    return Printed(out.getvalue(), err.getvalue())


def write_config(folder, document, name="softsensor.toml"):
    (folder / name).write_text(tomli_w.dumps(document), encoding="utf-8")
    return folder / name
