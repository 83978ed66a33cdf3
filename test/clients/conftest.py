"""Fixtures for tests that are clients of the server that scripts/with-server starts."""

import os
import uuid
from contextlib import closing, contextmanager

import psycopg2
import pytest

# Those are for make test-citus.
collect_ignore = ["citus"]
pytest.register_assert_rewrite("everything")


def pytest_sessionstart():
    # Without it, libpq would fall back on the system's server.
    if "PGHOST" not in os.environ:
        raise pytest.UsageError("PGHOST is not set: run these tests with make test")


def connect(database):
    connection = psycopg2.connect(dbname=database)
    connection.autocommit = True
    return closing(connection)


def execute(database, statement):
    with connect(database) as connection:
        connection.cursor().execute(statement)


@contextmanager
def fresh_database():
    name = f"test_{uuid.uuid4().hex}"
    execute("postgres", f"CREATE DATABASE {name}")
    try:
        execute(name, "CREATE EXTENSION feature_ext")
        yield name
    finally:
        execute("postgres", f"DROP DATABASE {name} (FORCE)")


@pytest.fixture
def database():
    """The name of a fresh database that has the extension."""
    with fresh_database() as name:
        yield name


@pytest.fixture(scope="module")
def module_database():
    """As `database`, but shared by the tests of one file."""
    with fresh_database() as name:
        yield name


@pytest.fixture
def connection(database):
    """A connection to `database`, in autocommit mode."""
    with connect(database) as opened:
        yield opened
