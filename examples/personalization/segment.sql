-- A segment built on two other datasets: the visitors who will run out this week of something that the shop is
-- short of too. At 03:00 all three are due, and this one is refreshed last.
SELECT create_derived_dataset('reorder_now', $$
    {{groupAsJson groupFields="visitor" rowFields="product,stock" rowsKey="products"}}(
        SELECT visitor,
               {{concatForGroup "product" "product" orderBy="product"}},
               {{concatForGroup "stock" "stock" orderBy="product"}}
        FROM replenishment JOIN low_stock USING (product)
        WHERE runs_out_on BETWEEN current_date AND current_date + 7
        GROUP BY visitor)
$$, primary_key => '{visitor}', schedule => 'daily at 03:00', lookup_fields => '{products}');

SELECT visitor, lookup_derived('reorder_now', visitor) IS NOT NULL AS is_in_segment
FROM (VALUES ('ann'), ('bob')) AS visitors (visitor);
