// An unfinished sync keeps its counts, so that a crash does not change what the SyncLog says.
MATCH (marker:SeongbunSync {id: 1})
FOREACH (_ IN CASE WHEN marker.target IS NULL THEN [1] ELSE [] END |
    SET marker.new_count = 0, marker.removed_count = 0, marker.changed_count = 0
)
SET marker.target = $target
