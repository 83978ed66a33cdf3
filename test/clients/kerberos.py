"""A Kerberos realm on loopback, for a Server and its clients."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from wire import wait_until


def kdc_folder():
    """Where krb5kdc is: beside a PostgreSQL from conda-forge, or where Debian puts it. It may be None."""
    folders = [Path(shutil.which("pg_ctl")).parents[1] / "sbin", Path("/usr/sbin")]
    return next((folder for folder in folders if (folder / "kadmin.local").exists()), None)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def realm(server, port, monkeypatch):
    """Gives the server's setting. Programs that start meanwhile are in the realm, as the user `client`."""
    folder = server.folder
    (folder / "krb5.conf").write_text(f"""
[libdefaults]
default_realm = TEST
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
[realms]
TEST = {{
    kdc = 127.0.0.1:{port}
    kdc_listen = 127.0.0.1:{port}
    kdc_tcp_listen = 127.0.0.1:{port}
    database_name = {folder}/principals
    key_stash_file = {folder}/stash
}}
[logging]
default = FILE:{folder}/kerberos.log
""")
    for name, value in {"KRB5_CONFIG": folder / "krb5.conf", "KRB5_KDC_PROFILE": folder / "krb5.conf",
                        "KRB5_CLIENT_KTNAME": folder / "client.keytab", "KRB5CCNAME": "MEMORY:tickets",
                        "KRB5RCACHETYPE": "none"}.items():
        monkeypatch.setenv(name, str(value))
    server.run(kdc_folder() / "kdb5_util", "create", "-s", "-P", os.urandom(16).hex())
    for principal, keytab in [("postgres/localhost", "server.keytab"), ("client", "client.keytab")]:
        server.run(kdc_folder() / "kadmin.local", "-p", "admin", "addprinc", "-randkey", principal)
        server.run(kdc_folder() / "kadmin.local", "-p", "admin", "ktadd", "-k", keytab, principal)
    with subprocess.Popen([kdc_folder() / "krb5kdc", "-n"], cwd=folder, **server.account) as kdc:
        try:
            wait_until(lambda: is_listening(port))
            yield f"krb_server_keyfile = '{folder}/server.keytab'"
        finally:
            kdc.terminate()
