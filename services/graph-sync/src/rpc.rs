//! The gRPC service.

use seongbun_lake::Lake;
use seongbun_lake::tables::CHECKPOINT;
use seongbun_proto::common::v1::{ClaimRequest, ClaimResponse, MaintainRequest, MaintainResponse};
use seongbun_proto::graph_sync::v1::graph_sync_service_server::GraphSyncService;
use seongbun_proto::graph_sync::v1::*;
use seongbun_runtime::{Epoch, Rpc};
use tonic::Request;

use crate::wanted::Source;
use crate::{checkpoint, export, sync};

pub struct Service(pub Lake);

#[tonic::async_trait]
impl GraphSyncService for Service {
    async fn sync(&self, request: Request<SyncRequest>) -> Rpc<SyncResponse> {
        Ok(sync::sync(&self.0, request.into_inner()).await?.into())
    }

    async fn export(&self, _: Request<ExportRequest>) -> Rpc<ExportResponse> {
        Ok(export::export(&self.0).await?.into())
    }

    async fn get_checkpoint(&self, _: Request<GetCheckpointRequest>) -> Rpc<Checkpoint> {
        let (newest, source) =
            futures::try_join!(checkpoint::newest(&self.0), Source::load(&self.0))?;
        let configured = self.0.env().settings.neo4j.is_some();
        let row = newest.unwrap_or_default();
        let current =
            source.is_some_and(|source| checkpoint::position(&row) == Some(source.position));
        let synced_at = row
            .synced_at
            .map(|time| time.to_string())
            .unwrap_or_default();
        let silver_snapshot = row.silver_snapshot_id.unwrap_or(0);
        Ok(Checkpoint {
            configured,
            batch_job: row.batch_job,
            silver_snapshot,
            synced_at,
            current,
        }
        .into())
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        self.0
            .claim(&[&CHECKPOINT], Epoch::required(request.into_inner().epoch)?)
            .await?;
        Ok(ClaimResponse {}.into())
    }

    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        Ok(self
            .0
            .maintain(&[&CHECKPOINT], &[], request.into_inner())
            .await?
            .into())
    }
}
