SELECT *, row_number() OVER (ORDER BY batch_date DESC, batch_job DESC) AS place
FROM product_rows
WHERE product_id = getvariable('product_id')
