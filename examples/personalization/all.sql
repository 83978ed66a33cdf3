-- Four derived datasets for a shop. In a database with the extension: psql -f all.sql
\set ON_ERROR_STOP on
SET feature_ext.dialect = on;
SET TimeZone = 'UTC';

\ir shop.sql
\ir replenishment.sql
\ir size_preference.sql
\ir low_stock.sql
\ir segment.sql

SELECT name, cause, mode, row_count, full_reason FROM feature_ext.derived_imports ORDER BY import_id;
