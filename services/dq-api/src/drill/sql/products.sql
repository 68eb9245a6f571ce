-- A date may have a backfill beside its batch. The batch's job name is the greater.
SELECT *, row_number() OVER (ORDER BY product_brand, product_name, product_id) AS place
FROM product_rows
WHERE batch_job IS NOT DISTINCT FROM (SELECT max(batch_job) FROM source)
    AND is_found(product_id, goods_no, concat(product_brand, product_name_raw, product_name))
    AND is_asked(getvariable('category'), category)
    AND (getvariable('ingredient') = '' OR list_has_any(product_ingredients, meant_names() || [getvariable('ingredient')]))
    AND CASE getvariable('only')
        WHEN 'incomplete' THEN label_complete IS NOT true
        WHEN 'variants' THEN has_variants
        ELSE true
    END
