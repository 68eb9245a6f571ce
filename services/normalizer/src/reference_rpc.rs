//! `ReferenceService`.

use std::sync::Arc;

use seongbun_proto::common::v1::{
    ClaimRequest, ClaimResponse, File, MaintainRequest, MaintainResponse,
};
use seongbun_proto::normalizer::v1::reference_service_server::ReferenceService;
use seongbun_proto::normalizer::v1::{
    AcceptRequest, AcceptResponse, CreateTablesRequest, CreateTablesResponse, DismissRequest,
    DismissResponse, ExportRequest, ExportResponse, GetListingRulesRequest,
    GetListingRulesResponse, ImportRequest, ImportResponse, ListChangesRequest,
    ListChangesResponse, NameRule, PinRequest, PinResponse, PlanRequest, PlanResponse,
    RevertRequest, RevertResponse, SuggestRequest, SuggestResponse, SyncRequest, SyncResponse,
};
use seongbun_runtime::{Epoch, Error, Result, Rpc, blocking, some_of};
use seongbun_tables as tables;
use seongbun_tables::maintenance::Maintenance;
use tonic::Request;
use tonic::metadata::MetadataMap;

use crate::cache::{ReferenceCache, STAGING};
use crate::content::{LEASE, Sources};
use crate::edit::Terms;
use crate::import::Manner;
use crate::service::Service;
use crate::user_files::load;
use crate::{history, import, plan, suggestions, sync};

const DEFAULT_SUGGESTIONS: usize = 50;
const FILES_NAMED: usize = 6;
const MAX_AUTHOR_CHARS: usize = 100;

impl Service {
    /// As the caller names itself, with the team that its token proves.
    fn author(&self, metadata: &MetadataMap, name: &str) -> String {
        let tokens = &self.cache.lake.env().settings.network.tokens;
        let authorization = metadata.get("authorization");
        let team = tokens.team(authorization.and_then(|value| value.to_str().ok()));
        let name: String = name.trim().chars().take(MAX_AUTHOR_CHARS).collect();
        match (name.as_str(), team) {
            ("", team) => team.unwrap_or("unknown").to_owned(),
            (_, Some(team)) => format!("{name} ({team})"),
            (_, None) => name,
        }
    }

    /// Runs a change to its end, under the lease unless it is a dry run.
    async fn change<T, F>(
        &self,
        terms: Terms,
        work: impl FnOnce(Arc<ReferenceCache>, Terms) -> F,
    ) -> Rpc<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let cache = self.cache.clone();
        let is_dry_run = terms.dry_run;
        let work = work(cache.clone(), terms);
        let leased = async move {
            if is_dry_run {
                return work.await;
            }
            let done = cache.lake.with_lease(LEASE, |_| work).await;
            cache.changed.notify_one();
            done
        };
        self.cache.lake.env().detached(leased).await
    }
}

/// `verb`, and the files' names.
fn action(verb: &str, files: &[File]) -> String {
    let names: Vec<&str> = files.iter().map(|file| file.name.as_str()).collect();
    format!("{verb} {}", some_of(&names, FILES_NAMED))
}

#[tonic::async_trait]
impl ReferenceService for Service {
    async fn import(&self, request: Request<ImportRequest>) -> Rpc<ImportResponse> {
        let (metadata, _, request) = request.into_parts();
        if request.files.is_empty() {
            return Err(Error::field("files", "name at least one file").into());
        }
        let (manner, verb) = if request.add {
            (Manner::Add, "add")
        } else {
            (Manner::Replace, "import")
        };
        let terms = Terms {
            author: self.author(&metadata, &request.author),
            action: action(verb, &request.files),
            dry_run: request.dry_run,
            is_confirmed: request.confirm,
            batch: None,
        };
        let loaded = blocking(move || load(&request.files)).await?;
        let work = async move |cache: Arc<ReferenceCache>, terms| {
            import::import(&cache.lake, loaded, manner, terms).await
        };
        self.change(terms, work).await
    }

    async fn sync(&self, request: Request<SyncRequest>) -> Rpc<SyncResponse> {
        let (metadata, _, request) = request.into_parts();
        let terms = Terms {
            author: self.author(&metadata, &request.author),
            action: action("sync", &request.files),
            dry_run: request.dry_run,
            is_confirmed: request.confirm,
            batch: Epoch::new(request.epoch),
        };
        let cache = self.cache.clone();
        let work = async move {
            let synced = sync::sync(&cache.lake, request, terms).await?;
            cache.changed.notify_one();
            Ok(synced)
        };
        self.cache.lake.env().detached(work).await
    }

    async fn accept(&self, request: Request<AcceptRequest>) -> Rpc<AcceptResponse> {
        let (metadata, _, request) = request.into_parts();
        let terms = Terms {
            author: self.author(&metadata, &request.author),
            action: format!("accept {}", request.text),
            dry_run: request.dry_run,
            is_confirmed: request.confirm,
            batch: None,
        };
        let work = async move |cache: Arc<ReferenceCache>, terms| {
            suggestions::accept(&cache, request, terms).await
        };
        self.change(terms, work).await
    }

    async fn dismiss(&self, request: Request<DismissRequest>) -> Rpc<DismissResponse> {
        let (metadata, _, mut request) = request.into_parts();
        request.author = self.author(&metadata, &request.author);
        let lake = self.cache.lake.clone();
        let work = async move { suggestions::dismissed::change(&lake, request).await };
        self.cache.lake.env().detached(work).await
    }

    async fn list_changes(&self, request: Request<ListChangesRequest>) -> Rpc<ListChangesResponse> {
        Ok(history::list(&self.cache.lake, request.get_ref().limit)
            .await?
            .into())
    }

    async fn revert(&self, request: Request<RevertRequest>) -> Rpc<RevertResponse> {
        let (metadata, _, request) = request.into_parts();
        let terms = Terms {
            author: self.author(&metadata, &request.author),
            action: "revert".to_owned(),
            dry_run: request.dry_run,
            is_confirmed: request.confirm,
            batch: None,
        };
        let work = async move |cache: Arc<ReferenceCache>, terms| {
            history::revert(&cache.lake, request.to, terms).await
        };
        self.change(terms, work).await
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
        Ok(plan::plan(&self.cache, &request.into_inner().files)
            .await?
            .into())
    }

    async fn suggest(&self, request: Request<SuggestRequest>) -> Rpc<SuggestResponse> {
        let limit = match request.into_inner().limit {
            0 => DEFAULT_SUGGESTIONS,
            limit => limit as usize,
        };
        Ok(suggestions::suggest(&self.cache, limit).await?.into())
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
                &tables::REFERENCE_CHANGES,
                &tables::DISMISSED,
            ])
            .await?;
        maintenance.staging(STAGING).await?;
        Ok(maintenance.into_response().into())
    }
}
