//! The gRPC service.

use seongbun_lake::Lake;
use seongbun_proto::common::v1::{ClaimRequest, ClaimResponse, MaintainRequest, MaintainResponse};
use seongbun_proto::graph_sync::v1::graph_sync_service_server::GraphSyncService;
use seongbun_proto::graph_sync::v1::{
    Checkpoint, ExportRequest, ExportResponse, GetCheckpointRequest, SyncRequest, SyncResponse,
};
use seongbun_runtime::{Channel, Epoch, Rpc};
use seongbun_tables::CHECKPOINT;
use seongbun_tables::maintenance::Maintenance;
use tonic::Request;

use crate::source::Source;
use crate::{checkpoint, export, sync};

pub struct Service {
    pub lake: Lake,
    pub normalizer: Option<Channel>,
}

#[tonic::async_trait]
impl GraphSyncService for Service {
    async fn sync(&self, request: Request<SyncRequest>) -> Rpc<SyncResponse> {
        Ok(
            sync::sync(&self.lake, self.normalizer.clone(), request.into_inner())
                .await?
                .into(),
        )
    }

    async fn export(&self, _: Request<ExportRequest>) -> Rpc<ExportResponse> {
        Ok(export::export(&self.lake, self.normalizer.clone())
            .await?
            .into())
    }

    async fn get_checkpoint(&self, _: Request<GetCheckpointRequest>) -> Rpc<Checkpoint> {
        let (newest, source) =
            futures::try_join!(checkpoint::newest(&self.lake), Source::load(&self.lake))?;
        let row = newest.unwrap_or_default();
        let checkpoint = Checkpoint {
            configured: self.lake.env().settings.neo4j.is_some(),
            current: source
                .is_some_and(|source| checkpoint::position(&row) == Some(source.position)),
            synced_at: row
                .synced_at
                .map(|time| time.to_string())
                .unwrap_or_default(),
            silver_snapshot: row.silver_snapshot_id.unwrap_or(0),
            batch_job: row.batch_job,
        };
        Ok(checkpoint.into())
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        let epoch = Epoch::required(request.get_ref().epoch)?;
        self.lake.fenced(epoch).claim(&[&CHECKPOINT]).await?;
        Ok(ClaimResponse {}.into())
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let mut maintenance = Maintenance::new(&self.lake, request.into_inner());
        maintenance.tables(&[&CHECKPOINT]).await?;
        Ok(maintenance.into_response().into())
    }
}
