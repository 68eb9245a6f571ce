//! `ReferenceService`.

use seongbun_proto::common::v1::{
    ClaimRequest, ClaimResponse, File, MaintainRequest, MaintainResponse,
};
use seongbun_proto::normalizer::v1::reference_service_server::ReferenceService;
use seongbun_proto::normalizer::v1::{
    CreateTablesRequest, CreateTablesResponse, ExportRequest, ExportResponse,
    GetListingRulesRequest, GetListingRulesResponse, ImportRequest, ImportResponse, NameRule,
    PinRequest, PinResponse, PlanRequest, PlanResponse, SuggestRequest, SuggestResponse,
    SyncRequest, SyncResponse,
};
use seongbun_runtime::{Epoch, Error, Rpc};
use seongbun_tables as tables;
use seongbun_tables::maintenance::Maintenance;
use tonic::Request;

use crate::cache::STAGING;
use crate::content::Sources;
use crate::service::Service;
use crate::{import, keepers, sync};

const DEFAULT_SUGGESTIONS: usize = 50;

#[tonic::async_trait]
impl ReferenceService for Service {
    async fn import(&self, request: Request<ImportRequest>) -> Rpc<ImportResponse> {
        let cache = self.cache.clone();
        let work = async move {
            let imported = import::import(&cache.lake, request.into_inner().files).await?;
            cache.changed.notify_one();
            Ok(imported)
        };
        self.cache.lake.env().detached(work).await
    }

    async fn sync(&self, request: Request<SyncRequest>) -> Rpc<SyncResponse> {
        let cache = self.cache.clone();
        let work = async move {
            let synced = sync::sync(&cache.lake, request.into_inner()).await?;
            cache.changed.notify_one();
            Ok(synced)
        };
        self.cache.lake.env().detached(work).await
    }

    async fn export(&self, _: Request<ExportRequest>) -> Rpc<ExportResponse> {
        let dictionaries = Sources::load(&self.cache.lake)
            .await?
            .dictionaries()
            .await?;
        let files = dictionaries.to_files().map_err(Error::from)?;
        let files = files.into_iter().map(|(name, text)| File {
            name: name.into(),
            content: text.into(),
            ..File::default()
        });
        Ok(ExportResponse {
            files: files.collect(),
        }
        .into())
    }

    async fn plan(&self, request: Request<PlanRequest>) -> Rpc<PlanResponse> {
        Ok(keepers::plan(&self.cache, &request.into_inner().files)
            .await?
            .into())
    }

    async fn suggest(&self, request: Request<SuggestRequest>) -> Rpc<SuggestResponse> {
        let limit = match request.into_inner().limit {
            0 => DEFAULT_SUGGESTIONS,
            limit => limit as usize,
        };
        Ok(keepers::suggest(&self.cache, limit).await?.into())
    }

    async fn pin(&self, request: Request<PinRequest>) -> Rpc<PinResponse> {
        let PinRequest { probe, seed } = request.into_inner();
        if seed && !probe {
            import::seed(&self.cache.lake).await?;
        }
        let version = if probe {
            self.cache.newest().await?
        } else {
            self.cache.pin().await?
        };
        Ok(PinResponse {
            reference: Some(version.reference.clone()),
        }
        .into())
    }

    async fn get_listing_rules(
        &self,
        request: Request<GetListingRulesRequest>,
    ) -> Rpc<GetListingRulesResponse> {
        let version = self
            .cache
            .version(&request.into_inner().reference_version)
            .await?;
        let rules = version.content.dictionaries.name_rules();
        let garbage = version.content.dictionaries.garbage.clone();
        let name_rules = rules
            .into_iter()
            .map(|rule| NameRule {
                raw: rule.raw,
                fix: rule.fix,
                is_regex: rule.is_regex,
            })
            .collect();
        Ok(GetListingRulesResponse {
            name_rules,
            garbage_exact: garbage.exact,
            garbage_contains: garbage.contains,
            brand_aliases: version.content.brand_aliases(),
        }
        .into())
    }

    async fn create_tables(&self, _: Request<CreateTablesRequest>) -> Rpc<CreateTablesResponse> {
        for def in sync::dictionary_tables() {
            self.cache.lake.ensure(def).await?;
        }
        Ok(CreateTablesResponse {}.into())
    }

    async fn claim(&self, request: Request<ClaimRequest>) -> Rpc<ClaimResponse> {
        let epoch = Epoch::required(request.get_ref().epoch)?;
        self.cache
            .lake
            .fenced(epoch)
            .claim(&sync::dictionary_tables())
            .await?;
        Ok(ClaimResponse {}.into())
    }

    /// The two ingredient lists may be another pipeline's, so they are left alone.
    async fn maintain(&self, request: Request<MaintainRequest>) -> Rpc<MaintainResponse> {
        let mut maintenance = Maintenance::new(&self.cache.lake, request.into_inner());
        maintenance.tables(&sync::dictionary_tables()).await?;
        maintenance
            .tables(&[
                &tables::COSING,
                &tables::ANNEXES,
                &tables::ALLERGENS,
                &tables::LISTS,
            ])
            .await?;
        maintenance.staging(STAGING).await?;
        Ok(maintenance.into_response().into())
    }
}
