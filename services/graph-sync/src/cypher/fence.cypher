// The first SET locks the marker until the transaction ends, so the epoch cannot change after it is read.
MERGE (marker:SeongbunSync {id: 1})
SET marker.locked = true
REMOVE marker.locked
WITH marker WHERE coalesce(marker.epoch, 0) <= $epoch
SET marker.epoch = $epoch
RETURN true AS holds
