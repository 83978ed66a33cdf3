-- A feed of sixty days, and a service that counts the tags of a user's last week:
-- psql -v schema=name -v rows=2000000 -f serving.sql
--
-- A user has fifty rows on average, whatever the size.

SET seed = 0.5;
SET feature_ext.dialect = openmldb;
CREATE SCHEMA :schema;
SET search_path = :schema, public;

CREATE TABLE request (uid string, event_time timestamp);
CREATE TABLE material (material_id string PRIMARY KEY, tag string);
INSERT INTO material SELECT n::text, 'tag' || n % 10 FROM generate_series(0, 19999) AS n;
CREATE TABLE feeds AS
SELECT floor(random() * :rows / 50)::text AS uid, floor(power(random(), 3) * 20000)::text AS material_id,
       timestamp '2024-03-01' + n / :rows * interval '60 days' AS event_time
FROM generate_series(1, :rows) AS n;
CREATE INDEX ON request (uid, event_time);
CREATE INDEX ON feeds (uid, event_time);
VACUUM (FREEZE, ANALYZE) request, material, feeds;

DEPLOY recommend
SELECT uid, count_cate(material_id, tag) OVER w AS category_count
FROM (SELECT uid, CAST(NULL AS string) AS material_id, CAST(NULL AS string) AS tag, event_time FROM request)
WINDOW w AS (UNION (SELECT uid, feeds.material_id, tag, event_time
                    FROM feeds LAST JOIN material ON feeds.material_id = material.material_id)
             PARTITION BY uid ORDER BY event_time ROWS_RANGE BETWEEN 7d PRECEDING AND CURRENT ROW);
