-- Forty columns, with those in use at the end.
SELECT format('CREATE TABLE events AS SELECT %s, * FROM public.events',
              string_agg(format('%s AS extra_%s', (ARRAY['category', 'price', 'length(action)'])[1 + n % 3], n), ', '))
FROM generate_series(1, 34) AS n \gexec
