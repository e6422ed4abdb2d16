"""The store must work on SQLite 3.26, though the machine that runs the tests has a later one."""

import ast
import re
from pathlib import Path

import pytest

import softsensor.adapters.store

# What each release added, from SQLite's release notes.
LATER_SYNTAX = {
    "3.27": r"\bVACUUM\b.*\bINTO\b",
    "3.28": r"\bGROUPS (BETWEEN|CURRENT|UNBOUNDED|\d)|\bEXCLUDE (CURRENT|GROUP|TIES|NO)\b",
    "3.30": r"\bNULLS (FIRST|LAST)\b|\bFILTER ?\(WHERE\b",
    "3.31": r"\bGENERATED ALWAYS\b|\) (STORED|VIRTUAL)\b",
    "3.32": r"\b(?i:iif)\(",
    "3.33": r"\bsqlite_schema\b|\bUPDATE \S+ SET ((?!WHERE|SELECT|;).)*\bFROM\b",
    "3.35": r"\bRETURNING\b|\bDROP COLUMN\b|\bMATERIALIZED\b|\bON CONFLICT DO UPDATE\b",
    "3.35, functions": r"\b(?i:ceil|ceiling|floor|trunc|sqrt|pow|power|exp|ln|log|log10|mod|sign)\(",
    "3.37": r"[),] ?STRICT\b",
    "3.38": r"\w ?->>? ?'|\b(?i:unixepoch|format)\(",
    "3.39": r"\b(RIGHT|FULL) (OUTER )?JOIN\b|\bDISTINCT FROM\b",
    "3.41 and later": r"\b(?i:unhex|timediff|octet_length|concat|concat_ws|string_agg|jsonb\w*)\(",
}


def later_syntax(sql):
    return [release for release, pattern in LATER_SYNTAX.items() if re.search(pattern, " ".join(sql.split()))]


def strings_and_scripts():
    folder = Path(softsensor.adapters.store.__file__).parent
    for path in folder.rglob("*.sql"):
        yield path.name, re.sub(r"--.*", "", path.read_text(encoding="utf-8"))
    for path in folder.rglob("*.py"):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
                yield f"{path.name}:{node.lineno}", node.value


def test_no_statement_uses_later_syntax():
    texts = list(strings_and_scripts())
    assert sum("SELECT" in text for _, text in texts) > 30
    assert [(place, later_syntax(text)) for place, text in texts if later_syntax(text)] == []


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO t VALUES (1) RETURNING a",
        "UPDATE t SET a = u.b FROM (SELECT 1 AS b) AS u",
        "SELECT count(*) FILTER (WHERE a) FROM t",
        "SELECT IIF(a, 1, 2) FROM t ORDER BY a NULLS LAST",
        "SELECT a ->> 'b' FROM t",
        "CREATE TABLE u (a INTEGER) STRICT",
    ],
)
def test_later_syntax_is_recognised(sql):
    assert later_syntax(sql)
