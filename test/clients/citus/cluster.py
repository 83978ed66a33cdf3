"""A Citus coordinator and two workers on loopback."""

import uuid
from contextlib import ExitStack, contextmanager

from psycopg2.extensions import make_dsn

from jobs import Session
from own_server import PASSWORD, own_server

HOST = "127.0.0.1"
SETTINGS = ["shared_preload_libraries = 'citus, feature_ext'", "citus.enable_statistics_collection = off",
            f"citus.local_hostname = '{HOST}'", "citus.shard_count = 4", "timezone = 'UTC'",
            "citus.node_conninfo = 'sslmode=disable'", "shared_buffers = 16MB", "max_worker_processes = 20"]


class Database:
    """One database, on every node."""

    def __init__(self, servers, name):
        self.servers = servers
        self.name = name

    def options(self, node=0):
        server = self.servers[node]
        return {"host": str(server.folder), "port": server.port, "user": "postgres", "dbname": self.name}

    def conninfo(self):
        return make_dsn(**self.options())

    def session(self, node=0):
        """Node 0 is the coordinator."""
        return Session(**self.options(node))

    def add_worker(self, node):
        with self.session() as coordinator:
            coordinator.rows("SELECT citus_add_node(%s, %s)", HOST, self.servers[node].port)


@contextmanager
def running_servers():
    with ExitStack() as stack:
        servers = [stack.enter_context(own_server()) for _ in range(3)]
        for server in servers:
            server.start(*SETTINGS)
        yield servers


def create_database(servers, workers=(1, 2)):
    """It has Citus, and not yet feature_ext."""
    database = Database(servers, f"test_{uuid.uuid4().hex}")
    for node, server in enumerate(servers):
        with server.wire() as wire:
            wire.rows(f"CREATE DATABASE {database.name}")
        with database.session(node) as session:
            session.rows("CREATE EXTENSION citus")
            session.rows("INSERT INTO pg_dist_authinfo VALUES (0, 'postgres', %s)", f"password={PASSWORD}")
    with database.session() as coordinator:
        coordinator.rows("SELECT citus_set_coordinator_host(%s, %s)", HOST, servers[0].port)
    for node in workers:
        database.add_worker(node)
    return database
