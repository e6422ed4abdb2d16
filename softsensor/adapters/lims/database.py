"""Runs the lab's query, read-only and bounded in rows and time, and puts each failure into words."""

import math
import threading
from concurrent.futures import Future, wait
from datetime import datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from softsensor.adapters.lims.rows import Row, check_columns
from softsensor.adapters.lims.settings import SqlAssays
from softsensor.adapters.secrets import read_secret
from softsensor.errors import UserError

if TYPE_CHECKING:
    from sqlalchemy import Connection, Engine

MAX_ROWS = 100_000
_LONGEST_REASON = 300  # characters of a driver's message
# A driver's call cannot be interrupted. Past this many that still hang, a database is not asked again.
_MOST_HANGING = 3
_hanging: dict[str, list[Future[Any]]] = {}


def fetch(lims: SqlAssays, start: datetime, end: datetime) -> list[Row]:
    """The query's rows, with column names in lower case. It blocks for `timeout` at most."""
    hanging = _hanging[lims.url] = [call for call in _hanging.get(lims.url, []) if not call.done()]
    if len(hanging) >= _MOST_HANGING:
        raise _no_answer(lims)
    password = read_secret(lims.password_file, lims.password_env, "password")
    engine = _engine(lims, password)
    call: Future[list[Row]] = Future()

    def work() -> None:
        try:
            call.set_result(_run(engine, lims, password, {"start": start, "end": end}))
        except Exception as error:
            call.set_exception(error)

    threading.Thread(target=work, name="lims", daemon=True).start()
    if not wait([call], lims.timeout).done:
        _hanging[lims.url].append(call)
        raise _no_answer(lims)
    return call.result()


def _engine(lims: SqlAssays, password: str) -> "Engine":
    """It keeps no connection between polls, so a restart of the database needs no recovery."""
    try:
        import sqlalchemy
    except ImportError:
        remedy = "install softsensor with its extra `sql`, as docs/data.md shows"
        raise UserError(f"assay_sql needs SQLAlchemy, which is not installed; {remedy}") from None
    try:
        url = sqlalchemy.make_url(lims.url).set(password=password or None)
        if url.drivername == "postgresql":  # SQLAlchemy 2.0 would look for psycopg2
            url = url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() == "postgresql":
            # The driver then ends a call by itself, if the server has gone without a word.
            limits = {"connect_timeout": str(math.ceil(lims.timeout) + 1), "keepalives_idle": "60"}
            url = url.set(query=limits | dict(url.query))
        if url.get_backend_name() == "sqlite":
            url = url.set(database=f"file:{quote(url.database or '')}", query={"mode": "ro", "uri": "true"})
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except ImportError as error:
        remedy = "install it beside softsensor, as docs/data.md shows"
        raise UserError(f"the driver for assay_sql.url is missing ({_reason(error, password)}); {remedy}") from None
    except (sqlalchemy.exc.ArgumentError, ValueError):
        remedy = 'write it like "postgresql://reader@lims:5432/lims"'
        raise UserError(f"assay_sql.url is not a URL that SQLAlchemy knows; {remedy}") from None


def _run(engine: "Engine", lims: SqlAssays, password: str, period: dict[str, datetime]) -> list[Row]:
    import sqlalchemy

    statement = sqlalchemy.text(lims.query.strip().removesuffix(";"))
    try:
        connection = engine.connect()
    except Exception as error:  # drivers also raise errors of their own
        remedy = "check url, the password and the network"
        raise UserError(f"cannot log in to the LIMS ({_reason(error, password)}); {remedy}") from None
    try:
        with connection:  # nothing is committed, so leaving rolls back
            _restrict(connection, lims.timeout)
            streamed = connection.execution_options(stream_results=True)
            with streamed.execute(statement, {**lims.parameters, **period}) as result:
                names = [name.lower() for name in result.keys()]  # noqa: SIM118
                rows = result.fetchmany(MAX_ROWS + 1)
    except Exception as error:
        remedy = "correct query, or give the user the right to read what it names"
        raise UserError(f"the LIMS refused the query ({_reason(error, password)}); {remedy}") from None
    check_columns(names)
    if len(rows) > MAX_ROWS:
        raise UserError(f"the LIMS query gives over {MAX_ROWS:,} rows; narrow it to one analysis, or a shorter period")
    return [dict(zip(names, row, strict=True)) for row in rows]


def _restrict(connection: "Connection", timeout: float) -> None:
    """SQL Server has no read-only transaction. There, only the rollback and the user's rights protect the data."""
    dialect = connection.dialect.name
    if dialect in ("postgresql", "mysql", "mariadb", "oracle"):
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
    if dialect == "postgresql":
        # The server stops working on the query just after we have stopped waiting for it.
        connection.exec_driver_sql(f"SET LOCAL statement_timeout = {math.ceil(timeout * 1000) + 500}")


def _no_answer(lims: SqlAssays) -> UserError:
    return UserError(
        f"the LIMS gave no answer in {lims.timeout:g} s; check the server and the network, or raise assay_sql.timeout"
    )


def _reason(error: Exception, password: str) -> str:
    """The first line of the driver's own message, without the password."""
    text = str(getattr(error, "orig", None) or error)
    if password:
        text = text.replace(password, "***")
    return text.strip().partition("\n")[0][:_LONGEST_REASON]
