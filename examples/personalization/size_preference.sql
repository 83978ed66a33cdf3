-- The size to preselect in each category: the last one bought or, failing that, the last one viewed.
SELECT create_derived_dataset('size_preference', $$
    SELECT DISTINCT ON (visitor, category) visitor, category, size
    FROM `{{eventTable "%Product"}}` JOIN shop.products USING (product)
    WHERE size IS NOT NULL
    ORDER BY visitor, category, action = 'buy' DESC, at DESC
$$, primary_key => '{visitor,category}', schedule => 'every 6 hours', lookup_fields => '{size}');

SELECT lookup_derived('size_preference', 'ann', 'shoes');

-- Ann buys larger shoes. Only her rows are computed again.
INSERT INTO shop.event_ecProduct VALUES (now(), 'ann', 'buy', 'boots', '39', 1, 2);
SELECT * FROM refresh_derived_dataset('size_preference');
SELECT lookup_derived('size_preference', 'ann', 'shoes');
