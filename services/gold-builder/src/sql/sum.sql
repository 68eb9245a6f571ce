-- Adds up the counts of all shards.

CREATE TABLE uses AS
SELECT category, ingredient_name, CAST(sum(usage_count) AS BIGINT) AS usage_count FROM counted_uses GROUP BY ALL;

CREATE TABLE totals AS
SELECT ingredient_name, CAST(sum(usage_count) AS BIGINT) AS usage_count FROM uses GROUP BY ALL;

CREATE VIEW inci_mapping AS FROM whole_mapping SEMI JOIN totals ON kor_name = ingredient_name;
