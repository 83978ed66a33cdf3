-- For each event: the number of different products of the user's last week.
SELECT count(*), sum(products)::bigint, sum(products * products)::bigint
