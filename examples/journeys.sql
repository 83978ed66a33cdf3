-- A month of a shop's web events and calls, and a data view of them: psql -f examples/journeys.sql
-- journeys.R and journeys.py then read it.
CREATE EXTENSION IF NOT EXISTS feature_ext;
SET seed = 0.25;

CREATE TABLE web AS
SELECT visit % 200 AS customer, started + step * interval '2 minutes' AS seen_at, action,
       CASE WHEN step = 1 THEN (ARRAY['email', 'search engine', 'social'])[1 + visit % 3] END AS channel,
       CASE WHEN action = 'Purchase' THEN round((5 + 95 * random())::numeric, 2) END AS revenue
FROM (SELECT visit, timestamp '2024-05-01' + random() * interval '30 days' AS started
      FROM generate_series(1, 600) AS visit) AS visits,
     LATERAL (SELECT step, (ARRAY['View', 'View', 'View', 'Search', 'Purchase'])[1 + floor(5 * random())] AS action
              FROM generate_series(1, 1 + visit % 5) AS step) AS steps;

CREATE TABLE calls AS
SELECT customer AS caller, seen_at + interval '15 minutes' AS called_at, 'Call' AS action
FROM web
WHERE action = 'Search' AND random() < 0.1;

SET search_path = public, feature_ext;
SELECT create_connection('shop'),
       add_event_dataset('shop', 'web', person_id => 'customer', ts => 'seen_at'),
       add_event_dataset('shop', 'calls', person_id => 'caller', ts => 'called_at'),
       create_dataview('customers', 'shop'),
       add_dimension('customers', 'action'),
       add_dimension('customers', 'channel', allocation => 'most_recent'),
       add_metric('customers', 'revenue');

SELECT filter_build('customers', 'searched then bought', context => 'visits', create_filter => true,
                    sequences => ARRAY[filter_rule('action', verb => 'streq', object => 'Search'),
                                       filter_rule('action', verb => 'streq', object => 'Purchase')]) ->> 'id' AS filter;
