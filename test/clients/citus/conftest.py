"""Fixtures for `make test-citus`. The server of scripts/with-server is the single node."""

import re
from collections import Counter
from pathlib import Path

import psycopg2
import pytest

from cluster import create_database, running_servers
from jobs import Session

TABLES = (Path(__file__).parent / "tables.sql").read_text()


class Pair:
    """A session on the coordinator and one on the single node, which has the same tables."""

    def __init__(self, citus, single):
        self.citus = citus
        self.single = single

    def run(self, sql):
        self.single.rows(sql)
        self.citus.rows(sql)

    def agree(self, sql):
        expected = self.single.rows(sql)
        assert expected, "the query has no rows to compare"
        assert Counter(map(repr, self.citus.rows(sql))) == Counter(map(repr, expected))

    def plan(self, sql):
        return "\n".join(line for (line,) in self.citus.rows(f"EXPLAIN (VERBOSE, COSTS OFF) {sql}"))

    def agree_on_shards(self, sql, node="FeatureWindow"):
        self.agree(sql)
        plan = self.plan(sql)
        coordinators, shards = plan.split("Task Count: 4")
        assert f"Custom Scan ({node})" in shards and node not in coordinators, plan
        assert "WindowAgg" not in plan, plan

    def refuses(self, sql, code, words):
        with pytest.raises(psycopg2.Error, match=re.escape(words)) as caught:
            self.citus.rows(sql)
        assert caught.value.pgcode == code


@pytest.fixture(scope="session")
def servers():
    with running_servers() as running:
        yield running


@pytest.fixture
def empty_cluster(servers):
    """A database that has both extensions, and no tables."""
    database = create_database(servers)
    with database.session() as coordinator:
        coordinator.rows("CREATE EXTENSION feature_ext")
    return database


@pytest.fixture(scope="session")
def cluster(servers):
    """A database with tables.sql, where only the table notes is local."""
    database = create_database(servers)
    with database.session() as coordinator:
        coordinator.rows("CREATE EXTENSION feature_ext")
        coordinator.rows(TABLES)
        for table in "events", "profiles":
            coordinator.rows("SELECT create_distributed_table(%s, 'user_id')", table)
        for table in "items", "prices":
            coordinator.rows("SELECT create_reference_table(%s)", table)
        coordinator.rows("ANALYZE")
    return database


@pytest.fixture(scope="module")
def single_database(module_database):
    with Session(dbname=module_database) as session:
        session.rows(TABLES)
    return module_database


@pytest.fixture
def both(cluster, single_database):
    with cluster.session() as citus, Session(dbname=single_database) as single:
        pair = Pair(citus, single)
        pair.run("SET feature_ext.dialect = on")
        yield pair
