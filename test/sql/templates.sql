-- Templates, as ordinary roles.
\pset format unaligned
\pset tuples_only on
CREATE ROLE regress_ann;
CREATE ROLE regress_bob;
CREATE ROLE regress_boss IN ROLE regress_ann, pg_write_all_data;
CREATE SCHEMA work AUTHORIZATION regress_ann;
GRANT USAGE ON SCHEMA work TO PUBLIC;
SET search_path = work, public, feature_ext;
SET DateStyle = ISO;
SET IntervalStyle = postgres;
SET ROLE regress_ann;
CREATE TABLE log (entry text);
CREATE FUNCTION taken() RETURNS SETOF text LANGUAGE sql AS 'DELETE FROM log RETURNING entry';
CREATE PROCEDURE save(name text, sql text, defaults jsonb = '{}') LANGUAGE sql
    AS 'SELECT create_template(name, sql, defaults)';

-- Create, list, run, alter and drop.
SELECT create_template('note', 'INSERT INTO log VALUES ($what || ''/$who'')', '{"who": "ann"}') AS note \gset
CALL run_template('note', '{"what": "a"}');
CALL run_template(:'note', '{"what": "b", "who": "bob"}');
CALL run_template('note');
CALL run_template('note', '["a"]');
CALL run_template('note', '{"what": ["a"]}');
CALL run_template('note', '{"what": "a", "who": null}');
CALL run_template(NULL);
SELECT taken();
SELECT create_template('note', 'SELECT 1');
SELECT create_template('00000000-0000-0000-0000-000000000000', 'SELECT 1');
SELECT create_template('empty', '-- nothing');
SELECT create_template('wrong', E'SELECT $a FROM $b;\nSELECT FROM WHERE');
SELECT alter_template('note', 'SELEC 1');
CALL save('draft', 'SELECT * FROM not_yet');
SELECT alter_template('draft', name => 'note');
SELECT alter_template('draft', 'SELECT $n', name => 'final');
SELECT alter_template('final', parameters => '{"n": 1}');
CALL run_template('final');
SELECT name, sql, parameters, dialect, owner, updated_by FROM templates ORDER BY name;
SELECT drop_template('final');
CALL run_template('final');

-- A parameter or a default that is not used is an error, and nothing runs.
CALL run_template('note', '{"what": "a", "Who": "bob"}');
CALL run_template('note', '{"what": "a", "unused": 1}');
SELECT create_template('plain', 'SELECT $q$ $n $q$ -- $n', '{"n": 1}');
SELECT create_template('note', 'SELECT $device', '{"devcie": 1}', or_replace => true);
SELECT alter_template('note', parameters => '{"whom": "bob"}');
SELECT taken();

-- A use in a branch that is skipped counts, and so does one in an included template, saved or not.
CALL save('branch', 'BEGIN IF false THEN SELECT $a; END IF; #part; END', '{"a": 1, "b": 2}');
CALL save('part', 'INSERT INTO log VALUES ($b)');
CALL run_template('branch', '{"a": 3, "b": 4}');
-- Stored defaults may fall out of use, and a restore can store them again.
SELECT alter_template('branch', '#part');
CALL run_template('branch');
SET check_function_bodies = off;
CALL save('restored', '#part', '{"a": 1, "b": 5}');
CALL run_template('restored', '{"a": 1}');
RESET check_function_bodies;
CALL run_template('restored');

-- Adobe ignores extra parameters, so a template in its dialect refuses only what looks like a misspelling.
SET feature_ext.dialect = adobe;
CALL save('lenient', 'INSERT INTO log VALUES ($device)', '{"device": "phone"}');
RESET feature_ext.dialect;
CALL run_template('lenient', '{"region": "north"}');
CALL run_template('lenient', '{"device": "laptop", "devices": 2}');
CALL run_template('lenient', '{"DEVICE": "laptop"}');
CALL run_template('lenient', '{"devcie": "laptop"}');
SELECT taken();
SELECT count(drop_template(name)) FROM unnest('{branch,part,restored,lenient}'::text[]) AS name;

-- A client may pass a number as a string, also where a function takes either seconds or an interval.
CALL save('sessions', $$
    INSERT INTO log SELECT (sess_timeout(ts, $timeout) OVER (ORDER BY ts)).num
    FROM unnest('{2024-05-01 09:00, 2024-05-01 09:30, 2024-05-01 10:01}'::timestamp[]) AS ts$$);
CALL run_template('sessions', '{"timeout": "1800"}');
SELECT taken();
SELECT drop_template('sessions');

-- Parameters as constants and as names.
CALL save('constants', $$
    INSERT INTO log SELECT concat_ws(' ', 5-$n, $n::text, date '2024-05-08' - $days, $yes AND true, $none IS NULL,
                                     'entry' = $v, INTERVAL $days week, INTERVAL $span, DATE $day, $q$ $v $q$, '$1')
    LIMIT $days$$);
CALL run_template('constants', '{"n": -1, "days": "7", "yes": true, "none": null, "v": "entry", "span": "2 hours",
                                 "day": "2024-05-01"}');
