"""Template tags."""

from mutate_text import literal, text_from, words_in
from session import Case

SEEDS = ['{{ms "5m 30s"}}', '1-{{ ms "-1.5us" }}', '{{trackingId}} {{clientId}} {{vertical}} {{namespace}}',
         '[{{eventTable "%View"}}]', '{{concatForGroup "page" "pageId" orderBy="ts DESC"}}',
         '{{concatForGroup "a || \\"b\\"" "user"}}', "'{{1,2},{3,4}}' '{{ms},{us}}' \\{{ms}} {{{ms \"1s\"}}}",
         '{{groupAsJson groupFields="user, b" rowFields="pageId,title" rowsKey="rows"}}']
QUERIES = ['SELECT {{ms "1h"}} AS n FROM [{{eventTable "%View"}}]',
           '{{groupAsJson groupFields="who" rowFields="page"}}(SELECT who, '
           '{{concatForGroup "page" "page" orderBy="page"}} FROM shop.event_ecView GROUP BY 1)']


def cases(rng, query):
    query("""SELECT set_property(trackingId => 'shop', clientId => '12', vertical => 'ec');
             CREATE SCHEMA shop;
             CREATE TABLE shop.event_ecView AS SELECT n % 2 AS who, nullif(n, 2) AS page
             FROM generate_series(1, 4) AS n""")
    words = words_in("src/templates/tags.cpp", "src/templates/properties.h")
    while True:
        setup = []
        if rng.random() < 0.3:
            setup.append(f"SET LOCAL feature_ext.dialect = {rng.choice(['adobe', 'bigquery', 'openmldb'])}")
        if rng.random() < 0.1:
            name = rng.choice(["trackingId", "clientId", "vertical", "namespace"])
            setup.append(f"SELECT set_property({name} => {literal(text_from(rng, ['', 'eu', 'a-1']))})")
        if rng.random() < 0.9:
            yield Case("rendered",
                       [*setup, f"SELECT render_template({literal(text_from(rng, SEEDS, words))})"])
        else:
            yield Case("run", [*setup, f"SELECT preview_query({literal(text_from(rng, QUERIES, words))})"])
