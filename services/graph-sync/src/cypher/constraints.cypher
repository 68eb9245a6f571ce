CREATE CONSTRAINT product_id_unique IF NOT EXISTS FOR (product:Product) REQUIRE product.product_id IS UNIQUE;
CREATE CONSTRAINT ingredient_id_unique IF NOT EXISTS FOR (ingredient:Ingredient) REQUIRE ingredient.ingredient_id IS UNIQUE;
CREATE CONSTRAINT seongbun_sync_unique IF NOT EXISTS FOR (marker:SeongbunSync) REQUIRE marker.id IS UNIQUE;
