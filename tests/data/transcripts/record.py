#!/usr/bin/python3
"""Rewrites the "-->" lines of transcripts with what a real server answers.

usage: record.py CONNINFO FILE...

CONNINFO names a scratch server with autovacuum off; a database called transcript is made and dropped on it.
A transcript is a schema, the line "-- transcript", and then commands. Each command is one message, goes to a second
connection if it starts with /*b*/, and is followed by its answer: the rows of its last statement and the last of
them, or its SQLSTATE, and then the xids and MultiXacts that it used.
"""

import ctypes
import sys
from pathlib import Path

MARK = "-- transcript\n"
PQ = ctypes.CDLL("libpq.so.5")
PQ.PQconnectdb.restype = PQ.PQexec.restype = ctypes.c_void_p
PQ.PQgetvalue.restype = PQ.PQresultErrorField.restype = ctypes.c_char_p


class Connection:
    def __init__(self, conninfo: str) -> None:
        self.handle = ctypes.c_void_p(PQ.PQconnectdb(conninfo.encode()))

    def answer(self, sql: str) -> str:
        result = ctypes.c_void_p(PQ.PQexec(self.handle, sql.encode()))
        if state := PQ.PQresultErrorField(result, ord("C")):
            return f"error {state.decode()}"
        rows = PQ.PQntuples(result)
        last = ["NULL" if PQ.PQgetisnull(result, rows - 1, i) else PQ.PQgetvalue(result, rows - 1, i).decode()
                for i in range(PQ.PQnfields(result) if rows else 0)]
        return f"{rows} [{'|'.join(last)}]" if rows else "0"

    def counters(self) -> list[int]:
        """Reading the next xid takes one."""
        return [int(n) for n in self.answer("SELECT txid_current(), mxid_age('1')")[3:-1].split("|")]


def record(conninfo: str, path: Path) -> None:
    admin = Connection(conninfo)
    admin.answer("CREATE DATABASE transcript")
    first, second, meter = (Connection(conninfo + " dbname=transcript") for _ in range(3))
    schema, script = path.read_text().split(MARK)
    if (loaded := meter.answer(schema)).startswith("error"):
        sys.exit(f"{path}: the schema gives {loaded}")
    output = command = ""
    for line in script.splitlines(keepends=True):
        if not line.startswith("-->"):
            command += line
            continue
        before = meter.counters()
        answer = (second if "/*b*/" in command else first).answer(command)
        after = meter.counters()
        used = {"xids": after[0] - before[0] - 1, "multixacts": after[1] - before[1]}
        output += f"{command}--> {answer}{''.join(f' {name}={n}' for name, n in used.items() if n)}\n"
        command = ""
    path.write_text(schema + MARK + output)
    admin.answer("DROP DATABASE transcript WITH (FORCE)")


if __name__ == "__main__":
    for name in sys.argv[2:]:
        record(sys.argv[1], Path(name))
