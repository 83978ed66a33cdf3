"""The relay with TLS and GSSAPI, in the log, under each way of turning it on, and at shutdown."""

import io
import os
import re
import shutil
import subprocess

import pytest

from kerberos import kdc_folder, realm
from own_server import PASSWORD, own_server, reserved_port
from wire import FLUSH, SYNC, errors, extended, query, rows, wait_until

SSL_STATE = "SELECT ssl_is_used(), ssl_version(), ssl_cipher(), ssl_client_dn()"


@pytest.fixture(scope="module")
def stopped_server():
    with own_server() as server:
        yield server


@pytest.fixture
def server_with(stopped_server):
    def start(*settings):
        stopped_server.start(*settings)
        return stopped_server

    yield start
    stopped_server.stop()


@pytest.fixture
def server(server_with):
    return server_with("shared_preload_libraries = feature_ext")


def is_relayed(wire):
    return float(wire.value("SELECT 7 / 2")) == 3.5


def tls_state(connection):
    """What a statement sees, however it arrives, and what a column's default sees during COPY."""
    cursor = connection.cursor()
    seen = []
    for sql in [SSL_STATE, f"SELECT 1; {SSL_STATE}",
                "SELECT ssl, version, cipher, client_dn FROM pg_stat_ssl WHERE pid = pg_backend_pid()"]:
        cursor.execute(sql)
        seen += cursor.fetchall()
    cursor.execute("CREATE TEMP TABLE copied (a int, cipher text DEFAULT ssl_cipher())")
    cursor.copy_expert("COPY copied (a) FROM STDIN", io.StringIO("1\n" * 20000))
    cursor.execute(f"SELECT cipher, count(*), length('{'x' * 100000}') FROM copied GROUP BY 1")
    return seen + cursor.fetchall()


def test_tls_and_authentication(server, tmp_path):
    # libpq wants the key to be its user's.
    key = shutil.copy(server.folder / "server.key", tmp_path)
    os.chmod(key, 0o600)
    for options in [{"sslmode": "disable"},
                    {"sslmode": "require", "channel_binding": "require"},
                    {"sslmode": "require", "ssl_max_protocol_version": "TLSv1.2"},
                    {"sslmode": "require", "user": "certified", "sslkey": key,
                     "sslcert": server.folder / "server.crt"}]:
        with server.connect("off", **options) as plain, server.connect("adobe", **options) as relayed:
            expected = tls_state(plain)
            assert expected[0][0] == (options["sslmode"] == "require")
            assert tls_state(relayed) == expected
            cursor = relayed.cursor()
            cursor.execute("SELECT 7 / 2")
            assert cursor.fetchall() == [(3.5,)]
    with server.wire() as observer:
        wait_until(lambda: observer.value("SELECT count(client_addr) FROM pg_stat_activity") == "0")
    assert not re.search("SSL error|could not receive", server.log())


@pytest.mark.skipif(kdc_folder() is None, reason="needs krb5-kdc and krb5-admin-server")
def test_gssapi_encryption(stopped_server, server_with, monkeypatch):
    script = ("SELECT encrypted, ssl_is_used() FROM pg_stat_gssapi WHERE pid = pg_backend_pid();\n"
              "CREATE TEMP TABLE t (a int64);\nCOPY t FROM STDIN;\n" + "1\n" * 20000 + "\\.\n"
              f"SELECT count(*) / 8000, length('{'x' * 100000}') FROM t;")
    with reserved_port() as port, realm(stopped_server, port, monkeypatch) as setting:
        server = server_with("shared_preload_libraries = feature_ext", setting)
        connection = (f"host=localhost hostaddr=127.0.0.1 port={server.port} dbname=postgres "
                      "user=postgres gssencmode=require options=-cfeature_ext.dialect=adobe")
        output = subprocess.run(["psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", connection],
                                input=script, env={**os.environ, "PGPASSWORD": PASSWORD}, check=True,
                                encoding="utf-8", stdout=subprocess.PIPE, timeout=60).stdout
    assert output.split() == ["t|f", "2.5|100000"]


