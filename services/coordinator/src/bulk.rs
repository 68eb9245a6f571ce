//! The three calls that do a batch's bulk: in their services, or with an engine's executors.

use seongbun_lake::Lake;
use seongbun_proto::gold_builder::v1::{BuildRequest, BuildResponse};
use seongbun_proto::ingest_gate::v1::{AdmitRequest, AdmitResponse};
use seongbun_proto::silver_writer::v1::{Batch, PublishRequest};
use seongbun_runtime::Result;

use crate::attempt::Attempt;
use crate::peers::{Peers, reply};
use crate::spark::{Offer, SparkDriver};

#[derive(Clone, Copy)]
pub struct Bulk<'a> {
    pub peers: &'a Peers,
    pub attempt: &'a Attempt,
    pub spark: Option<&'a SparkDriver>,
}

impl Bulk<'_> {
    fn driver_that(&self, offer: Offer) -> Option<&SparkDriver> {
        self.spark.filter(|driver| driver.offer == offer)
    }

    pub async fn admit(&self, request: AdmitRequest) -> Result<AdmitResponse> {
        let mut gate = self.peers.gate();
        let Some(driver) = self.driver_that(Offer::RunTasks) else {
            return reply(gate.admit(request)).await;
        };
        let call = |messages| async move { gate.spread_admit(messages).await };
        driver
            .lend(self.attempt, request, call, |step| {
                (step.round, step.result)
            })
            .await
    }

    pub async fn publish(&self, lake: &Lake, mut request: PublishRequest) -> Result<Batch> {
        let mut silver = self.peers.silver();
        if let Some(driver) = self.driver_that(Offer::Judge) {
            request.judged_snapshot = driver.judge(lake, self.attempt, &request).await?;
        }
        let Some(driver) = self.driver_that(Offer::RunTasks) else {
            return reply(silver.publish(request)).await;
        };
        let call = |messages| async move { silver.spread_publish(messages).await };
        driver
            .lend(self.attempt, request, call, |step| {
                (step.round, step.result)
            })
            .await
    }

    pub async fn build(&self, request: BuildRequest) -> Result<BuildResponse> {
        let mut gold = self.peers.gold();
        let Some(driver) = self.driver_that(Offer::RunTasks) else {
            return reply(gold.build(request)).await;
        };
        let call = |messages| async move { gold.spread_build(messages).await };
        driver
            .lend(self.attempt, request, call, |step| {
                (step.round, step.result)
            })
            .await
    }
}
