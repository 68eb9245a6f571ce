-- The same SQL serves SQLite, PostgreSQL and MySQL, which alone reads the comments that start with `!`.
-- Times are ISO 8601 in UTC, whose text order is time order. Numbers from 1001 on keep clear of the ledger's.
CREATE TABLE IF NOT EXISTS trend_sources (
    name VARCHAR(64) NOT NULL PRIMARY KEY,
    kind VARCHAR(64) NOT NULL,
    url VARCHAR(2000) NOT NULL,
    options VARCHAR(4000) NOT NULL DEFAULT '{}',
    is_active BOOLEAN NOT NULL DEFAULT FALSE,
    collect_interval_minutes INTEGER NOT NULL DEFAULT 60 CHECK (collect_interval_minutes = ROUND(collect_interval_minutes)),
    last_attempt_at VARCHAR(40),
    not_before VARCHAR(40)
) /*! DEFAULT CHARSET = utf8mb4 */;

CREATE TABLE IF NOT EXISTS trend_snapshots (
    id VARCHAR(36) NOT NULL PRIMARY KEY,
    source_name VARCHAR(64) NOT NULL,
    collected_at VARCHAR(40) NOT NULL,
    status VARCHAR(16) NOT NULL,
    error_message VARCHAR(1000),
    bronze_path VARCHAR(255),
    content_type VARCHAR(255),
    source_updated_at VARCHAR(255),
    -- 0 once its keywords are in trend_mentions. Until then, a number that each rewrite changes.
    pending INTEGER NOT NULL DEFAULT 0
) /*! DEFAULT CHARSET = utf8mb4 */;

CREATE TABLE IF NOT EXISTS trend_keywords (
    snapshot_id VARCHAR(36) NOT NULL,
    place INTEGER NOT NULL,
    keyword VARCHAR(255) NOT NULL,
    keyword_rank INTEGER NOT NULL,
    status VARCHAR(255),
    PRIMARY KEY (snapshot_id, place),
    FOREIGN KEY (snapshot_id) REFERENCES trend_snapshots (id) ON DELETE CASCADE
) /*! DEFAULT CHARSET = utf8mb4 */;

CREATE INDEX trend_snapshots_by_source ON trend_snapshots (source_name, collected_at);
CREATE INDEX trend_snapshots_by_time ON trend_snapshots (collected_at);
CREATE INDEX trend_snapshots_pending ON trend_snapshots (pending);
