// Products with all that deleting them takes away. Times and points become text, since JSON has none.
// `times` says which properties were times.
UNWIND $ids AS id
MATCH (product:Product {product_id: id})
CALL (product) {
    RETURN product AS entity, {labels: labels(product)} AS about
    UNION ALL
    MATCH (product)-[edge]-(other)
    UNWIND [
        [edge, {edge: elementId(edge), type: type(edge), outgoing: startNode(edge) = product}],
        [other, {other_end_of: elementId(edge), labels: labels(other), node: elementId(other)}]
    ] AS pair
    RETURN pair[0] AS entity, pair[1] AS about
}
WITH id, about, properties(entity) AS stored
RETURN about {.*, product_id: id, properties: [key IN keys(stored) | [key, CASE
    WHEN stored[key] IS :: BOOLEAN | INTEGER | FLOAT | STRING | LIST<BOOLEAN | INTEGER | FLOAT | STRING> THEN stored[key]
    WHEN stored[key] IS :: LIST<ANY> THEN toStringList(stored[key])
    ELSE toStringOrNull(stored[key])
END]], times: [key IN keys(stored)
    WHERE stored[key] IS :: DATE | ZONED DATETIME | LOCAL DATETIME | ZONED TIME | LOCAL TIME | DURATION
    | [key, replace(valueType(stored[key]), ' NOT NULL', '')]
]} AS row
