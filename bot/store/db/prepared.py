"""Statements on the path of every message, compiled once and run by the driver itself.

SQLAlchemy's work around each execution costs several times what SQLite's does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

import msgspec
from sqlalchemy import Connection, Dialect, Table, bindparam
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.sql.compiler import SQLCompiler
from typing_extensions import TypeVar

Insert = Callable[[Table], postgresql.Insert | sqlite.Insert]
Converter = Callable[[Any], Any]
Row = TypeVar("Row", default=Any)


def insert_for(dialect: Dialect) -> Insert:
    """The `insert` that has the `on_conflict_*` methods."""
    return sqlite.insert if dialect.name == "sqlite" else postgresql.insert


def given(table: Table, *names: str) -> dict[str, Any]:
    """Values for these columns, to be passed under their own names."""
    return {name: bindparam(name, type_=table.c[name].type) for name in names}


@dataclass(slots=True)
class _Compiled:
    sql: str
    constants: dict[str, Any]
    encoders: list[tuple[str, Converter]]
    decoders: list[tuple[str, Converter]]
    row: Callable[..., Any]
    is_sqlite: bool

    def encoded(self, values: dict[str, Any]) -> dict[str, Any]:
        values = self.constants | values
        for name, encode in self.encoders:
            values[name] = encode(values[name])
        return values

    def decoded(self, found: list[tuple[Any, ...]]) -> list[Any]:
        rows = [self.row(*row) for row in found]
        for row in rows:
            for name, decode in self.decoders:
                setattr(row, name, decode(getattr(row, name)))
        return rows


class Prepared(Generic[Row]):
    """`statement` may be a function of the dialect's `insert`.

    Its rows are of the type `row`, which takes the columns in order, or else have their names.
    """

    def __init__(self, statement: Any, row: Callable[..., Row] | None = None) -> None:
        self._statement, self._row = statement, row
        self._compiled: dict[str, _Compiled] = {}

    def all(self, db: Connection, /, **values: Any) -> list[Row]:
        return self.each(db, [values])[0]

    def each(self, db: Connection, many: Sequence[dict[str, Any]]) -> list[list[Row]]:
        """Runs it with each set of values, in one round trip. Returns the rows of each."""
        compiled, driver = self._bind(db)
        if compiled.is_sqlite:
            cursors = (driver.execute(compiled.sql, compiled.encoded(one)) for one in many)
            return [compiled.decoded(cursor.fetchall()) for cursor in cursors]
        for values in many:
            driver.queue(compiled.sql, compiled.encoded(values))
        results = driver.answers(len(many)) if many else []
        return [compiled.decoded(driver.statements.rows(result)) for result in results]

    def one(self, db: Connection, /, **values: Any) -> Row:
        (row,) = self.all(db, **values)
        return row

    def first(self, db: Connection, /, **values: Any) -> Row | None:
        rows = self.all(db, **values)
        return rows[0] if rows else None

    def run(self, db: Connection, /, **values: Any) -> int:
        """Returns the number of rows changed."""
        compiled, driver = self._bind(db)
        if compiled.is_sqlite:
            return int(driver.execute(compiled.sql, compiled.encoded(values)).rowcount)
        driver.queue(compiled.sql, compiled.encoded(values))
        return int(driver.answers(1)[0].command_tuples)

    def queue(self, db: Connection, /, **values: Any) -> None:
        """Like `run`, but may share the round trip of the next statement or the commit.

        That one then raises its error.
        """
        compiled, driver = self._bind(db)
        if compiled.is_sqlite:
            driver.execute(compiled.sql, compiled.encoded(values)).fetchall()
            return
        driver.queue(compiled.sql, compiled.encoded(values))
        if driver.autocommit:  # no commit is coming
            driver.answers()

    def _bind(self, db: Connection) -> tuple[_Compiled, Any]:
        compiled = self._compiled.get(db.dialect.name) or self._compile(db.dialect)
        return compiled, db.connection.dbapi_connection

    def _compile(self, dialect: Dialect) -> _Compiled:
        statement = self._statement
        if callable(statement):
            statement = statement(insert_for(dialect))
        compiler: SQLCompiler = statement.compile(dialect=dialect)
        binds = {name: bind for bind, name in compiler.bind_names.items()}
        columns = list(statement.exported_columns)
        compiled = self._compiled[dialect.name] = _Compiled(
            compiler.string,
            {name: bind.value for name, bind in binds.items() if not bind.required},
            [
                (name, encode)
                for name, bind in binds.items()
                if bind.required and (encode := bind.type.bind_processor(dialect))
            ],
            [
                (str(column.name), decode)
                for column in columns
                if column.type.python_type is not float
                and (decode := column.type.result_processor(dialect, None))
            ],
            self._row or msgspec.defstruct("Row", [str(column.name) for column in columns]),
            dialect.name == "sqlite",
        )
        return compiled
