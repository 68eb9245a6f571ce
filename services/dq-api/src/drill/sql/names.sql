SELECT name, row_number() OVER () AS place FROM (SELECT DISTINCT unnest(product_ingredients) AS name FROM source)