def test_no_statement_sees_the_inner_session(server):
    turn_on = "SELECT set_config('feature_ext.dialect', 'on', false) = ''"
    with server.wire() as wire:
        assert wire.rows(f"{turn_on}; SELECT ssl_is_used()") == [["f"], ["f"]]
    with server.wire() as wire:
        assert wire.rows(f"DECLARE c CURSOR FOR {turn_on}; FETCH c; SELECT ssl_is_used()") == [["f"], ["f"]]
    with server.wire() as wire:
        replies = wire.ask(extended(turn_on) + extended("SELECT ssl_is_used()") + SYNC)
        assert rows(replies) == [["f"], ["f"]]
        wire.rows("CREATE TEMP TABLE t (a int); "
                  "CREATE FUNCTION pg_temp.tell() RETURNS trigger LANGUAGE plpgsql "
                  "AS $$ BEGIN RAISE '%', ssl_is_used(); END $$; "
                  "CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON t INITIALLY DEFERRED "
                  "FOR EACH ROW EXECUTE FUNCTION pg_temp.tell()")
        wire.send(extended("INSERT INTO t VALUES (1)") + FLUSH)
        wire.read_until("C")
        assert errors(wire.ask(SYNC))[0]["M"] == "f"


def logged(server, dialect, settings):
    with server.wire(dialect, **settings) as wire:
        start = len(server.log())
        for sql in ["CREATE TEMP TABLE t (a int)", "SELECT '$q$'",
                    "SELECT 1; INSERT INTO t VALUES (1); TABLE t",
                    "SELECT 1; CREATE TEMP VIEW v AS TABLE t; DROP VIEW v", "SELECT 1; SELECT nothing",
                    "SELECT 1; DROP nothing", "SELECT 1 / (a - 1) FROM t"]:
            wire.ask(query(sql))
        for sql in ["SELECT $1::int", "DELETE FROM t WHERE a = $1", "SELECT 1 / $1"]:
            wire.ask(extended(sql, "0") + SYNC)
        return re.sub(r"[\d.]+ ms", "", server.log()[start:])


def test_the_log_is_the_same(server):
    for settings in [{}, {"log_statement": "all"}, {"log_statement": "mod"}, {"log_statement": "ddl"},
                     {"log_min_duration_statement": "0"}]:
        expected = logged(server, "off", settings)
        assert "STATEMENT:  SELECT 1; SELECT nothing" in expected
        assert logged(server, "on", settings) == expected


def test_a_prepared_change_is_logged(server):
    with server.wire("on", log_statement="mod") as wire:
        wire.rows("CREATE TEMP TABLE t (a int); PREPARE change AS INSERT INTO t VALUES (1)")
        wire.rows("EXECUTE change")
    assert "statement: EXECUTE change" in server.log()


def test_role_and_database_settings(server):
    with server.wire() as wire:
        wire.rows("CREATE ROLE analyst LOGIN; ALTER ROLE analyst SET feature_ext.dialect = adobe")
        wire.rows("CREATE DATABASE reports TEMPLATE postgres")
        wire.rows("ALTER DATABASE reports SET feature_ext.dialect = adobe")
        assert not is_relayed(wire)
    with server.wire(user="analyst") as by_role, server.wire(database="reports") as by_database:
        assert is_relayed(by_role) and is_relayed(by_database)
        by_role.rows("DISCARD ALL")
        assert is_relayed(by_role)


@pytest.mark.parametrize("preload", ["shared_preload_libraries", "session_preload_libraries"])
def test_the_configuration_file(server_with, preload):
    server = server_with(f"{preload} = feature_ext", "feature_ext.dialect = adobe", "ssl = off")
    with server.wire() as default, server.wire("off") as off:
        assert is_relayed(default) and not is_relayed(off)


def test_without_preloading(server_with):
    with server_with().wire("adobe") as wire:
        wire.rows("LOAD 'feature_ext'")
        assert is_relayed(wire)


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_shutdown(server, mode):
    with server.wire("on") as idle, server.wire("on") as halting, server.wire("on") as deaf:
        halting.send(query("SELECT 1")[:7])
        deaf.send(query("SELECT generate_series(1, 10000000)"))
        # A backend that is still flushing its last reply cannot say why it quits.
        with server.wire() as observer:
            for wire, event in (deaf, "ClientWrite"), (idle, "ClientRead"), (halting, "ClientRead"):
                waiting_for = f"SELECT wait_event FROM pg_stat_activity WHERE pid = {wire.pid}"
                wait_until(lambda: observer.value(waiting_for) == event)
        server.stop(mode)
        for wire in idle, halting:
            assert [body["C"] for _, body in wire.read_until()] == ["57P01"]
    assert "terminated by signal" not in server.log()
