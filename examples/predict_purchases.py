"""Learns from a log of shopping events who will buy something tomorrow.

The log is a CSV file with no header, laid out like Taobao's UserBehavior data set: user, item, category,
behaviour (pv, cart, fav or buy) and seconds since 1970. Without a file, the script generates a log.

PGHOST, PGDATABASE and so on name the database. The extension, the tables log and examples, and the view
training_set are created there.
"""

import argparse
import io
import random
from pathlib import Path

import pandas
import psycopg2
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

DAY = 86400
FIRST_MIDNIGHT = 1714521600  # 1 May 2024, in UTC


def generate_log(shoppers: int = 400, days: int = 10) -> io.StringIO:
    """Shoppers view items and sometimes put one in the cart, which they usually buy on the next day."""
    rng = random.Random(0)
    log = io.StringIO()
    for user in range(shoppers):
        cart = None
        for day in range(days):
            viewed = rng.sample(range(1000), rng.randint(1, 5))
            events = [(item, "pv") for item in viewed]
            if rng.random() < (0.05 if cart is None else 0.7):
                events.append((viewed[0] if cart is None else cart, "buy"))
            if rng.random() < 0.1:
                events.append((viewed[0], "fav"))
            cart = viewed[-1] if rng.random() < 0.25 else None
            if cart is not None:
                events.append((cart, "cart"))
            for (item, behavior), second in zip(events, sorted(rng.sample(range(1, DAY), len(events)))):
                log.write(f"{user},{item},{item % 20},{behavior},{FIRST_MIDNIGHT + day * DAY + second}\n")
    log.seek(0)
    return log


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log", nargs="?", type=argparse.FileType(encoding="utf-8-sig"),
                        help="a CSV file (default: generated events)")
    parser.add_argument("--time-zone", default="UTC", help="in which days end (default: %(default)s)")
    parser.add_argument("--since", default="1970-01-01", help="the first midnight to make examples for")
    parser.add_argument("--test-days", type=int, default=2, help="held out at the end (default: %(default)s)")
    return parser.parse_args()


def build_training_set(arguments: argparse.Namespace) -> pandas.DataFrame:
    with psycopg2.connect("", options="-c feature_ext.dialect=on") as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE EXTENSION IF NOT EXISTS feature_ext")
        cursor.execute("SET timezone = %s", (arguments.time_zone,))
        cursor.execute("""CREATE TABLE log
                          (user_id text, item_id text, category_id text, behavior text, epoch bigint)""")
        cursor.copy_expert("COPY log FROM STDIN (FORMAT csv)", arguments.log or generate_log())
        cursor.execute("ANALYZE log")
        cursor.execute(Path(__file__).with_suffix(".sql").read_text(), vars(arguments))
        rows = io.StringIO()
        cursor.copy_expert("""COPY (SELECT * FROM training_set ORDER BY user_id, midnight)
                              TO STDOUT (FORMAT csv, HEADER)""", rows)
    rows.seek(0)
    return pandas.read_csv(rows, true_values=["t"], false_values=["f"])


def main() -> None:
    examples = build_training_set(parse_arguments())
    features = examples.columns.drop(["part", "user_id", "midnight", "buys"])
    train, test = (examples[examples.part == part] for part in ("train", "test"))
    for name, part in (("train", train), ("test", test)):
        if part.buys.nunique() < 2:
            raise SystemExit(f"the {name} set needs days with a purchase and days without: use a longer log")
        print(f"{name}: {len(part)} examples of {part.user_id.nunique()} users, {part.buys.sum()} positive")

    model = RandomForestClassifier(min_samples_leaf=25, random_state=0).fit(train[features], train.buys)
    print(f"ROC AUC: {roc_auc_score(test.buys, model.predict_proba(test[features])[:, 1]):.3f}")


if __name__ == "__main__":
    main()
