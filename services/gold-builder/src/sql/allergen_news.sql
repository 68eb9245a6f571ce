-- The products that gained the most allergens, for the report. The metric has their number.
SELECT concat(product_name, ' (', product_brand, '): ', array_to_string(allergens_added, ', ')) AS line
FROM gained_allergens
ORDER BY len(allergens_added) DESC, line
LIMIT 10
