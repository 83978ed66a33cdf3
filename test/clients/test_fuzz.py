"""A short, seeded run of the fuzzers in test/fuzz/server."""

import re
import subprocess
import sys
from pathlib import Path

FUZZERS = Path(__file__).parents[1] / "fuzz/server"


def test_no_input_causes_a_fault():
    run = subprocess.run([sys.executable, "-B", FUZZERS / "fuzz.py", "--seed=1", "--count=250",
                          "--patience=120"],
                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    assert run.returncode == 0, run.stdout
    # Seeds that have gone out of date would all be refused.
    targets = set(re.findall(r"^(\w+), .* tried", run.stdout, re.MULTILINE))
    assert targets and targets == set(re.findall(r"^(\w+), .* [1-9]\d+% accepted", run.stdout, re.MULTILINE))


def test_faults_are_noticed(database, monkeypatch):
    monkeypatch.syspath_prepend(FUZZERS)
    from session import Case, Session

    # With a lost connection, libpq may drop the answers to the whole batch.
    batches = [["SELECT 1 / 0", "DO $$ BEGIN RAISE internal_error; END $$",
                "DO $$ BEGIN RAISE WARNING 'buffer refcount leak'; END $$", "SELECT 1"],
               ["SELECT pg_terminate_backend(pg_backend_pid())", "SELECT 'never run'"]]
    session = Session(database, "postgres", patience=120)
    outcomes = [outcome for batch in batches
                for outcome in session.run([Case("test", [statement]) for statement in batch])]
    session.close()
    assert [bool(outcome.faults) for outcome in outcomes] == [False, True, True, False, True]
