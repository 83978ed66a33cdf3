-- The same rows on every server. The events are stored in no useful order, and no two have the same time.
CREATE TYPE tenant AS (user_id text, tags text[]);
CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
CREATE TABLE events (id int, user_id text, ts timestamp, day date, kind text, item int, amount int, price numeric,
                     mood mood, _acme tenant, props jsonb);
CREATE TABLE profiles (user_id text, ts timestamp, plan text);
CREATE TABLE items (item int PRIMARY KEY, category text);
CREATE TABLE prices (item int, ts timestamp, price int);
CREATE TABLE notes (user_id text, ts timestamp, note text);

SET seed = 0.5;

-- Users stop at different times, so that each shard has another last event.
INSERT INTO events
SELECT id, user_id, ts, ts, kind, item, nullif(amount, 0), amount / 4.0, (enum_range(NULL::mood))[1 + id % 3],
       ROW(user_id, ARRAY[kind])::tenant, jsonb_build_object('geo', jsonb_build_object('cityName', 'c' || item % 3))
FROM (SELECT id, 'u' || id % 23 AS user_id,
             timestamp '2024-05-01' + floor(random() * 10 * (1 + id % 23)) * interval '1 hour' + id * interval '1 s' AS ts,
             ('{email, open, view, view, buy}'::text[])[1 + floor(random() * 5)] AS kind,
             floor(random() * 7)::int AS item, floor(random() * 20)::int AS amount
      FROM generate_series(1, 600) AS id) AS drawn;

-- These have rows that tie in key and time.
INSERT INTO profiles
SELECT 'u' || n % 20, timestamp '2024-05-01' + floor(random() * 3) * interval '2 days', 'plan ' || n
FROM generate_series(1, 100) AS n;
INSERT INTO prices
SELECT n % 6, timestamp '2024-05-01' + floor(random() * 3) * interval '2 days', n FROM generate_series(1, 40) AS n;
INSERT INTO notes SELECT * FROM profiles;

INSERT INTO items SELECT n, 'category ' || n % 3 FROM generate_series(0, 5) AS n;
