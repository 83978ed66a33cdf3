-- Rules for every object that the extension creates. Each query lists the objects that break one.

-- Array types and the row types of relations come with their owner, and need no comment of their own.
CREATE TEMP VIEW members AS
SELECT classid, objid, type, schema, identity
FROM pg_depend AS member, pg_identify_object(classid, objid, objsubid)
WHERE refclassid = 'pg_extension'::regclass
  AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'feature_ext')
  AND deptype = 'e'
  AND NOT EXISTS (SELECT FROM pg_depend AS part
                  WHERE (part.classid, part.objid, part.deptype) = (member.classid, member.objid, 'i'));

SELECT type, identity FROM members WHERE type = 'schema';

-- Everything has a comment.
SELECT type, identity
FROM members
WHERE NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid, objsubid) = (classid, objid, 0))
ORDER BY identity;

-- Only what people call inside a query is outside schema feature_ext.
SELECT type, identity
FROM members
LEFT JOIN pg_proc ON (classid, objid) = ('pg_proc'::regclass, pg_proc.oid)
WHERE schema <> 'feature_ext'
  AND coalesce(proname, '') NOT SIMILAR TO concat_ws('|',
      'time_between_(previous|next)_match', 'previous', 'next', 'sess_(timeout|start_if|end_if)',
      'attribution_(first|last)_touch(_exp_if|_exp_timeout)?', 'randn', 'table_exists',
      'history_meta', 'snapshot_(as_of|since|between)',
      '(count|sum|avg|min|max)_(where|cate|cate_where|cate_jsonb)',
      'top_n_(key|value)_((count|sum|avg|min|max)_cate_where|ratio_cate)',
      '(first|last)_non_null', 'collect',
      'distinct_count', 'median', 'std', 'entropy', 'top1_ratio', 'top', 'topn_frequency', 'drawdown', 'ew_avg',
      'nth_value_where', '(first|last)_value', 'at')
ORDER BY identity;