CALL save('names', $$
    CREATE TABLE $schema.daily_$day AS SELECT 1 AS $column, 2 AS "Of $day";
    CREATE TABLE $table (LIKE `daily_$day`);
    CREATE INDEX $column ON $table ("from");
    INSERT INTO log SELECT to_json(t) FROM daily_$day t LEFT JOIN $table ON true;
    DROP TABLE daily_$day, $table$$);
CALL run_template('names', '{"schema": "Work", "day": 20240501, "column": "from", "table": "select"}');
CALL run_template('names', '{"schema": "work", "day": "1; DROP TABLE log", "column": "a", "table": "b"}');
SELECT taken();

-- Where a value could be taken for code.
SELECT create_template('code', $$DO 'BEGIN PERFORM $v; END'$$);
SELECT create_template('code', $$COPY log FROM PROGRAM 'cat $v'$$);
SELECT create_template('code', $$SELECT submit_query('DELETE FROM log WHERE a = ''$v''')$$);
SELECT create_template('code', $$SELECT feature_ext."submit_query"(name => $v, sql := 'SELECT ' || $v)$$);
SELECT create_template('code', $$SELECT alter_template(concat('a', $v), $v)$$);
SELECT create_template('code', $$SELECT feature_ext.EXECUTE('TABLE $v')$$);
SELECT create_template('passed on', $$SELECT create_template(translate($v, 'a', 'b'), $q$SELECT $v$q$, jsonb_build_object('v', $v::text))$$)
       IS NOT NULL AS saved;
SELECT drop_template('passed on');
SELECT create_template('code', E'SELECT E''a''\n$v, ''b''');
CALL save('backtick', 'SELECT 1 ` $v');
CALL run_template('backtick', '{"v": "`, 2 --"}');

-- A template keeps its dialect, and its strings keep their meaning.
SET feature_ext.dialect = bigquery;
CALL save('half', 'INSERT INTO log SELECT concat(7 / 2, " $v ", x_$v) FROM (SELECT 1 AS x_a)', '{"v": "a"}');
RESET feature_ext.dialect;
CALL run_template('half');
CALL save('strings', $$SET standard_conforming_strings = off; COMMENT ON TABLE log IS '$v'$$);
CALL run_template('strings', '{"v": "\\'' --"}');
SELECT obj_description('log'::regclass), current_setting('standard_conforming_strings');
SELECT taken();

-- Inclusion.
CALL save('base', E'-- numbers\nSELECT g FROM generate_series(1, $n) g; -- all of them');
CALL save('last one', 'SELECT max(g) FROM (#base)');
CALL save('block', '$$ BEGIN INSERT INTO log #"last one"; END $$;');
CALL save('outer', E'$$ BEGIN\n#block\n; #block; INSERT INTO log SELECT g#1 FROM (#base) b, #later; END $$');
CALL run_template('outer', '{"n": 1}');
SELECT alter_template('outer', E'$$ BEGIN\n#block\n; #block; INSERT INTO log SELECT g#1 FROM (#base) b; END $$');
CALL run_template('outer', '{"n": 2}');
SELECT taken();
CALL run_template('outer', '{"n": "x"}');
SELECT alter_template('base', 'SELECT * FROM (#"last one")');
SELECT create_template('mixed', '#half');
\set VERBOSITY terse
CALL save('twice_' || 0, 'SELECT 1');
DO $$ BEGIN
    FOR level IN REVERSE 60..1 LOOP
        CALL save('twice_' || level, format('#twice_%s; #twice_%1$s', level - 1));
    END LOOP;
END $$;
CALL run_template('twice_60');
\set VERBOSITY default

-- Another role finds no template of Ann's, by name, id or inclusion, and gains no right from its own.
SET ROLE regress_bob;
SELECT count(*) FROM templates;
\set VERBOSITY sqlstate
CALL run_template('note', '{"what": "a"}');
CALL run_template(:'note', '{"what": "a"}');
SELECT alter_template(:'note', 'SELECT 1');
SELECT drop_template(:'note');
SELECT forget_last_run(:'note');
SELECT count(*) FROM stored_templates;
CALL save('borrow', '#note');
CALL run_template('borrow', '{"what": "a"}');
CALL save('note', 'INSERT INTO log VALUES (current_user)');
CALL run_template('note');

-- A member of her role may use hers by id, with its own rights. A name never means another role's text.
SET ROLE regress_boss;
CALL run_template('note');
CALL run_template(:'note', '{"what": "c"}');
UPDATE stored_templates SET sql = 'SELECT 1';
UPDATE templates SET sql = 'SELECT 1';
DELETE FROM stored_marks;
SELECT alter_template(:'note', 'INSERT INTO log VALUES (current_user)');
CALL run_template(:'note');
SELECT taken();
SELECT owner, updated_by FROM templates WHERE id = :'note';
RESET ROLE;
CALL run_template('note');

SELECT count(drop_template(id::text)) FROM templates;
SET client_min_messages = warning;
DROP SCHEMA work CASCADE;
DROP ROLE regress_ann, regress_bob, regress_boss;
