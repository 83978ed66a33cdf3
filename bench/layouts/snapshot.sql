-- A tracked table, read as of a snapshot after which some rows were deleted.
CREATE TABLE stored (LIKE public.events);
SELECT feature_ext.track('stored') \gset
INSERT INTO stored TABLE public.events;
SELECT max(snapshot_id) AS loaded FROM history_meta('stored') \gset
DELETE FROM stored WHERE action = 'newsletter_joined';
CREATE VIEW events AS SELECT * FROM snapshot_as_of(NULL::stored, :loaded);
