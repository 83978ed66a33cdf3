"""Feeds mutated inputs to the server that scripts/with-server starts, as an ordinary role.

It fails on a crash, a sanitizer's report, an internal error, a leak, or a statement that ignores its timeout.
A seed always gives the same inputs.
"""

import argparse
import importlib
import os
import random
import re
import sys
import time
import uuid
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from itertools import islice

import psycopg

from session import Session

# Each is a module with a function cases(rng, query), which sets its tables up and then yields without end.
TARGETS = ["tags", "durations", "journeys", "statements", "foreign", "requests_json", "states", "extremes"]
ON_REQUEST = ["smith"]
BATCH = 100
EXAMPLES = 5
TIMED_OUT = "57014"


def administer(database, *statements):
    with psycopg.connect(dbname=database, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


@contextmanager
def scratch_session(patience):
    name = f"fuzz_{uuid.uuid4().hex}"
    administer("postgres", f"CREATE ROLE {name} LOGIN", f"CREATE DATABASE {name} OWNER {name}",
               f"ALTER ROLE {name} SET log_min_messages = fatal",
               f"ALTER ROLE {name} SET log_min_error_statement = fatal",
               f"ALTER ROLE {name} SET search_path = public, feature_ext", f"ALTER ROLE {name} SET jit = off")
    try:
        administer(name, "CREATE EXTENSION feature_ext")
        with closing(Session(name, name, patience)) as session:
            yield session
    finally:
        administer("postgres", f"DROP DATABASE {name} (FORCE)", f"DROP ROLE {name}")


def outcomes_of(session, cases):
    batch = []
    while batch := batch + list(islice(cases, BATCH - len(batch))):
        outcomes = session.run(batch)
        yield from outcomes
        del batch[:len(outcomes)]


def without_numbers(message):
    return re.sub(r"0x\w+|\d+", "_", message)


def fuzz(session, target, seed, count, seconds, verbose):
    """Prints examples of each fault, and how many inputs were accepted. Returns whether all was well."""
    session.query("DROP OWNED BY CURRENT_USER CASCADE")
    session.reconnect()
    cases = importlib.import_module(target).cases(random.Random(seed), session.query)
    deadline = time.monotonic() + seconds
    sqlstates = defaultdict(Counter)
    refusals = Counter()
    faults = Counter()
    for outcome in outcomes_of(session, islice(cases, count)):
        sqlstates[outcome.case.kind][outcome.sqlstate] += 1
        if verbose:
            reason = re.sub(r'(?s)".*"', "_", without_numbers(outcome.message))[:100]
            refusals[outcome.case.kind, outcome.sqlstate, reason] += 1
            if outcome.sqlstate == TIMED_OUT:
                print("timed out:", ";".join(outcome.case.statements)[:2000], flush=True)
        for fault in outcome.faults:
            faults[without_numbers(fault)] += 1
            if faults[without_numbers(fault)] <= EXAMPLES:
                print(f"FAULT in {target} with seed {seed}: {fault}",
                      *(f"{statement};" for statement in outcome.case.statements), sep="\n", flush=True)
        if time.monotonic() > deadline:
            break
    for kind, counts in sorted(sqlstates.items()):
        print(f"{target}, {kind}: {counts.total()} tried, {counts[''] / counts.total():.0%} accepted, "
              f"{counts[TIMED_OUT]} timed out", flush=True)
    for refusal, times in refusals.most_common():
        print(times, *refusal)
    return not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS,
                        help=f"any of {', '.join(TARGETS + ON_REQUEST)}")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    limit = parser.add_mutually_exclusive_group()
    limit.add_argument("--seconds", type=float, default=60, help="for each target (default: 60)")
    limit.add_argument("--count", type=int, help="of inputs for each target")
    parser.add_argument("--patience", type=float, default=10,
                        help="the most seconds for a statement, and ten times its timeout (default: 10)")
    parser.add_argument("--verbose", action="store_true",
                        help="show slow inputs, and why others were refused")
    arguments = parser.parse_args()
    # Without it, libpq would fall back on the system's server.
    if "PGHOST" not in os.environ:
        parser.error("PGHOST is not set: run this under scripts/with-server")
    if unknown := set(arguments.targets) - set(TARGETS + ON_REQUEST):
        parser.error(f"there is no target {min(unknown)}")
    seconds = arguments.seconds if arguments.count is None else float("inf")
    print(f"seed {arguments.seed}", flush=True)
    with scratch_session(arguments.patience) as session:
        passed = [fuzz(session, target, arguments.seed, arguments.count, seconds, arguments.verbose)
                  for target in arguments.targets]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
