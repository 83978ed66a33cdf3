-- A partition for each week.
CREATE TABLE events (LIKE public.events) PARTITION BY RANGE (occurred_at);
SELECT format('CREATE TABLE week_%s PARTITION OF events FOR VALUES FROM (%L) TO (%L)',
              n, date '2024-03-01' + 7 * n, date '2024-03-08' + 7 * n)
FROM generate_series(0, 8) AS n \gexec
INSERT INTO events TABLE public.events;
