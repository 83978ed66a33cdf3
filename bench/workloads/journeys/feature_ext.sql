SELECT *
FROM freeform_table('shopping', dimensions => '{daterangeday,action}', metrics => '{events}',
                    segmentId => 'searched then ordered') AS report (day date, action text, events bigint)
