SELECT
    ingredient_name AS name, inci_name, usage_count AS products,
    row_number() OVER (ORDER BY usage_count DESC, ingredient_name, inci_name) AS place
FROM source
WHERE is_asked(getvariable('only'), if(inci_name IS NULL, 'unmatched', 'matched'))
