-- The products that gained the most allergens, for the report. The metric has their number.
SELECT concat(product_name, ' (', product_brand, '): ', array_to_string(allergens_added, ', ')) AS line
FROM silver JOIN (FROM reformulated WHERE len(allergens_added) > 0) USING (product_id)
ORDER BY len(allergens_added) DESC, line
LIMIT 10
