SELECT
    row_number() OVER (ORDER BY batch_date DESC, best_rank, ingredient_name) AS place,
    strftime(batch_date, '%Y-%m-%d') AS date, ingredient_name, best_rank, mentions, keywords, sources, product_count, family
FROM source
WHERE getvariable('ingredient') IN ('', ingredient_name, family) OR list_has_any([ingredient_name, family], meant_names())
