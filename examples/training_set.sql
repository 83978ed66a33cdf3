-- A training set for predicting who subscribes to a newsletter, from the events of marketing_events.sql.
--
-- It has one row for each user: a subscriber at the moment of subscribing, anyone else at one of their
-- events, picked at random. The features count and time only what had happened by then.
--
-- The dotted paths and QUALIFY need the dialect: SET feature_ext.dialect = on.

CREATE VIEW training_rows AS
SELECT identity.user_id, occurred_at, event_type,
    count(*) FILTER (WHERE event_type = 'web.formFilledOut') OVER lifetime AS subscribed,
    row_number() OVER (lifetime ORDER BY randn()) AS draw,

    count(*) FILTER (WHERE event_type = 'directMarketing.emailSent') OVER so_far AS emails,
    count(*) FILTER (WHERE event_type = 'directMarketing.emailOpened') OVER so_far AS opens,
    count(*) FILTER (WHERE event_type = 'directMarketing.emailClicked') OVER so_far AS email_clicks,
    count(*) FILTER (WHERE event_type = 'commerce.productViews') OVER so_far AS product_views,
    count(*) FILTER (WHERE event_type = 'decisioning.propositionInteract') OVER so_far AS offers_taken,
    count(*) FILTER (WHERE event_type = 'decisioning.propositionDismiss') OVER so_far AS offers_dismissed,
    count(*) FILTER (WHERE event_type = 'web.webinteraction.linkClicks') OVER so_far AS link_clicks,

    time_between_previous_match(occurred_at, event_type = 'directMarketing.emailSent', 'minutes')
        OVER so_far AS minutes_since_email,
    time_between_previous_match(occurred_at, event_type = 'directMarketing.emailOpened', 'minutes')
        OVER so_far AS minutes_since_open,
    time_between_previous_match(occurred_at, event_type = 'directMarketing.emailClicked', 'minutes')
        OVER so_far AS minutes_since_email_click,
    time_between_previous_match(occurred_at, event_type = 'commerce.productViews', 'minutes')
        OVER so_far AS minutes_since_product_view,
    time_between_previous_match(occurred_at, event_type = 'decisioning.propositionInteract', 'minutes')
        OVER so_far AS minutes_since_offer_taken,
    time_between_previous_match(occurred_at, event_type = 'decisioning.propositionDismiss', 'minutes')
        OVER so_far AS minutes_since_offer_dismissed,
    time_between_previous_match(occurred_at, event_type = 'web.webinteraction.linkClicks', 'minutes')
        OVER so_far AS minutes_since_link_click
FROM events
WINDOW lifetime AS (PARTITION BY identity.user_id),
       so_far AS (lifetime ORDER BY occurred_at ROWS UNBOUNDED PRECEDING)
QUALIFY (subscribed > 0 AND event_type = 'web.formFilledOut') OR (subscribed = 0 AND draw = 1);

-- As a derived dataset of a tracked table, it can be refreshed incrementally.
SELECT feature_ext.track('events') \gset
CREATE INDEX ON events (((identity).user_id));

\timing on
SELECT feature_ext.create_derived_dataset('training_set', 'SELECT * FROM training_rows ORDER BY occurred_at',
                                          primary_key => '{user_id}', schedule => 'every 6 hours') \gset
\timing off
