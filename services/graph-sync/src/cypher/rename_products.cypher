// A renamed product keeps its node, with other teams' properties and edges.
UNWIND $rows AS row
MATCH (product:Product {product_id: row.renamed_from})
SET product.product_id = row.product_id
