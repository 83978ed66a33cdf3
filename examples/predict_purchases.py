"""Learns from a log of shopping events who will buy something tomorrow.

The log is a CSV file with no header, laid out like Taobao's UserBehavior data set: user, item, category,
behaviour (pv, cart, fav or buy) and seconds since 1970. PGHOST, PGDATABASE and so on name a database that has
the extension. The tables log and examples, and the view training_set, are created there.
"""

import argparse
import io
from pathlib import Path

import pandas
import psycopg2
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log", type=argparse.FileType(encoding="utf-8-sig"))
    parser.add_argument("--time-zone", default="UTC", help="in which days end (default: %(default)s)")
    parser.add_argument("--since", default="1970-01-01", help="the first midnight to make examples for")
    parser.add_argument("--test-days", type=int, default=2, help="held out at the end (default: %(default)s)")
    return parser.parse_args()


def build_training_set(arguments: argparse.Namespace) -> pandas.DataFrame:
    with psycopg2.connect("", options="-c feature_ext.dialect=on") as connection:
        cursor = connection.cursor()
        cursor.execute("SET timezone = %s", (arguments.time_zone,))
        cursor.execute("""CREATE TABLE log
                          (user_id text, item_id text, category_id text, behavior text, epoch bigint)""")
        cursor.copy_expert("COPY log FROM STDIN (FORMAT csv)", arguments.log)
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
