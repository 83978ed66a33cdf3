"""Sends cases to a server in batches, and judges how it answers."""

import os
import re
import select
import time
from dataclasses import dataclass, field
from pathlib import Path

import psycopg
from psycopg.pq import DiagnosticField, ExecStatus

LEAK = re.compile(r"leak|still (referenced|open|active)|not closed|non-empty|problem in alloc|past chunk end")
REPORT = re.compile(r"^.*(?:runtime error:|Sanitizer:|^TRAP:|terminated by signal).*", re.MULTILINE)


@dataclass
class Case:
    """Statements that run in one transaction, which is rolled back unless the case is kept."""
    kind: str
    statements: list
    kept: bool = False


@dataclass
class Outcome:
    case: Case
    sqlstate: str = ""
    message: str = ""
    faults: list = field(default_factory=list)


class Session:
    def __init__(self, database, role, patience):
        """A statement that takes `patience` seconds ignores its timeout, which is a tenth of that."""
        self.options = {"dbname": database, "user": role, "autocommit": True,
                        "options": f"-cstatement_timeout={patience / 10}s"}
        self.patience = patience
        # Where scripts/with-server keeps it.
        self.log = (Path(os.environ["PGHOST"]) / "log").open(errors="replace")
        self.log.seek(0, os.SEEK_END)
        self.warnings = []
        self.connect()

    def connect(self):
        """Waits for the end of a recovery."""
        deadline = time.monotonic() + 300
        while True:
            try:
                self.connection = psycopg.connect(**self.options)
                break
            except psycopg.OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)
        self.connection.add_notice_handler(self.note)

    def close(self):
        self.connection.close()
        self.log.close()

    def note(self, notice):
        if notice.severity_nonlocalized == "WARNING" and LEAK.search(notice.message_primary):
            self.warnings.append(f"WARNING: {notice.message_primary}")

    def query(self, sql):
        """For a target's setup, which may take its time and must succeed. Gives the last result's rows."""
        with self.connection.transaction():
            self.connection.execute("SET LOCAL statement_timeout = 0")
            cursor = self.connection.execute(sql)
            while cursor.nextset():
                pass
            return cursor.fetchall() if cursor.description else []

    def run(self, cases):
        """Gives an outcome for each case, up to one that costs the connection."""
        wire = self.connection.pgconn
        pid = wire.backend_pid
        outcomes = []
        try:
            self.send(cases)
            for case in cases:
                outcomes.append(Outcome(case))
                self.read_to_sync(outcomes[-1])
                self.read_to_sync(outcomes[-1])
            wire.exit_pipeline_mode()
        except TimeoutError:
            outcomes[-1].faults.append("the statement ignores statement_timeout")
            self.reconnect()
            self.query(f"SELECT pg_terminate_backend({pid})")
        except psycopg.OperationalError:
            self.reconnect()
            outcomes = outcomes or [Outcome(cases[0])]
            outcomes[-1].faults.append(f"this case, or a later one of its batch, lost the connection. "
                                       f"{self.reports_in_log()}")
        if reports := self.reports_in_log():
            outcomes[-1].faults.append(f"this case, or one shortly before it, logged: {reports}")
        return outcomes

    def send(self, cases):
        wire = self.connection.pgconn
        wire.enter_pipeline_mode()
        for case in cases:
            for group in (["BEGIN", *case.statements], ["COMMIT" if case.kept else "ROLLBACK"]):
                for statement in group:
                    wire.send_query_params(statement.encode(), None)
                wire.pipeline_sync()

    def reconnect(self):
        self.connection.close()
        self.connect()

    def reports_in_log(self):
        return "\n".join(REPORT.findall(self.log.read()))

    def read_to_sync(self, outcome):
        while (result := self.next_result()) is None or result.status != ExecStatus.PIPELINE_SYNC:
            if result is not None and result.status == ExecStatus.FATAL_ERROR:
                outcome.sqlstate, outcome.message, source = (
                    (result.error_field(part) or b"").decode(errors="replace") for part in
                    (DiagnosticField.SQLSTATE, DiagnosticField.MESSAGE_PRIMARY, DiagnosticField.SOURCE_FILE))
                if outcome.sqlstate.startswith("XX"):
                    outcome.faults.append(f"internal error in {source}: {outcome.message}")
        outcome.faults += self.warnings
        self.warnings = []

    def next_result(self):
        wire = self.connection.pgconn
        deadline = time.monotonic() + self.patience
        while wire.is_busy():
            unsent = [wire.socket] if wire.flush() else []
            if not any(select.select([wire.socket], unsent, [], max(0, deadline - time.monotonic()))):
                raise TimeoutError
            wire.consume_input()
        if wire.status != psycopg.pq.ConnStatus.OK:
            raise psycopg.OperationalError
        return wire.get_result()
