// Two nodes that have an edge of the type already get no other, so a repeat doubles nothing.
UNWIND $edges AS saved
MATCH (product:Product {product_id: saved.product_id})
MATCH (other) WHERE elementId(other) = saved.node
WITH saved,
    CASE WHEN saved.outgoing THEN product ELSE other END AS source,
    CASE WHEN saved.outgoing THEN other ELSE product END AS target
WHERE NOT EXISTS { (source)-[edge]->(target) WHERE type(edge) = saved.type }
WITH collect({saved: saved, source: source, target: target}) AS missing
UNWIND missing AS wanted
WITH wanted.saved AS saved, wanted.source AS source, wanted.target AS target
CREATE (source)-[edge:$(saved.type)]->(target)
FOREACH (pair IN saved.properties | SET edge[pair[0]] = pair[1])
FOREACH (pair IN saved.times | SET edge[pair[0]] = CASE pair[1]
    WHEN 'DATE' THEN date(edge[pair[0]])
    WHEN 'ZONED DATETIME' THEN datetime(edge[pair[0]])
    WHEN 'LOCAL DATETIME' THEN localdatetime(edge[pair[0]])
    WHEN 'ZONED TIME' THEN time(edge[pair[0]])
    WHEN 'LOCAL TIME' THEN localtime(edge[pair[0]])
    ELSE duration(edge[pair[0]])
END)
