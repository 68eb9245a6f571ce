//! AWS credentials and the region, found as AWS's own tools find them.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use aws_config::Region;
use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::meta::region::ProvideRegion;
use aws_config::profile::ProfileFileRegionProvider;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use object_store::aws::{
    AmazonS3, AmazonS3Builder, AmazonS3ConfigKey, AwsAuthorizer, AwsCredential,
    AwsCredentialProvider,
};
use object_store::{ClientOptions, CredentialProvider, RetryConfig, StaticCredentialProvider};
use seongbun_runtime::settings::Secret;
use seongbun_runtime::{Context, Error, Kind, Result, Settings};
use tokio::sync::Mutex;

const S3_RETRIES: usize = 4;
const S3_RETRY_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a transfer may stand still. One in which bytes flow may take any time.
const S3_SILENCE: Duration = Duration::from_secs(60);
/// Temporary credentials are renewed this long before they expire.
const RENEW_BEFORE: Duration = Duration::from_secs(300);

pub(crate) struct Aws {
    pub region: String,
    credentials: AwsCredentialProvider,
}

impl Aws {
    pub async fn new(settings: &Settings) -> Self {
        let setting = |name: &str| settings.aws.get(name).map(Secret::expose);
        let profile = setting("aws_profile");
        let region = match setting("aws_region").or(setting("aws_default_region")) {
            Some(region) => Some(region.to_owned()),
            None => region_of(profile).await,
        };
        let region = region.unwrap_or_else(|| settings.aws_region().to_owned());
        let credentials: AwsCredentialProvider = match setting("aws_access_key_id") {
            Some(key_id) => Arc::new(StaticCredentialProvider::new(AwsCredential {
                key_id: key_id.to_owned(),
                secret_key: setting("aws_secret_access_key")
                    .unwrap_or_default()
                    .to_owned(),
                token: setting("aws_session_token").map(str::to_owned),
            })),
            None => Arc::new(StandardChain::new(&region, profile).await),
        };
        Self {
            region,
            credentials,
        }
    }

    pub fn bucket(&self, name: &str, settings: &Settings) -> Result<AmazonS3> {
        let retry = RetryConfig {
            max_retries: S3_RETRIES,
            retry_timeout: S3_RETRY_TIMEOUT,
            ..RetryConfig::default()
        };
        let timeouts = ClientOptions::new()
            .with_timeout_disabled()
            .with_read_timeout(S3_SILENCE);
        let mut builder = AmazonS3Builder::new()
            .with_retry(retry)
            .with_client_options(timeouts);
        for (name, value) in &settings.aws {
            if let Ok(key) = name.parse::<AmazonS3ConfigKey>() {
                builder = builder.with_config(key, value.expose());
            }
        }
        if let Some(endpoint) = settings.aws_endpoint("s3") {
            builder = builder
                .with_endpoint(endpoint)
                .with_allow_http(endpoint.starts_with("http://"));
        }
        let builder = builder
            .with_credentials(self.credentials.clone())
            .with_region(&self.region);
        Ok(builder.with_bucket_name(name).build()?)
    }

    /// Adds the headers of a SigV4 signature for a service, such as `glue`.
    pub async fn sign(&self, service: &str, request: &mut reqwest::Request) -> Result<()> {
        let body = request
            .body()
            .and_then(reqwest::Body::as_bytes)
            .unwrap_or_default();
        let mut signed = http::Request::builder()
            .method(request.method())
            .uri(request.url().as_str())
            .body(body.to_vec().into())?;
        *signed.headers_mut() = request.headers().clone();
        let credential = self.credentials.get_credential().await;
        let credential = credential.or_kind(Kind::Unavailable, "AWS credentials")?;
        AwsAuthorizer::new(&credential, service, &self.region).try_authorize(&mut signed, None)?;
        *request.headers_mut() = signed.into_parts().0.headers;
        Ok(())
    }
}

async fn region_of(profile: Option<&str>) -> Option<String> {
    let mut provider = ProfileFileRegionProvider::builder();
    if let Some(profile) = profile {
        provider = provider.profile_name(profile);
    }
    Some(provider.build().region().await?.to_string())
}

/// Profiles, with their roles, processes and SSO, then web identity, the container and the machine.
#[derive(Debug)]
struct StandardChain {
    chain: DefaultCredentialsChain,
    last: Mutex<Option<Credentials>>,
}

impl StandardChain {
    async fn new(region: &str, profile: Option<&str>) -> Self {
        let mut chain = DefaultCredentialsChain::builder().region(Region::new(region.to_owned()));
        if let Some(profile) = profile {
            chain = chain.profile_name(profile);
        }
        Self {
            chain: Box::pin(chain.build()).await,
            last: Mutex::default(),
        }
    }
}

#[async_trait]
impl CredentialProvider for StandardChain {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut last = self.last.lock().await;
        let soon = SystemTime::now() + RENEW_BEFORE;
        let lasts = |credentials: &Credentials| credentials.expiry().is_none_or(|end| soon < end);
        let credentials = match last.take().filter(lasts) {
            Some(credentials) => credentials,
            None => self.chain.provide_credentials().await.map_err(|error| {
                object_store::Error::Generic {
                    store: "AWS",
                    source: Error::from(error).message.into(),
                }
            })?,
        };
        let credentials = last.insert(credentials);
        Ok(Arc::new(AwsCredential {
            key_id: credentials.access_key_id().to_owned(),
            secret_key: credentials.secret_access_key().to_owned(),
            token: credentials.session_token().map(str::to_owned),
        }))
    }
}
