-- Ten weeks of made-up marketing events, about eleven for each user: psql -v users=100000 -f marketing_events.sql
--
-- Emails, adverts and site visits arrive at random. Each can lead to a further step, and the more someone
-- does on the site, the likelier they are to subscribe by filling out a form.

CREATE TYPE identity AS (user_id text);
CREATE TABLE events (event_id bigint, occurred_at timestamptz(3), event_type text, identity identity);

SET seed = 0.25;

CREATE TEMP TABLE drawn AS
SELECT floor(random() * :users)::bigint AS person,
       timestamptz '2024-01-01 00:00 UTC' + random() * interval '70 days' AS occurred_at,
       event_type
FROM (VALUES ('directMarketing.emailSent', 5),
             ('advertising.impressions', 1),
             ('web.webpagedetails.pageViews', 0.6)) AS rates (event_type, per_user),
     generate_series(1, (per_user * :users)::bigint);

CREATE PROCEDURE pg_temp.follow(cause text, effect text, chance float8, mean_delay interval)
LANGUAGE sql AS $$
    INSERT INTO drawn
    SELECT person, occurred_at - ln(1 - random()) * mean_delay, effect
    FROM drawn
    WHERE event_type = cause AND random() < chance
$$;

CALL pg_temp.follow('advertising.impressions', 'advertising.clicks', 0.06, '1 minute');
CALL pg_temp.follow('directMarketing.emailSent', 'directMarketing.emailOpened', 0.4, '24 hours');
CALL pg_temp.follow('directMarketing.emailOpened', 'directMarketing.emailClicked', 0.21, '30 minutes');
CALL pg_temp.follow('directMarketing.emailClicked', 'web.webpagedetails.pageViews', 0.95, '2 minutes');
CALL pg_temp.follow('web.webpagedetails.pageViews', 'web.webinteraction.linkClicks', 0.32, '6 minutes');
CALL pg_temp.follow('web.webpagedetails.pageViews', 'commerce.productViews', 0.32, '9 minutes');
CALL pg_temp.follow('web.webpagedetails.pageViews', 'decisioning.propositionDisplay', 0.32, '12 minutes');
CALL pg_temp.follow('commerce.productViews', 'commerce.purchases', 0.08, '30 minutes');
CALL pg_temp.follow('decisioning.propositionDisplay', 'decisioning.propositionInteract', 0.08, '5 minutes');
CALL pg_temp.follow('decisioning.propositionDisplay', 'decisioning.propositionDismiss', 0.08, '5 minutes');

-- Nobody subscribes twice.
INSERT INTO drawn
SELECT person, min(occurred_at) + interval '1 minute', 'web.formFilledOut'
FROM drawn
WHERE event_type SIMILAR TO '(web|commerce).%' AND random() < 0.11
GROUP BY person;

INSERT INTO events
SELECT row_number() OVER (ORDER BY occurred_at), occurred_at, event_type, ROW(md5(person::text))::identity
FROM drawn
ORDER BY occurred_at;

DROP TABLE drawn;
VACUUM ANALYZE events;
