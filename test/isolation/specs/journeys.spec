# A change to a data view waits for another, and keeps what that did, even if it made the view anew.

setup {
    SET search_path = public, feature_ext;
    CREATE TABLE log AS SELECT 1 AS person, timestamp '2024-01-01' AS ts, 1 AS a, 2 AS b;
    CREATE TABLE more AS SELECT 1 AS person, timestamp '2024-01-02' AS ts, 0.5 AS b;
    DO $$ BEGIN
        PERFORM create_connection('c'), add_event_dataset('c', 'log', 'person', 'ts'), create_dataview('v', 'c'),
                add_metric('v', 'a');
    END $$;
}
teardown { DROP VIEW v, c; DROP TABLE log, more; }

session first
setup { SET search_path = public, feature_ext; BEGIN; }
step add_metric { SELECT add_metric('v', 'again', 'a'); }
step drop_metric { SELECT drop_component('v', 'a'); }
step add_dataset { SELECT add_event_dataset('c', 'more', 'person', 'ts'); }
step commit { COMMIT; }

session second
setup { SET search_path = public, feature_ext; SET default_transaction_isolation = 'repeatable read'; }
step add_other { SELECT add_metric('v', 'b'); }
step look { SELECT (SELECT sum(b) FROM v), string_agg(id, ' ') FROM get_metrics('v') WHERE NOT builtin; }

permutation add_metric add_other commit look
permutation drop_metric add_other commit look
permutation add_dataset add_other commit look
