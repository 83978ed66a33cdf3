"""What the tests of jobs and schedules share."""

import json
import uuid

import psycopg2
import pytest

from wire import wait_until

GATE = "SELECT pg_advisory_xact_lock_shared(1)"


class Session:
    def __init__(self, **options):
        self.connection = psycopg2.connect(**options)
        self.connection.autocommit = True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    def rows(self, sql, *parameters):
        cursor = self.connection.cursor()
        cursor.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description is not None else None

    def value(self, sql, *parameters):
        [(value,)] = self.rows(sql, *parameters)
        return value

    def refusal(self, sql, *parameters):
        with pytest.raises(psycopg2.Error) as caught:
            self.rows(sql, *parameters)
        return caught.value.pgcode

    def submit(self, sql):
        return self.value("SELECT feature_ext.submit_query(%s)", sql)

    def state(self, job):
        return self.value("SELECT state FROM feature_ext.queries WHERE id = %s", job)

    def outcome(self, job):
        """Waits, and gives SUCCESS or the code of the error."""
        self.rows("CALL feature_ext.wait_for_query(%s, '30s')", job)
        return self.value("SELECT coalesce(errors -> 0 ->> 'code', state) FROM feature_ext.queries "
                          "WHERE id = %s", job)

    def run(self, sql):
        return self.outcome(self.submit(sql))

    def close_gate(self):
        """Holds up every job that runs GATE."""
        self.rows("SELECT pg_advisory_lock(1)")

    def open_gate(self):
        self.rows("SELECT pg_advisory_unlock(1)")

    def wait_at_gate(self, jobs):
        wait_until(lambda: self.value("SELECT count(*) FROM pg_locks WHERE objid = 1 AND objsubid = 1 "
                                      "AND NOT granted") == jobs)

    def wait_until_idle(self):
        wait_until(lambda: not self.rows("SELECT FROM pg_stat_activity WHERE datname = current_database() "
                                         "AND backend_type LIKE 'feature_ext%'"))

    def schedule(self, sql, schedule="@yearly", time_zone="UTC", **parameters):
        template = self.value("SELECT feature_ext.create_template(%s, %s)", uuid.uuid4().hex, sql)
        return self.value("SELECT feature_ext.schedule_template(%s, %s, %s, %s)",
                          template, schedule, json.dumps(parameters), time_zone)

    def make_due(self, schedule, slot="-3 years"):
        self.rows("UPDATE feature_ext.stored_schedules SET next_run_at = now() + %s WHERE id = %s",
                  slot, schedule)

    def runs(self, schedule):
        return [row[0] for row in self.rows(
            "SELECT coalesce(errors -> 0 ->> 'code', state) FROM feature_ext.schedule_runs "
            "WHERE schedule_id = %s ORDER BY finished_at", schedule)]

    def wait_for_runs(self, schedule, *expected):
        wait_until(lambda: self.runs(schedule) == list(expected))
