SELECT *, row_number() OVER (ORDER BY batch_date DESC, batch_job DESC) AS place
FROM product_rows
WHERE lineage_id = (SELECT arg_max(lineage_id, batch_date) FROM product_rows WHERE product_id = getvariable('product_id'))
