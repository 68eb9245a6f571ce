UNWIND $ids AS id
MATCH (product:Product {product_id: id})
RETURN product.product_id AS row
