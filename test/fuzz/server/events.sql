-- A few events of many types. The view "extreme" adds the ends of each range, and "infinite" what lies past them.
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE pair AS (n int, label text);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE events AS
SELECT n AS id, nullif(n % 4, 3)::text AS who,
       timestamp '2024-03-09 22:00' + nullif(n, 7) / 2 * interval '47 minutes' AS ts,
       timestamptz '2024-03-10 06:00Z' + n / 3 * interval '30 minutes' AS tz, date '2024-02-27' + n / 4 AS day,
       (n % 5)::int2 AS small, n * 1000::int8 AS big, (n / 4.0)::float4 AS single, nullif(n, 5) / 3::float8 AS f,
       nullif(n % 6, 1) * 1.25 AS x, nullif(n % 3, 2) = 0 AS b, n * interval '7 hours' AS span,
       (ARRAY['Shoe', 'a,b,,é', '10', 'https://h.com:80/a?k=v#x', '', NULL])[n % 6 + 1] AS t,
       ARRAY[n, NULL] AS list, (n % 3, 'p')::pair AS pair, (enum_range(NULL::mood))[n % 3] AS mood,
       (n % 4 + 1)::positive AS positive, md5((n % 3)::text)::uuid AS tag, (n % 2)::text::char(3) AS code,
       (ARRAY['[{"name": "a", "price": 1, "parts": [{"k": 1}, {"k": "x"}]}, {"name": "b", "price": 2.5}]',
              '{"k": 5}', '[]', 'null', '[1, {"name": null, "price": 1e30}]'])[n % 6]::jsonb AS j
FROM generate_series(1, 24) AS n;

CREATE TABLE ends (LIKE events);
INSERT INTO ends (id, who, ts, tz, day, small, big, single, f, x, b, span, t, list) VALUES
    (-2147483648, '1', '4714-11-24 BC', '4714-11-24 00:00Z BC', '4714-11-24 BC', -32768, -9223372036854775808,
     -3e38, -1e308, -1e1000, true, '-178000000 years', repeat('é', 5000) || '(', '{}'),
    (2147483647, '1', '294276-12-31 23:59:59.999999', '294276-12-31 23:59:59.999999Z', '5874897-12-31', 32767,
     9223372036854775807, 3e38, 1e308, 1e1000, true, '178000000 years', ' ', '{{1}, {2}}'),
    (2147483647, '2', '294276-12-31', '294276-12-31Z', '294276-12-31', 32767, 9223372036854775807, 1e-45, 5e-324,
     1e-1000, false, '2562047788 hours', 'NaN', '[2147483646:2147483646]={1}');
CREATE VIEW extreme AS TABLE events UNION ALL TABLE ends;

CREATE TABLE infinities (LIKE events);
INSERT INTO infinities (id, who, ts, tz, day, single, f, x, b) VALUES
    (0, '1', 'infinity', 'infinity', 'infinity', 'infinity', 'infinity', 'infinity', true),
    (0, '1', '-infinity', '-infinity', '-infinity', '-infinity', '-infinity', '-infinity', true),
    (0, '2', 'infinity', '-infinity', NULL, 'NaN', 'NaN', 'NaN', NULL);
CREATE VIEW infinite AS TABLE extreme UNION ALL TABLE infinities;
ANALYZE events, ends, infinities;
