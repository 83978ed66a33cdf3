"""A client that speaks PostgreSQL's protocol byte by byte, and so can say what no driver would."""

import os
import socket
import struct
import time


def message(kind, body=b""):
    return kind.encode() + struct.pack("!I", len(body) + 4) + body


def text(value):
    return (value if isinstance(value, bytes) else value.encode()) + b"\0"


def query(sql):
    return message("Q", text(sql))


def parse(sql, name="", types=()):
    return message("P", text(name) + text(sql) + struct.pack(f"!H{len(types)}I", len(types), *types))


def bind(*values, name="", portal=""):
    parameters = b"".join(struct.pack("!I", len(value)) + value.encode() for value in values)
    return message("B", text(portal) + text(name) + struct.pack("!HH", 0, len(values)) + parameters + b"\0\0")


def describe(kind, name=""):
    return message("D", kind.encode() + text(name))


def execute(portal="", rows=0):
    return message("E", text(portal) + struct.pack("!I", rows))


def extended(sql, *values):
    return parse(sql) + bind(*values) + describe("P") + execute()


SYNC = message("S")
FLUSH = message("H")
COPY_DONE = message("c")
TERMINATE = message("X")


def decode(kind, body):
    """Errors and notices become a dictionary without their place in the source, and rows a list."""
    if kind in "EN":
        return {chr(field[0]): field[1:].decode(errors="replace")
                for field in body.split(b"\0") if field and field[0] not in b"FLR"}
    if kind != "D":
        return body
    values, offset = [], 2
    while offset < len(body):
        [size] = struct.unpack_from("!i", body, offset)
        values.append(None if size < 0 else body[offset + 4:offset + 4 + size].decode(errors="replace"))
        offset += 4 + max(size, 0)
    return values


def rows(replies):
    assert not errors(replies)
    return [body for kind, body in replies if kind == "D"]


def errors(replies):
    return [body for kind, body in replies if kind == "E"]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


class Wire:
    """A session of user postgres. The keywords are settings, and `dialect` is feature_ext.dialect."""

    def __init__(self, database, dialect=None, path=None, **settings):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(path or f"{os.environ['PGHOST']}/.s.PGSQL.5432")
        self.input = self.socket.makefile("rb")
        if dialect:
            settings["feature_ext.dialect"] = dialect
        pairs = {"user": "postgres", "database": database, **settings}.items()
        options = b"".join(text(name) + text(value) for name, value in pairs)
        self.send(message("", struct.pack("!I", 3 << 16) + options + b"\0"))
        [self.pid] = struct.unpack_from("!I", dict(self.read_until("Z"))["K"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.close()
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)

    def read_until(self, last=None):
        """The replies up to one of that type, or else up to the connection's end."""
        replies = []
        try:
            while len(header := self.input.read(5)) == 5:
                kind = chr(header[0])
                replies.append((kind, decode(kind, self.input.read(int.from_bytes(header[1:], "big") - 4))))
                if kind == last:
                    break
        except ConnectionResetError:
            pass
        return replies

    def ask(self, data):
        self.send(data)
        return self.read_until("Z")

    def rows(self, sql):
        return rows(self.ask(query(sql)))

    def value(self, sql):
        [[value]] = self.rows(sql)
        return value
