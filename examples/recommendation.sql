-- Which kinds of advertisement has a user seen in the last week? One query, in OpenMLDB's SQL, gives that for
-- training and for each live request. In a database with the extension: psql -f recommendation.sql
\set ON_ERROR_STOP on
SET feature_ext.dialect = openmldb;

CREATE DATABASE shop;
USE shop;
CREATE TABLE asked (user_id string, at timestamp, INDEX(KEY=user_id, TS=at));
CREATE TABLE shown (user_id string, ad_id bigint, at timestamp, INDEX(KEY=user_id, TS=at));
CREATE TABLE ads (ad_id bigint, tag string, INDEX(KEY=ad_id));

-- A month of made-up traffic.
SET seed = 0.25;
INSERT INTO ads SELECT n, (ARRAY["books", "games", "shoes", "tools"])[1 + n % 4] FROM generate_series(0, 99) AS n;
INSERT INTO shown
SELECT "user" || floor(random() * 200), floor(random() * 100), timestamp '2024-05-01' + n * interval '5 minutes'
FROM generate_series(1, 8640) AS n;
CREATE TABLE clicks AS
SELECT user_id, at + interval '1 second' AS at, random() < 0.1 AS clicked FROM shown WHERE ad_id < 10;
ANALYZE asked, shown, ads, clicks;

-- Each row of asked is one question. The rows of shown, with their tags, only fill its window.
SELECT create_feature_view('last_week', $$
    SELECT user_id, count_cate(ad_id, tag) OVER week AS tags_seen, count(ad_id) OVER week AS ads_seen
    FROM (SELECT user_id, CAST(NULL AS bigint) AS ad_id, CAST(NULL AS string) AS tag, at FROM asked)
    WINDOW week AS (
        UNION (SELECT user_id, shown.ad_id, tag, at FROM shown LAST JOIN ads ON shown.ad_id = ads.ad_id)
        PARTITION BY user_id ORDER BY at ROWS_RANGE BETWEEN 7d PRECEDING AND CURRENT ROW)
$$, 'what a user was shown in the last seven days');

-- No feature looks ahead. The caution is that an advertisement's tag is read as it is today.
SELECT * FROM analyze_sql('TABLE last_week');
SELECT create_feature_service('recommend', '{last_week}');

-- For training: each labelled moment, with the features that a request would have got then.
CREATE TABLE training AS SELECT * FROM training_set('recommend', 'clicks');
SELECT * FROM training ORDER BY at DESC LIMIT 5;

-- For serving.
SELECT request('recommend', '{"user_id": "user7", "at": "2024-05-31"}');
