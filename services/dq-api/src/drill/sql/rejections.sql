SELECT
    product_id, goods_no, product_brand, product_name_raw, error_type, residual_text, product_ingredients_raw, source_key,
    row_number() OVER (ORDER BY error_type, product_brand, product_name_raw, goods_no, source_key) AS place
FROM source
WHERE is_found(product_id, goods_no, concat(product_brand, product_name_raw, product_name))
    AND (is_asked(getvariable('error_type'), error_type) OR ends_with(error_type, '_' || getvariable('error_type')))
    AND error_type IS DISTINCT FROM getvariable('left_out')
    AND (getvariable('piece') = '' OR list_contains(unknown_pieces, getvariable('piece')))
