// A page of ids, which the index of their constraint gives in order.
MATCH (product:Product) WHERE product.product_id >= $from
RETURN product.product_id AS row ORDER BY row LIMIT $limit
