"""The example goes from generated events or a CSV file to a model, and leaks nothing on the way."""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "predict_purchases.py"
DAY = 86400
FIRST_MIDNIGHT = 1511539200  # 25 November 2017, in Shanghai


def shopping_log(rng):
    """Most carts lead to a purchase on the next day, and some of those are made on the stroke of midnight."""
    for user in range(150):
        for day in range(8):
            midnight = FIRST_MIDNIGHT + day * DAY
            behavior = rng.choice(["pv", "pv", "cart"])
            yield f"{user},1,1,{behavior},{midnight + rng.randrange(1, DAY)}"
            if day < 7 and rng.random() < (0.8 if behavior == "cart" else 0.1):
                yield f"{user},1,1,buy,{midnight + DAY + rng.choice([DAY, rng.randrange(1, DAY)])}"


def score_of_example(database, *arguments):
    output = subprocess.check_output([sys.executable, EXAMPLE, *arguments],
                                     env={**os.environ, "PGDATABASE": database}, encoding="utf-8")
    return float(re.search(r"ROC AUC: (.*)", output)[1])


def test_example_on_generated_events(database, connection):
    cursor = connection.cursor()
    cursor.execute("DROP EXTENSION feature_ext")
    assert 0.75 < score_of_example(database) < 0.95
    cursor.execute("SELECT count(*), count(DISTINCT user_id) FROM examples")
    assert cursor.fetchall() == [(400 * 8, 400)]


def test_example_on_a_file(database, connection, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("\N{BYTE ORDER MARK}" + "\r\n".join(shopping_log(random.Random(1))), encoding="utf-8")
    # A label that leaked would score 1.
    assert 0.75 < score_of_example(database, log, "--time-zone=Asia/Shanghai") < 0.95

    cursor = connection.cursor()
    cursor.execute("""
        SELECT count(*), count(*) FILTER (WHERE (purchases_today, buys) IS DISTINCT FROM (before, after > 0))
        FROM examples, extract(epoch FROM midnight) AS now,
             LATERAL (SELECT count(*) FILTER (WHERE epoch > now - 86400 AND epoch <= now) AS before,
                             count(*) FILTER (WHERE epoch > now AND epoch <= now + 86400) AS after
                      FROM log WHERE log.user_id = examples.user_id AND behavior = 'buy') AS purchases""")
    assert cursor.fetchall() == [(150 * 7, 0)]
    cursor.execute("""
        SELECT count(*) FILTER (WHERE train.user_id = test.user_id), min(test.midnight - train.midnight)::text
        FROM training_set AS train, training_set AS test WHERE train.part = 'train' AND test.part = 'test'""")
    assert cursor.fetchall() == [(0, "1 day")]
