-- A data view with components of every kind, and filters that use them.
CREATE TABLE names (name text PRIMARY KEY, label text);
INSERT INTO names VALUES ('a', 'first');
SELECT create_connection('c'), add_event_dataset('c', 'events', 'who', 'tz', 'id'),
       add_lookup_dataset('c', 'names', 'name', 'j[].name'), create_dataview('v', 'c'),
       add_dimension('v', 't'), add_metric('v', 'x'), add_metric('v', 'b'),
       add_dimension('v', 'name', 'j[].name'), add_metric('v', 'price', 'j[].price'),
       add_dimension('v', 'kept', 't', allocation => 'all'),
       add_metric('v', 'shared', 'x', attribution => 'u_shaped', lookback => 'person'),
       create_connection('ends_c'), add_event_dataset('ends_c', 'infinite', 'who', 'tz', 'id'),
       create_dataview('ends_v', 'ends_c', time_zone => 'Pacific/Apia', calendar => '4-4-5'),
       add_dimension('ends_v', 't'), add_metric('ends_v', 'x'), add_metric('ends_v', 'b'),
       add_dimension('ends_v', 'name', 'j[].name'), add_metric('ends_v', 'price', 'j[].price'),
       add_dimension('ends_v', 'kept', 'ts', allocation => 'most_recent', expiration => '2 days'),
       add_metric('ends_v', 'shared', 'f', attribution => 'time_decay', lookback => 'person');

CREATE TABLE filters AS
WITH rules AS (SELECT ARRAY[
    filter_rule('t', verb => 'contains', object => 'o', case_sensitive => false),
    filter_rule(metric => 'x', verb => 'gt', object => 2), filter_rule('name', verb => 'exists'),
    filter_rule('t', verb => 'not-matches', object => '*a\*é*', attribution => 'nonrepeating'),
    filter_rule('kept', verb => 'ge', object => 2, is_distinct => true),
    filter_rule('name', verb => 'streq-in', object => ARRAY['a', 'b'], attribution => 'instance'),
    filter_rule('t', verb => 'eq-any-of', object => ARRAY[10, 1]),
    filter_rule(metric => 'price', verb => 'not-event-exists'),
    filter_rule(metric => 'sessions', verb => 'le', object => 3),
    filter_rule('t', verb => 'contains-all-of', object => ARRAY['s', 'h']),
    filter_rule('daterangeweek', verb => 'lt', object => '2024-03-11 10:00'::text),
    filter_rule('daterangeday', verb => 'ge', object => interval '30 days')] AS r)
SELECT unnest(r || ARRAY[
    filter_con('visits', 'or', r[1:3], exclude => true),
    filter_con('visitors', 'and', ARRAY[filter_con(rules => r[2:3]), r[5]]),
    filter_seq('visitors', ARRAY[r[1], filter_then('within', 2, 'hour'), r[2]]),
    filter_seq('visitors', ARRAY[r[3], filter_then('after', 1, 'month'), r[2], r[1]], 'before'),
    filter_seq('visits', ARRAY[r[2], filter_then('within', 3, 'hit'), r[3], r[1]], 'after', false, '{2}'),
    filter_seq('visitors', ARRAY[r[1], filter_then('after', 1, 't'), r[2]], exclude_checkpoint => '{1}'),
    filter_seq('visitors', ARRAY[filter_seq('visits', r[1:2], 'and'), filter_then('within', 1, 'visit'),
                                 filter_con('visits', rules => r[3:3]), filter_seq('hits', r[2:3], 'or')]),
    filter_build('v', 'saved', rules => r[1:2], create_filter => true)]) AS filter
FROM rules;
