"""The tests must run against this checkout's build, not one that is installed on the machine."""

import os
from pathlib import Path


def test_the_server_uses_its_private_copy(connection):
    cursor = connection.cursor()
    cursor.execute("SELECT setting FROM pg_config WHERE name IN ('PKGLIBDIR', 'SHAREDIR')")
    home = Path(os.environ["PGHOST"]).parent.resolve()
    assert [Path(folder).resolve().is_relative_to(home) for folder, in cursor] == [True, True]
