"""A second server, for tests that need TCP, TLS, the log, other settings or a shutdown."""

import atexit
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import psycopg2

from wire import Wire

PASSWORD = os.urandom(16).hex()


@contextmanager
def reserved_port():
    """A port of loopback that a server can listen on, and that the system meanwhile gives to nobody else."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


class Server:
    """Trusts a socket in a private folder. On loopback it asks for a password or a certificate."""

    def __init__(self, folder, port, programs=None):
        """`programs` is the folder of another installation than the one on PATH."""
        self.folder = folder
        self.port = port
        self.environment = {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}"} if programs else None
        # PostgreSQL refuses to run as root.
        self.account = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)

    def run(self, *command):
        subprocess.run(command, cwd=self.folder, env=self.environment, check=True, stdout=subprocess.DEVNULL,
                       **self.account)

    def client(self, program, *arguments, input=None):
        """Runs one of PostgreSQL's clients as the superuser, and gives its output."""
        return subprocess.run([program, f"--host={self.folder}", f"--port={self.port}", "--username=postgres",
                               *arguments], env=self.environment, input=input, check=True, text=True,
                              stdout=subprocess.PIPE).stdout

    def initdb(self):
        # pg_upgrade needs checksums on both sides or on neither, and the default depends on the version.
        self.run("initdb", "--pgdata=.", "--username=postgres", "--auth=trust", "--no-sync",
                 "--encoding=UTF8", "--locale=C", "--data-checksums")
        self.run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=certified",
                 "-keyout", "server.key", "-out", "server.crt")
        (self.folder / "pg_hba.conf").write_text("local all all trust\n"
                                                 "local replication all trust\n"
                                                 "hostssl all certified 127.0.0.1/32 cert\n"
                                                 "host all all 127.0.0.1/32 scram-sha-256\n")

    def start(self, *settings):
        (self.folder / "postgresql.conf").write_text("\n".join([
            "listen_addresses = '127.0.0.1'", f"port = {self.port}", "ssl = on", "ssl_ca_file = 'server.crt'",
            f"unix_socket_directories = '{self.folder}'", "fsync = off", "autovacuum = off",
            "jit = off", "log_line_prefix = ''", *settings, ""]))
        self.run("pg_ctl", "start", "--pgdata=.", "--log=log")

    def stop(self, mode="fast"):
        if (self.folder / "postmaster.pid").exists():
            self.run("pg_ctl", "stop", "--pgdata=.", f"--mode={mode}")

    def wire(self, dialect=None, database="postgres", **settings):
        return Wire(database, dialect, f"{self.folder}/.s.PGSQL.{self.port}", **settings)

    def connect(self, dialect, user="postgres", **options):
        connection = psycopg2.connect(host="127.0.0.1", port=self.port, dbname="postgres", user=user,
                                      password=PASSWORD, gssencmode="disable",
                                      options=f"-cfeature_ext.dialect={dialect}", **options)
        connection.autocommit = True
        return closing(connection)

    def log(self):
        return (self.folder / "log").read_text()


@contextmanager
def until_shutdown():
    """Ends quietly when the connection is lost, which psycopg2 reports under more than one class."""
    try:
        yield
    except psycopg2.DatabaseError as error:
        if error.pgcode is not None and not error.pgcode.startswith("57P"):
            raise


@cache
def template():
    """A stopped cluster to copy, which is much quicker than making another."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    with reserved_port() as port:
        server = Server(folder, port)
        server.initdb()
        try:
            server.start()
            with server.wire() as wire:
                wire.rows(f"ALTER ROLE postgres PASSWORD '{PASSWORD}'; CREATE ROLE certified LOGIN; "
                          "CREATE EXTENSION feature_ext; CREATE EXTENSION sslinfo")
        finally:
            server.stop()
    return folder


@contextmanager
def empty_server(programs=None):
    """Its folder has no cluster yet."""
    # Not pytest's folder, which the server's user may be unable to enter.
    with tempfile.TemporaryDirectory() as folder, reserved_port() as port:
        server = Server(Path(folder), port, programs)
        try:
            yield server
        finally:
            server.stop("immediate")


@contextmanager
def own_server(original=None):
    """A stopped copy of a cluster. By default, its database postgres has feature_ext and sslinfo."""
    with empty_server() as server:
        server.run("cp", "--archive", f"{original or template()}/.", ".")
        yield server
