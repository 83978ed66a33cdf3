-- For each event: the price that the user had last seen an hour before it.
SELECT count(*), count(earlier_price), sum(earlier_price), count(*) FILTER (WHERE earlier_price > price)
