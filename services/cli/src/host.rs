//! Every service in this process, and the clients that reach them here or elsewhere.

use std::net::SocketAddr;

use seongbun_lake::Lake;
use seongbun_proto::collector::v1::collector_service_client::CollectorServiceClient;
use seongbun_proto::coordinator::v1::coordinator_service_client::CoordinatorServiceClient;
use seongbun_proto::coordinator::v1::feed_service_client::FeedServiceClient;
use seongbun_proto::dq_api::v1::catalogue_service_client::CatalogueServiceClient;
use seongbun_proto::dq_api::v1::quality_service_client::QualityServiceClient;
use seongbun_proto::ingest_gate::v1::ingest_gate_service_client::IngestGateServiceClient;
use seongbun_proto::normalizer::v1::market_service_client::MarketServiceClient;
use seongbun_proto::normalizer::v1::normalizer_service_client::NormalizerServiceClient;
use seongbun_proto::normalizer::v1::reference_service_client::ReferenceServiceClient;
use seongbun_runtime::{Channel, Env, Kind, MAX_REPLY_BYTES, Result, Server, Settings};

pub struct Host {
    pub lake: Lake,
    server: Server,
}

impl Host {
    /// Nothing is opened or built until a request needs it.
    pub fn new(env: &Env) -> Result<Self> {
        let lake = Lake::new(env);
        let mut server = Server::new(env);
        let here = server.channel();
        seongbun_normalizer::register(&lake, &mut server);
        seongbun_ingest_gate::register(&lake, &mut server);
        seongbun_silver_writer::register(&lake, &mut server, here.clone());
        seongbun_gold_builder::register_with(&lake, &mut server, Some(here.clone()));
        seongbun_graph_sync::register_with(&lake, &mut server, Some(here.clone()));
        let health = seongbun_collector::register(&lake, &mut server, here.clone(), here.clone());
        server.add_routes_under("/collector", health.clone());
        if let Some(address) = collector_address(&env.settings) {
            server.add_side_http(health, address);
        }
        let peers = seongbun_dq_api::Peers {
            collector: Ok(here.clone()),
            coordinator: Ok(here.clone()),
            ingest_gate: Ok(here.clone()),
            normalizer: Ok(here.clone()),
        };
        seongbun_dq_api::register(&lake, &mut server, peers);
        seongbun_coordinator::register(
            &lake,
            &mut server,
            seongbun_coordinator::Peers::new(|_| Ok(here.clone()))?,
        );
        drop(server.start());
        Ok(Self { lake, server })
    }

    pub async fn serve(self) -> Result<()> {
        self.server.serve().await
    }

    pub fn is_remote(&self) -> bool {
        self.lake
            .env()
            .settings
            .network
            .peers
            .contains_key("coordinator")
    }

    /// For a command that no service does. With a remote coordinator, its lake must be named.
    pub fn lake_itself(&self, command: &str) -> Result<&Lake> {
        if self.is_remote() && !self.lake.exists() {
            return Err(Kind::Invalid.error(format!(
                "{command} reads the lake itself, not through the coordinator: set its catalog, or its --home"
            )));
        }
        Ok(&self.lake)
    }

    /// A service's own address if it has one, else the coordinator's, else this process.
    pub fn channel(&self, service: &'static str) -> Result<Channel> {
        let settings = &self.lake.env().settings;
        match [service, "coordinator"]
            .into_iter()
            .find(|peer| settings.network.peers.contains_key(peer))
        {
            Some(peer) => Channel::to_peer(peer, settings),
            None => Ok(self.own_services()),
        }
    }

    /// Those of this process.
    pub fn own_services(&self) -> Channel {
        self.server.channel()
    }

    pub fn coordinator(&self) -> Result<CoordinatorServiceClient<Channel>> {
        Ok(CoordinatorServiceClient::new(self.channel("coordinator")?)
            .max_decoding_message_size(MAX_REPLY_BYTES))
    }

    pub fn feeds(&self) -> Result<FeedServiceClient<Channel>> {
        Ok(FeedServiceClient::new(self.channel("coordinator")?))
    }

    pub fn collector(&self) -> Result<CollectorServiceClient<Channel>> {
        Ok(CollectorServiceClient::new(self.channel("collector")?))
    }

    pub fn gate(&self) -> Result<IngestGateServiceClient<Channel>> {
        Ok(IngestGateServiceClient::new(self.channel("ingest_gate")?)
            .max_decoding_message_size(MAX_REPLY_BYTES))
    }

    pub fn normalizer(&self) -> Result<NormalizerServiceClient<Channel>> {
        Ok(NormalizerServiceClient::new(self.channel("normalizer")?)
            .max_decoding_message_size(MAX_REPLY_BYTES))
    }

    pub fn markets(&self) -> Result<MarketServiceClient<Channel>> {
        Ok(MarketServiceClient::new(self.channel("normalizer")?)
            .max_decoding_message_size(MAX_REPLY_BYTES))
    }

    pub fn reference(&self) -> Result<ReferenceServiceClient<Channel>> {
        Ok(ReferenceServiceClient::new(self.channel("normalizer")?)
            .max_decoding_message_size(MAX_REPLY_BYTES))
    }

    pub fn catalogue(&self) -> Result<CatalogueServiceClient<Channel>> {
        Ok(CatalogueServiceClient::new(self.channel("dq_api")?)
            .max_decoding_message_size(MAX_REPLY_BYTES))
    }

    pub fn quality(&self) -> Result<QualityServiceClient<Channel>> {
        Ok(QualityServiceClient::new(self.channel("dq_api")?)
            .max_decoding_message_size(MAX_REPLY_BYTES))
    }
}

/// The collector's usual port goes with the usual HTTP port, so that two servers do not meet on it.
fn collector_address(settings: &Settings) -> Option<SocketAddr> {
    let http = settings.network.http;
    let is_usual = http.is_none_or(|http| http.port() == seongbun_dq_api::DEFAULT_PORT);
    let usual = is_usual.then_some(seongbun_collector::DEFAULT_HTTP);
    settings.collector.http.or(usual)
}
