-- The products whose text and ingredients have both changed.
SELECT
    new.product_id,
    coalesce(old.product_ingredients_raw, '') AS text,
    coalesce(old.product_name_raw, '') AS title,
    coalesce(old.product_brand, '') AS brand,
    new.product_ingredients AS new_ingredients
FROM old
JOIN (FROM successors SEMI JOIN (FROM reformulated WHERE cause = 'label') USING (product_id)) AS new ON old.product_id = old_id
