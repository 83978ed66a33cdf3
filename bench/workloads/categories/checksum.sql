-- For each event: the user's events of the last week by category, as text such as books:2,toys:1.
SELECT count(*), sum(length(counts))::bigint, sum(strpos(counts, 'home:3'))::bigint, min(counts), max(counts)
