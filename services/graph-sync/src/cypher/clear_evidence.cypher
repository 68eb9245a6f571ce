UNWIND $ids AS id
MATCH (product:Product {product_id: id})
REMOVE product.fragrance_evidence
