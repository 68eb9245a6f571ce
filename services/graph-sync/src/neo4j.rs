//! Reads from Neo4j, and fenced transactions.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use itertools::Itertools;
use neo4rs::{BoltType, ConfigBuilder, Graph, Neo4jErrorKind, Query};
use seongbun_runtime::settings::Neo4j as Address;
use seongbun_runtime::{Conflict, Context, Env, Epoch, Error, Kind, Result, Target};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// For one read or one transaction.
const TIMEOUT: Duration = Duration::from_secs(300);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// About 13 s in all, in which a cluster elects a new leader.
const AFTER_A_TRANSIENT_ERROR: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(50))
    .with_max_times(8);
const ROWS_PER_FETCH: usize = 5000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub new_count: u32,
    pub removed_count: u32,
    pub changed_count: u32,
}

pub struct Neo4j {
    env: Env,
    graph: Graph,
}

/// A Cypher file, with its parameters as a JSON object.
pub type Statement = (&'static str, Value);

impl Neo4j {
    pub async fn connect(env: &Env, address: &Address) -> Result<Self> {
        let config = ConfigBuilder::default()
            .uri(&address.uri)
            .user(&address.user)
            .password(address.password.expose());
        let config = config
            .db(address.database.as_str())
            .fetch_size(ROWS_PER_FETCH)
            // The driver applies it to each reply too, and its default is 30 s.
            .connection_timeout(TIMEOUT)
            .build();
        let graph = config
            .and_then(Graph::connect)
            .or_kind(Kind::Invalid, "neo4j_uri")?;
        // An explicit transaction is not retried, so a server that is down shows at once.
        let greeting = Box::pin(async { graph.start_txn().await?.rollback().await });
        let doing = format!("cannot reach Neo4j at {}", address.uri);
        tokio::time::timeout(CONNECT_TIMEOUT, greeting)
            .await
            .or_kind(Kind::Unavailable, &doing)?
            .or_kind(Kind::Unavailable, &doing)?;
        Ok(Self {
            env: env.clone(),
            graph,
        })
    }

    /// Every statement returns one column, `row`.
    pub async fn read<T: DeserializeOwned>(&self, statement: Statement) -> Result<Vec<T>> {
        let query = query(&statement)?;
        let read = || async {
            let mut transaction = self.graph.start_txn().await?;
            let mut rows = Vec::new();
            let mut stream = transaction.execute(query.clone()).await?;
            while let Some(row) = stream.next(transaction.handle()).await? {
                rows.push(row);
            }
            transaction.rollback().await?;
            Ok(rows)
        };
        let rows = retried(read).await?;
        Ok(rows.iter().map(|row| row.get("row")).try_collect()?)
    }

    /// `IF NOT EXISTS` also accepts the same constraint under another name.
    pub async fn ensure_constraints(&self) -> Result<()> {
        for statement in include_str!("cypher/constraints.cypher").split_terminator(";\n") {
            let create =
                retried(|| async { Ok(self.graph.run(neo4rs::query(statement)).await.map(drop)?) });
            self.env.write(Target::Graph, "constraints", create).await?;
        }
        Ok(())
    }

    /// One transaction. It fails with [`Conflict::LeaseLost`] if a newer holder has written.
    pub async fn write(&self, epoch: Epoch, what: &str, statements: &[Statement]) -> Result<()> {
        let fence = query(&(
            include_str!("cypher/fence.cypher"),
            json!({ "epoch": epoch.get() }),
        ))?;
        let queries: Vec<Query> = statements.iter().map(query).try_collect()?;
        let write = retried(|| self.transact(&fence, &queries));
        self.env.write(Target::Graph, what, write).await
    }

    async fn transact(&self, fence: &Query, queries: &[Query]) -> Result<(), Failure> {
        let mut transaction = self.graph.start_txn().await?;
        let mut fence = transaction.execute(fence.clone()).await?;
        let mut holds = false;
        while fence.next(transaction.handle()).await?.is_some() {
            holds = true;
        }
        if !holds {
            transaction.rollback().await?;
            let lost = "the lease was lost: a newer holder has written to the graph";
            return Err(Failure::Lasting(Conflict::LeaseLost.error(lost)));
        }
        for query in queries {
            transaction.run(query.clone()).await?;
        }
        match transaction.commit().await {
            Ok(_) => Ok(()),
            Err(refusal @ neo4rs::Error::Neo4j(_)) => Err(refusal.into()),
            // With no answer it may have landed. The next sync compares, where a retry would double
            // it.
            Err(unanswered) => Err(Failure::Lasting(Kind::Unavailable.error(unanswered))),
        }
    }
}

enum Failure {
    /// Nothing was written, and another try may succeed.
    Transient(neo4rs::Error),
    Lasting(Error),
}

impl From<neo4rs::Error> for Failure {
    fn from(error: neo4rs::Error) -> Self {
        use neo4rs::Error::{
            ConnectionError, IOError, Neo4j, RoutingTableRefreshFailed, ServerUnavailableError,
        };
        let is_transient = match &error {
            Neo4j(refusal) => is_transient(refusal.kind()),
            IOError { .. }
            | ConnectionError
            | RoutingTableRefreshFailed(_)
            | ServerUnavailableError(_) => true,
            _ => false,
        };
        if is_transient {
            Self::Transient(error)
        } else {
            Self::Lasting(error.into())
        }
    }
}

/// As Neo4j's own drivers judge. To the driver, a change of leader is an expired session.
fn is_transient(kind: Neo4jErrorKind) -> bool {
    use neo4rs::Neo4jClientErrorKind::{Security, SessionExpired};
    use neo4rs::Neo4jSecurityErrorKind::AuthorizationExpired;
    matches!(
        kind,
        Neo4jErrorKind::Transient
            | Neo4jErrorKind::Client(SessionExpired | Security(AuthorizationExpired))
    )
}

/// The driver's futures are large enough to overflow a stack, so they go on the heap.
async fn retried<T, F: Future<Output = Result<T, Failure>>>(
    mut work: impl FnMut() -> F,
) -> Result<T> {
    let tries = (|| Box::pin(work()))
        .retry(AFTER_A_TRANSIENT_ERROR)
        .when(|failure| matches!(failure, Failure::Transient(_)));
    match tokio::time::timeout(TIMEOUT, tries)
        .await
        .or_kind(Kind::Unavailable, "Neo4j")?
    {
        Ok(value) => Ok(value),
        Err(Failure::Transient(error)) => Err(error).or_kind(Kind::Unavailable, "Neo4j"),
        Err(Failure::Lasting(error)) => Err(error).context("Neo4j"),
    }
}

/// Values only ever travel as parameters.
fn query((cypher, parameters): &Statement) -> Result<Query> {
    let mut parameters = parameters.as_object().into_iter().flatten();
    parameters.try_fold(neo4rs::query(cypher), |query, (name, value)| {
        Ok(query.param(name, BoltType::try_from(value.clone())?))
    })
}

#[cfg(test)]
mod tests {
    use super::is_transient;

    #[test]
    fn transient_errors_and_a_change_of_leader_are_tried_again() {
        for (code, is_tried_again) in [
            ("Neo.TransientError.Transaction.DeadlockDetected", true),
            ("Neo.TransientError.General.DatabaseUnavailable", true),
            ("Neo.ClientError.Cluster.NotALeader", true),
            ("Neo.TransientError.Transaction.Terminated", false),
            ("Neo.ClientError.Schema.ConstraintValidationFailed", false),
        ] {
            assert_eq!(is_transient(code.into()), is_tried_again, "{code}");
        }
    }
}
