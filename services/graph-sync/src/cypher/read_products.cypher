// A property that someone gave another type reads as null, and is then written again.
// The bulk importer leaves an empty list out.
UNWIND $ids AS id
MATCH (product:Product {product_id: id})
RETURN {
    product_id: product.product_id,
    properties: {
        product_name: toStringOrNull(product.product_name),
        brand: toStringOrNull(product.brand),
        category: toStringOrNull(product.category),
        goods_no: toStringOrNull(product.goods_no),
        lineage_id: toStringOrNull(product.lineage_id),
        rating: toFloatOrNull(product.rating),
        lowest_price: toFloatOrNull(product.lowest_price),
        currency: toStringOrNull(product.currency),
        label_complete: toBooleanOrNull(product.label_complete),
        has_variants: toBooleanOrNull(product.has_variants),
        unlinked_ingredients: CASE
            WHEN product.unlinked_ingredients IS :: LIST<STRING> THEN coalesce(product.unlinked_ingredients, [])
        END
    },
    edges: [
        (product)-[edge:CONTAINS]->(ingredient:Ingredient) WHERE ingredient.ingredient_id IS :: STRING NOT NULL
        | {
            ingredient_id: ingredient.ingredient_id,
            position: toIntegerOrNull(edge.position),
            kor_name: toStringOrNull(edge.kor_name),
            kor_names: CASE WHEN edge.kor_names IS :: LIST<STRING> THEN edge.kor_names END,
            concentration: toFloatOrNull(edge.concentration),
            concentration_unit: toStringOrNull(edge.concentration_unit)
        }
    ]
} AS row
