-- When will a visitor run out of what they last bought? The dataset holds the day, not the days left: a query
-- that reads the clock could not be refreshed incrementally.
SELECT create_derived_dataset('replenishment', $$
    SELECT visitor, product, at::date + quantity * lasts_days AS runs_out_on
    FROM `{{eventTable "%Product"}}` JOIN shop.products USING (product)
    WHERE action = 'buy' AND lasts_days IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY visitor, product ORDER BY at DESC) = 1
$$, primary_key => '{visitor,product}', schedule => 'daily at 03:00', lookup_fields => '{runs_out_on}');

SELECT (lookup_derived('replenishment', 'ann', 'coffee') ->> 'runs_out_on')::date - current_date AS days_left;
