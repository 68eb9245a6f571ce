-- `arrival` is a coordinator.v1.Arrival as JSON.
CREATE TABLE IF NOT EXISTS seongbun_feed_arrivals (
    id TEXT PRIMARY KEY,
    feed TEXT NOT NULL,
    arrived_at TEXT NOT NULL,
    arrival TEXT NOT NULL
);

CREATE INDEX IF NOT EXISTS seongbun_feed_arrivals_by_time ON seongbun_feed_arrivals (feed, arrived_at);
