-- Blocks that a client sends.
SET feature_ext.dialect = adobe;
\pset format unaligned
\pset tuples_only on
CREATE TEMP TABLE log (n int);

-- Shapes. A \; keeps psql from sending a part.
$$ BEGIN SELECT 1; SELECT 2; END $$;
$$BEGIN SELECT 3 END$$;
$$BEGIN SELECT 4; $$END;
$$BEGIN SELECT count(*) FROM log$$END;
$body$ BEGIN SELECT $$ END $$; END; $body$;
BEGIN SELECT 5\; SELECT CASE WHEN true THEN 6 ELSE 0 END END\; SELECT 7;
$$ BEGIN END $$;
$$ BEGIN
    # It's a comment; so is this
    #Load the rows
    SELECT 5 # 1,
    # the next line starts with an operator
           '{"a": 8}'::jsonb
           #>> '{a}', '
# not in a string';
END $$;
$$ BEGIN
    CREATE FUNCTION pg_temp.nine() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT 1; SELECT 19 / 2; END;
    MERGE INTO log USING (SELECT 1) ON false WHEN NOT MATCHED THEN INSERT VALUES (pg_temp.nine());
    CREATE TEMP TABLE made WITH (schema = 'x', rowvalidation = 'false', label = 'PROFILE') AS TABLE log;
    SELECT n, 'a $day at x@y' FROM made;
    DROP TABLE made;
    TRUNCATE log;
END $$;
BEGIN READ ONLY;
$$ BEGIN CREATE TABLE made (); END $$;
END;

-- Variables.
$$ BEGIN
    SET @Yes = SELECT 1 < 2;
    SET @third = 1::float8 / 3;
    SET @none = SELECT n FROM log;
    SET @list = ARRAY['a', 'b'];
    SET @row = SELECT r FROM (SELECT 1 AS a, 'x' AS b) r;
    SET @n=1;
    SET @n=@n+1;
    SET extra_float_digits = -10;
    SELECT @YES = 't', @yes = 'true', @third = 1::float8 / 3, pg_typeof(@none), @none IS NULL, @list[0], @row, @n;
END $$;
SHOW extra_float_digits;
$$ BEGIN
    SET @n = 7;
    CREATE TEMP VIEW seven AS SELECT @n AS n;
    CREATE PROCEDURE pg_temp.note(n int) LANGUAGE sql AS 'INSERT INTO log VALUES (n)';
    CALL pg_temp.note(@n);
    CREATE TEMP TABLE wide AS SELECT string_agg(md5(g::text), '') AS t FROM generate_series(1, 1000) g;
    SET @wide = SELECT t FROM wide;
    DROP TABLE wide;
    SELECT length(@wide), (TABLE seven), (TABLE log);
    TRUNCATE log;
END $$;
$$ BEGIN
    SET @day = '2024-05-01';
    SET @day = SELECT '2024-05-02';
    SET @none = NULL;
    SET @typed = '1'::text;
    SET @copy = @typed;
    SELECT date '2024-05-03' - @day, @day || '!', @day, coalesce(@none, 1), pg_typeof(@typed), pg_typeof(@copy);
END $$;
$$ BEGIN SET @a = 1; BEGIN SET @a = 2; SET @b = 3; END; SELECT @a; END $$;
$$ BEGIN BEGIN SET @b = 3; END; SELECT @b; END $$;
$$ BEGIN SET @a = SELECT 1, 2; END $$;
$$ BEGIN SET @a = VALUES (1), (2); END $$;
$$ BEGIN SET @a = SELECT 1 INTO TEMP t; END $$;
$$ BEGIN SET @a = 1; SELECT @a, $1; END $$;
$$ BEGIN SET @a = 1; CREATE FUNCTION pg_temp.f(int) RETURNS int RETURN @a; END $$;
$$ BEGIN CREATE TYPE pg_temp.e AS ENUM ('a'); SET @a = 'a'::pg_temp.e; DROP TYPE pg_temp.e; SELECT @a; END $$;

-- IF.
$$ BEGIN
    IF NULL THEN SELECT 'null';
    ELSEIF CASE WHEN true THEN true END THEN
        IF (SELECT count(*) FROM log) > 0 THEN SELECT 'rows' ELSE SELECT 'none' END IF;
    ELSEIF 1 / (SELECT 'x' FROM missing) THEN SELECT 'not reached';
    END IF
END $$;
$$ BEGIN IF 1 THEN SELECT 1; END IF; END $$;
IF true THEN SELECT 1;

-- A failure undoes the body, and then the handler runs.
$$ BEGIN INSERT INTO log VALUES (1); SELECT raise_error('100% wrong'); END $$;
$$ BEGIN
    SET @step = 1;
    SET work_mem = '77MB';
    INSERT INTO log VALUES (1);
    SELECT 'undone';
    INSERT INTO log SELECT missing;
    SET @step = 2;
EXCEPTION WHEN OTHER THEN
    INSERT INTO log SELECT 10 * @step WHERE current_setting('work_mem') <> '77MB';
END $$;
$$ BEGIN
    SELECT 'outer';
    $inner$ BEGIN INSERT INTO log VALUES (2); SELECT raise_error('first');
    EXCEPTION WHEN OTHERS THEN INSERT INTO log VALUES (20); END $inner$;
END $$;
$$ BEGIN SELECT raise_error('a') EXCEPTION WHEN OTHER THEN INSERT INTO log VALUES (3); SELECT raise_error('b') END $$;
TABLE log;
$$ BEGIN SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(10); EXCEPTION WHEN OTHER THEN SELECT 'caught'; END $$;

-- A syntax error anywhere stops all of it. A sequence would show a statement that ran and was undone.
CREATE TEMP SEQUENCE ran;
$$ BEGIN
    SELECT nextval('ran');
    IF false THEN SELECT 'é', @v FROM FROM log; END IF;
EXCEPTION WHEN OTHER THEN SELECT nextval('ran');
END $$;
SELECT nextval('ran')\; COMMIT\; $$ BEGIN SELEC 1; END $$;
$$ BEGIN SELECT nextval('ran'); COMMIT; END $$;
$$ BEGIN SELECT nextval('ran'); COPY log TO STDOUT; END $$;
$$ BEGIN SELECT nextval('ran'); IF true THEN SELECT 1; END $$;
$$ BEGIN SELECT nextval('ran'); EXCEPTION WHEN division_by_zero THEN SELECT 1; END $$;
$$ BEGIN SELECT nextval('ran'); SET @v = ; END $$;
$$ BEGIN SELECT nextval('ran'); $$;
$$ BEGIN SELECT nextval('ran'); END $$ SELECT 1;
SELECT is_called FROM ran;

-- Nesting.
\set VERBOSITY terse
SELECT feature_ext.execute(repeat('BEGIN ', 100) || 'TRUNCATE log' || repeat(' END', 100));
SELECT feature_ext.execute(repeat('BEGIN IF true THEN ', 100000));
\set VERBOSITY default

DROP VIEW seven;
