-- A few made-up events, in tables that the tag eventTable can name.
SELECT set_property(trackingId => 'shop', clientId => '1', vertical => 'ec');
CREATE SCHEMA shop;

CREATE TABLE shop.products (product text PRIMARY KEY, category text, lasts_days int);
INSERT INTO shop.products VALUES
    ('coffee', 'food', 14), ('razors', 'care', 45), ('boots', 'shoes', NULL), ('sandals', 'shoes', NULL),
    ('polo', 'shirts', NULL);

-- A product was viewed or bought, and the page showed its stock.
CREATE TABLE shop.event_ecProduct (at timestamptz, visitor text, action text, product text, size text,
                                   quantity int, stock int);
CREATE INDEX ON shop.event_ecProduct (visitor);
INSERT INTO shop.event_ecProduct VALUES
    (now() - interval '40 days', 'bob', 'buy', 'razors', NULL, 1, 90),
    (now() - interval '30 days', 'ann', 'buy', 'coffee', NULL, 1, 60),
    (now() - interval '20 days', 'ann', 'buy', 'sandals', '38', 1, 3),
    (now() - interval '12 days', 'ann', 'buy', 'coffee', NULL, 1, 25),
    (now() - interval '8 days', 'bob', 'buy', 'coffee', NULL, 2, 12),
    (now() - interval '9 hours', 'ann', 'view', 'polo', 'M', NULL, 40),
    (now() - interval '6 hours', 'ann', 'view', 'boots', '40', NULL, 7),
    (now() - interval '2 hours', 'bob', 'view', 'boots', '44', NULL, 3),
    (now() - interval '1 hour', 'bob', 'view', 'coffee', NULL, NULL, 4);

SELECT track('shop.products'), track('shop.event_ecProduct');
