OPTIONAL MATCH (marker:SeongbunSync {id: 1})
RETURN {
    silver: marker.silver,
    mapping: marker.mapping,
    target: marker.target,
    shape: marker.shape,
    products: COUNT { MATCH (product:Product) WHERE product.product_id IS :: STRING NOT NULL },
    edges: COUNT { MATCH (:Product)-[:CONTAINS]->() },
    counts: {
        new_count: coalesce(marker.new_count, 0),
        removed_count: coalesce(marker.removed_count, 0),
        changed_count: coalesce(marker.changed_count, 0)
    }
} AS row
