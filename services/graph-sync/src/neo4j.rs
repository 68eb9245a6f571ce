//! Reads from Neo4j, and fenced transactions.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use neo4rs::{BoltType, ConfigBuilder, Graph, Query};
use seongbun_runtime::settings::Neo4j as Address;
use seongbun_runtime::{Conflict, Context, Env, Epoch, Kind, Result, Target};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// For one read or one transaction.
const TIMEOUT: Duration = Duration::from_secs(300);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const AFTER_A_DEADLOCK: ConstantBuilder = ConstantBuilder::new()
    .with_delay(Duration::from_millis(50))
    .with_max_times(3);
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
        timed(async {
            let mut transaction = self.graph.start_txn().await?;
            let mut rows = Vec::new();
            let mut stream = transaction.execute(query(&statement)?).await?;
            while let Some(row) = stream.next(transaction.handle()).await? {
                rows.push(row.get("row")?);
            }
            transaction.rollback().await?;
            Ok(rows)
        })
        .await
    }

    /// `IF NOT EXISTS` also accepts the same constraint under another name.
    pub async fn ensure_constraints(&self) -> Result<()> {
        for statement in include_str!("cypher/constraints.cypher").split_terminator(";\n") {
            self.env
                .write(
                    Target::Graph,
                    "constraints",
                    timed(async { Ok(self.graph.run(neo4rs::query(statement)).await.map(drop)?) }),
                )
                .await?;
        }
        Ok(())
    }

    /// One transaction. It fails with [`Conflict::LeaseLost`] if a newer holder has written.
    pub async fn write(&self, epoch: Epoch, what: &str, statements: &[Statement]) -> Result<()> {
        (|| {
            self.env
                .write(Target::Graph, what, timed(self.transact(epoch, statements)))
        })
        .retry(AFTER_A_DEADLOCK)
        .when(|error| error.message.contains("DeadlockDetected"))
        .await
    }

    async fn transact(&self, epoch: Epoch, statements: &[Statement]) -> Result<()> {
        let mut transaction = self.graph.start_txn().await?;
        let mut fence = transaction
            .execute(query(&(
                include_str!("cypher/fence.cypher"),
                json!({ "epoch": epoch.get() }),
            ))?)
            .await?;
        let mut holds = false;
        while fence.next(transaction.handle()).await?.is_some() {
            holds = true;
        }
        if !holds {
            transaction.rollback().await?;
            return Err(Conflict::LeaseLost
                .error("the lease was lost: a newer holder has written to the graph"));
        }
        for statement in statements {
            transaction.run(query(statement)?).await?;
        }
        Ok(transaction.commit().await.map(drop)?)
    }
}

/// Values only ever travel as parameters.
fn query((cypher, parameters): &Statement) -> Result<Query> {
    let mut parameters = parameters.as_object().into_iter().flatten();
    parameters.try_fold(neo4rs::query(cypher), |query, (name, value)| {
        Ok(query.param(name, BoltType::try_from(value.clone())?))
    })
}

/// The driver's futures are large enough to overflow a stack, so they go on the heap.
fn timed<T>(work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
    let work = Box::pin(tokio::time::timeout(TIMEOUT, work));
    async {
        work.await
            .or_kind(Kind::Unavailable, "Neo4j")?
            .context("Neo4j")
    }
}
