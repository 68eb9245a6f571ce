MATCH (marker:SeongbunSync {id: 1})
SET marker.removed_count = marker.removed_count + size($ids)
WITH marker
UNWIND $ids AS id
MATCH (product:Product {product_id: id})
DETACH DELETE product
