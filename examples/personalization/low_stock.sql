-- The products of which few were left when a page last showed them, in the past day. The query reads the clock,
-- so each refresh is a full one.
SELECT create_derived_dataset('low_stock', $$
    SELECT product, stock
    FROM `{{eventTable "%Product"}}`
    WHERE at >= timestamp_sub(current_timestamp(), INTERVAL {{ms "1 day"}} MILLISECOND)
    QUALIFY row_number() OVER (PARTITION BY product ORDER BY at DESC) = 1 AND stock < 5
$$, primary_key => '{product}', schedule => 'every 1 hour', lookup_fields => '{stock}');

SELECT lookup_derived('low_stock', 'boots');
