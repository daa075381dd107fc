"""Prepared statements sent to PostgreSQL several at a time, in libpq's pipeline mode.

A statement whose result nobody reads waits for the next one that needs an answer, and shares
its round trip. psycopg's own cursors and pipelines cost more than the server's work does.
"""

import functools
import re
import uuid
from collections.abc import Generator, Mapping, Sequence
from typing import Any, NamedTuple

import psycopg
from psycopg import generators
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

_PLACEHOLDER = re.compile(r"%%|%\((\w{1,200})\)s")
_Key = tuple[bytes, tuple[int, ...]]  # a statement's text and its parameters' types


class _Statement(NamedTuple):
    key: _Key
    parameters: Sequence[Any]
    formats: Sequence[int] | None


class Pipeline:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._pgconn = connection.pgconn
        self._adapter = Transformer(connection)
        self._names: dict[_Key, bytes] = {}
        self.queued: list[_Statement] = []
        self.results: list[PGresult] = []  # where those of the queued statements will be

    def add(self, sql: str, values: Mapping[str, Any]) -> None:
        text, names, formats = _numbered(sql)
        adapter = self._adapter
        parameters = adapter.dump_sequence([values[name] for name in names], formats)
        self.queued.append(_Statement((text, adapter.types or ()), parameters, adapter.formats))

    def send(self) -> Generator[Any, Any, None]:
        """For `Connection.wait`. Raises the first error."""
        statements, results = self.queued, self.results
        self.queued, self.results = [], []
        try:
            results += yield from self._exchange(statements)
        except BaseException:
            self._pgconn.finish()  # answers that are still to come would be taken for others'
            raise
        for result in results:
            if result.status == ExecStatus.FATAL_ERROR:
                raise psycopg.errors.error_from_result(result)

    def rows(self, result: PGresult) -> list[tuple[Any, ...]]:
        self._adapter.set_pgresult(result)
        try:
            return self._adapter.load_rows(0, result.ntuples, tuple)
        finally:
            self._adapter.set_pgresult(None)

    def _exchange(self, statements: list[_Statement]) -> Generator[Any, Any, list[PGresult]]:
        pgconn, names = self._pgconn, self._names
        expected: list[_Key | None] = []  # a key where the answer is to its preparation
        pgconn.enter_pipeline_mode()
        for key, parameters, formats in statements:
            if key not in names:
                names[key] = b"talcual_" + uuid.uuid4().hex.encode()
                pgconn.send_prepare(names[key], *key)
                expected.append(key)
            pgconn.send_query_prepared(names[key], parameters, formats)
            expected.append(None)
        pgconn.pipeline_sync()
        yield from generators.send(pgconn)
        results = []
        for prepared in expected:
            answers = yield from generators.fetch_many(pgconn)
            if not answers:
                raise psycopg.OperationalError("the connection to PostgreSQL was lost")
            if prepared and answers[0].status == ExecStatus.COMMAND_OK:
                continue
            if prepared:
                del names[prepared]
            results += answers
        # The end of the pipeline. Outside a transaction, the commit's error comes before it.
        while answers := (yield from generators.fetch_many(pgconn)):
            if answers[0].status == ExecStatus.PIPELINE_SYNC:
                pgconn.exit_pipeline_mode()
                return results
            results += answers
        raise psycopg.OperationalError("the connection to PostgreSQL was lost")


@functools.cache
def _numbered(sql: str) -> tuple[bytes, list[str], list[PyFormat]]:
    """Turns `%(name)s` into `$1`. Returns the text, and its parameters' names and formats."""
    numbers: dict[str, int] = {}

    def number(found: re.Match[str]) -> str:
        return f"${numbers.setdefault(found[1], len(numbers) + 1)}" if found[1] else "%"

    text = _PLACEHOLDER.sub(number, sql).encode()
    return text, list(numbers), [PyFormat.AUTO] * len(numbers)
