"""PgBouncer in front of a server. It listens only on a socket in that server's folder."""

import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

from wire import wait_until


@contextmanager
def pgbouncer(server, pool_mode, pool_size):
    folder = server.folder / "pgbouncer"
    server.run("mkdir", folder)
    (folder / "users").write_text('"postgres" ""\n"keeper" ""\n"analyst" ""\n')
    # Round robin gives each transaction of a client another backend than its last.
    (folder / "settings").write_text(f"""
[databases]
* = host={server.folder} port={server.port}
[pgbouncer]
unix_socket_dir = {folder}
listen_port = {server.port}
auth_type = trust
auth_file = users
pool_mode = {pool_mode}
default_pool_size = {pool_size}
server_round_robin = 1
logfile = log
""")
    command = ["/usr/sbin/pgbouncer", "--quiet", "settings"]
    with subprocess.Popen(command, cwd=folder, **server.account) as process:
        try:
            wait_until(lambda: (folder / "log").exists() and "process up" in (folder / "log").read_text())
            yield SimpleNamespace(folder=folder, port=server.port)
        finally:
            process.kill()
