UNWIND $ids AS id
MATCH (product:Product {product_id: id})
RETURN {
    product_id: product.product_id,
    product_name: toStringOrNull(product.product_name),
    brand: toStringOrNull(product.brand),
    category: toStringOrNull(product.category),
    goods_no: toStringOrNull(product.goods_no),
    ingredients: [
        (product)-[:CONTAINS]->(ingredient:Ingredient) WHERE ingredient.ingredient_id IS :: STRING NOT NULL
        | ingredient.ingredient_id
    ]
} AS row
