"""Reads the data view of journeys.sql, and a freeform table, with pandas: python3 examples/journeys.py

PGHOST, PGDATABASE and the like name the server.
"""

import pandas
import sqlalchemy

REPORT = sqlalchemy.text("""
    SELECT *
    FROM feature_ext.freeform_table('customers', dimensions => '{action}', metrics => '{events,sessions}',
                                    segmentId => :filter)
        AS report (action text, events int, sessions int)""")

with sqlalchemy.create_engine("postgresql+psycopg2://").connect() as connection:
    # A data view is a view, and computes only the columns that are read.
    events = pandas.read_sql_table("customers", connection, columns=["person_id", "channel", "revenue"])
    by_action = pandas.read_sql_query(REPORT, connection, params={"filter": "searched then bought"})

by_channel = events.groupby("channel").agg(people=("person_id", "nunique"), revenue=("revenue", "sum"))
print(by_channel.round(2).to_csv(), by_action.to_csv(index=False), sep="", end="")
