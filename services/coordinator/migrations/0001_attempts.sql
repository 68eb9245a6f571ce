-- The same SQL serves SQLite and PostgreSQL. `summary` is a coordinator.v1.Summary as JSON.
CREATE TABLE IF NOT EXISTS seongbun_attempts (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    batch_date TEXT NOT NULL,
    started_at TEXT NOT NULL,
    outcome TEXT NOT NULL,
    summary TEXT NOT NULL
);

CREATE INDEX IF NOT EXISTS seongbun_attempts_by_start ON seongbun_attempts (started_at);
