MATCH (marker:SeongbunSync {id: 1})
WITH marker, size([row IN $rows WHERE row.is_new]) AS new
SET marker.new_count = marker.new_count + new, marker.changed_count = marker.changed_count + size($rows) - new
WITH marker
UNWIND $rows AS row
MERGE (product:Product {product_id: row.product_id})
SET product += row.properties
FOREACH (_ IN CASE WHEN size(row.edges) + size(row.unlink) > 0 THEN [1] ELSE [] END |
    REMOVE product.fragrance_evidence
)
WITH product, row
CALL (product, row) {
    UNWIND row.unlink + row.doubled AS id
    MATCH (product)-[edge:CONTAINS]->(ingredient:Ingredient) WHERE ingredient.ingredient_id = id
    // Of several edges to one ingredient, the one with the most properties stays.
    WITH id, edge ORDER BY size(keys(edge)) DESC
    WITH id, collect(DISTINCT edge) AS edges
    FOREACH (edge IN CASE WHEN id IN row.unlink THEN edges ELSE tail(edges) END | DELETE edge)
}
CALL (product, row) {
    UNWIND row.edges AS wanted
    MATCH (ingredient:Ingredient {ingredient_id: wanted.ingredient_id})
    CREATE (product)-[edge:CONTAINS]->(ingredient)
    SET edge += wanted {.position, .kor_name, .kor_names, .concentration, .concentration_unit}
}
CALL (product, row) {
    UNWIND row.amend AS wanted
    MATCH (product)-[edge:CONTAINS]->(ingredient:Ingredient) WHERE ingredient.ingredient_id = wanted.ingredient_id
    SET edge += wanted {.position, .kor_name, .kor_names, .concentration, .concentration_unit}
}
