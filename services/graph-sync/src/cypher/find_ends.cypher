// For each saved node, the one that it is today: the same element if that still fits, or else the only one that does.
UNWIND $ends AS saved
OPTIONAL MATCH (product:Product {product_id: saved.product_id})
OPTIONAL MATCH (same) WHERE elementId(same) = saved.node
WITH saved, product, CASE
    WHEN all(label IN saved.labels WHERE label IN labels(same))
        AND all(pair IN saved.key WHERE same[pair[0]] = pair[1]) THEN same
END AS same
CALL (saved, product, same) {
    WITH saved WHERE saved.product_id IS NULL AND product IS NULL AND same IS NULL AND size(saved.key) > 0
    MATCH (other:$(saved.labels)) WHERE all(pair IN saved.key WHERE other[pair[0]] = pair[1])
    RETURN collect(other) AS alike
}
WITH saved, coalesce(product, same, CASE WHEN size(alike) = 1 THEN alike[0] END) AS found
WHERE found IS NOT NULL
RETURN {place: saved.place, node: elementId(found)} AS row
