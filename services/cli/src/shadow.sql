-- How the products of `shadow` differ from those of `live`, by kind, with some examples of each.
WITH compared AS (
    SELECT
        CASE
            WHEN live.product_id IS NULL THEN 'only in the shadow'
            WHEN shadow.product_id IS NULL THEN 'only in the live lake'
            WHEN live.product_ingredients IS DISTINCT FROM shadow.product_ingredients THEN 'other ingredients'
            WHEN live.category IS DISTINCT FROM shadow.category THEN 'another category'
            ELSE 'the same'
        END AS kind,
        concat_ws(' ',
            coalesce(shadow.product_brand, live.product_brand),
            coalesce(shadow.product_name, live.product_name),
            CASE kind
                WHEN 'another category' THEN concat('(', live.category, ' -> ', shadow.category, ')')
                WHEN 'other ingredients' THEN array_to_string(
                    ['+' || name FOR name IN shadow.product_ingredients IF NOT list_contains(live.product_ingredients, name)][:5]
                    || ['-' || name FOR name IN live.product_ingredients IF NOT list_contains(shadow.product_ingredients, name)][:5],
                    ' '
                )
            END
        ) AS example
    FROM live FULL JOIN shadow USING (product_id)
)
SELECT kind, count(*) AS products, CASE WHEN kind = 'the same' THEN [] ELSE min(example, 5) END AS examples
FROM compared
GROUP BY kind
ORDER BY products DESC, kind
