//! The clients of the other services.

use seongbun_proto::collector::v1::collector_service_client::CollectorServiceClient;
use seongbun_proto::dq_api::v1::recorder_service_client::RecorderServiceClient;
use seongbun_proto::gold_builder::v1::gold_builder_service_client::GoldBuilderServiceClient;
use seongbun_proto::graph_sync::v1::graph_sync_service_client::GraphSyncServiceClient;
use seongbun_proto::ingest_gate::v1::ingest_gate_service_client::IngestGateServiceClient;
use seongbun_proto::normalizer::v1::reference_service_client::ReferenceServiceClient;
use seongbun_proto::silver_writer::v1::silver_writer_service_client::SilverWriterServiceClient;
use seongbun_runtime::{Channel, MAX_REPLY_BYTES, Result};

pub struct Peers {
    gate: Channel,
    normalizer: Channel,
    silver: Channel,
    gold: Channel,
    graph: Channel,
    dq: Channel,
    /// A deployment need not have one.
    collector: Option<Channel>,
}

impl Peers {
    /// `connect` is given the name of the setting that has a service's address. For one that is not
    /// set, it gives an error about that field.
    pub fn new(connect: impl Fn(&'static str) -> Result<Channel>) -> Result<Self> {
        Ok(Self {
            gate: connect("ingest_gate")?,
            normalizer: connect("normalizer")?,
            silver: connect("silver_writer")?,
            gold: connect("gold_builder")?,
            graph: connect("graph_sync")?,
            dq: connect("dq_api")?,
            collector: match connect("collector") {
                Err(error) if error.is_about("collector") => None,
                connected => Some(connected?),
            },
        })
    }

    pub(crate) fn gate(&self) -> IngestGateServiceClient<Channel> {
        IngestGateServiceClient::new(self.gate.clone()).max_decoding_message_size(MAX_REPLY_BYTES)
    }

    pub(crate) fn reference(&self) -> ReferenceServiceClient<Channel> {
        ReferenceServiceClient::new(self.normalizer.clone())
    }

    pub(crate) fn silver(&self) -> SilverWriterServiceClient<Channel> {
        SilverWriterServiceClient::new(self.silver.clone())
    }

    pub(crate) fn gold(&self) -> GoldBuilderServiceClient<Channel> {
        GoldBuilderServiceClient::new(self.gold.clone())
    }

    pub(crate) fn graph(&self) -> GraphSyncServiceClient<Channel> {
        GraphSyncServiceClient::new(self.graph.clone())
    }

    pub(crate) fn dq(&self) -> RecorderServiceClient<Channel> {
        RecorderServiceClient::new(self.dq.clone())
    }

    pub(crate) fn collector(&self) -> Option<CollectorServiceClient<Channel>> {
        self.collector.clone().map(CollectorServiceClient::new)
    }
}

/// The message of a call's reply.
///
/// The call goes on the heap, since a step that holds many of them could overflow the stack.
pub fn reply<T>(
    call: impl Future<Output = seongbun_runtime::Rpc<T>>,
) -> impl Future<Output = Result<T>> {
    let call = Box::pin(call);
    async { Ok(call.await?.into_inner()) }
}
