// `$counts` are the change logs', when the sync followed them.
MATCH (marker:SeongbunSync {id: 1})
SET marker += coalesce($counts, {}), marker.silver = $silver, marker.mapping = $mapping, marker.shape = $shape
REMOVE marker.target
WITH marker WHERE marker.new_count + marker.removed_count + marker.changed_count > 0
CREATE (:SyncLog {
    batch_job: $job,
    synced_at: datetime(),
    new_count: marker.new_count,
    removed_count: marker.removed_count,
    changed_count: marker.changed_count
})
