UPDATE reformulated SET cause = 'reference'
WHERE product_id IN (SELECT unnest(string_split(getvariable('unchanged'), ' ')))
