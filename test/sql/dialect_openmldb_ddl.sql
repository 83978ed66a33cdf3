-- OpenMLDB's databases, tables and indexes.
SET feature_ext.dialect = openmldb;
\pset format unaligned
CREATE DATABASE shop;
CREATE DATABASE shop;
CREATE DATABASE IF NOT EXISTS shop;
CREATE DATABASE IF NOT EXISTS `Other shop`;
DROP DATABASE shop;

CREATE TABLE shop.t (
    INDEX(KEY = uid, TS = at),
    uid string NOT NULL DEFAULT "nobody", a int16, b int32, c int64, f float, d double, yes bool, day date, v varchar,
    at timestamp DEFAULT 1500, `timestamp` timestamptz, index int,
    index(ts=`timestamp`, Key=(uid, a), ttl=(0m, 0), TTL_TYPE=absorlat), INDEX(KEY=index), INDEX(KEY=(uid), TS=at, TTL=0d)
) OPTIONS (partitionnum = 8, REPLICANUM = 1, storage_mode = "HDD", distribution = [('a:1', ['b:2'])]);
\d shop.t
CREATE TABLE IF NOT EXISTS shop.t (b int, INDEX(KEY = b));
SELECT count(*) FROM pg_indexes WHERE schemaname = 'shop';

-- USE replaces the schema of an earlier USE, and is rolled back like SET.
USE shop;
SHOW search_path;
BEGIN;
USE `other shop`;
SHOW search_path;
TABLE t;
ROLLBACK;
USE public;
USE shop;
SHOW search_path;
USE nowhere;
USE shop, public;

-- The index goes on the new table, though its name means another.
CREATE TEMP TABLE twin (k int, INDEX(KEY = k));
CREATE TABLE twin (j int, INDEX(KEY = j));
SELECT indexname, schemaname = 'shop' FROM pg_indexes WHERE tablename = 'twin' ORDER BY 1;

SET TimeZone = 'Asia/Shanghai';
SET DateStyle = ISO;
INSERT INTO t (c, AT, `timestamp`) VALUES (1, 1590738989123, 1590738989123L), (2, "2020-01-02", NULL), (3, DEFAULT, -1);
INSERT INTO t VALUES ("ann", 1, 2, 4, 0.5, 0.5, true, "2020-05-01", "v", 1000 * 60);
SELECT uid, shop.t.c, at, t.timestamp FROM shop.t ORDER BY c;

CREATE TABLE bad (k int, ts timestamp, INDEX(KEY = k, TS = ts, TTL = 30d));
CREATE TABLE bad (k int, ts timestamp, INDEX(KEY = k, TS = ts, TTL = (0m, 10), TTL_TYPE = absandlat));
CREATE TABLE bad (k int, INDEX(KEY = k, TTL_TYPE = newest));
CREATE TABLE bad (k int, INDEX(KEY = k, KEY = k));
CREATE TABLE bad (k int, INDEX(k));
CREATE TABLE bad (k int, INDEX(KEY = k + 1));
CREATE TABLE bad (k int, INDEX(TTL = 0));
CREATE TABLE bad (k int, INDEX(KEY = missing));
CREATE TABLE bad (k int) OPTIONS (expiration_timestamp = '2030-01-01');
SELECT to_regclass('bad');

-- Other dialects have the syntax, but PostgreSQL's databases, and guess no unit of time.
SET feature_ext.dialect = on;
SELECT feature_ext.execute('USE "other shop"; CREATE TABLE u (ts timestamp, INDEX(TS = ts))');
\d u
INSERT INTO u VALUES (1000);
CREATE DATABASE template0;

RESET search_path;
SET client_min_messages = warning;
DROP SCHEMA shop, "other shop" CASCADE;
