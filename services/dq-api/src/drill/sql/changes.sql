SELECT
    product_id, goods_no, product_brand, product_name, change_type,
    changed_fields, ingredients_added, ingredients_removed, ingredients_cause, renamed_from, renamed_to, allergens_added,
    label_complete,
    row_number() OVER (
        ORDER BY coalesce(len(allergens_added), 0) DESC, ingredients_cause NULLS LAST,
            len(ingredients_added) + len(ingredients_removed) > 0 DESC,
            change_type DESC, product_brand, product_name, product_id
    ) AS place
FROM changes
WHERE is_found(product_id, goods_no, concat(product_brand, product_name))
    AND is_asked(getvariable('change_type'), change_type)
    AND is_asked(getvariable('cause'), ingredients_cause)
    AND CASE getvariable('only')
        WHEN 'renamed' THEN renamed_from IS NOT NULL
        WHEN 'gained_allergens' THEN len(allergens_added) > 0
        ELSE true
    END
