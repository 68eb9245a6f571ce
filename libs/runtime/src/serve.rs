//! Hosts services: in this process, and on the network with health, reflection and shutdown.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use futures::future::BoxFuture;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Mutex;
use tonic::server::NamedService;
use tonic::service::{Routes, RoutesBuilder};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, ServerTlsConfig};
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use crate::api::openapi::Document;
use crate::telemetry::Telemetry;
use crate::{Channel, Context, Env, Kind, Result, Settings, layers};

/// How long open requests may take once the process is asked to stop.
/// Commits are always waited for.
const GRACE: Duration = Duration::from_secs(20);

pub struct Server {
    env: Env,
    grpc: RoutesBuilder,
    names: Vec<&'static str>,
    http: Router,
    /// Each adds some routes to `/openapi.json`.
    descriptions: Vec<fn(&mut Document)>,
    /// Where HTTP is served when the settings name no address.
    default_http: Option<SocketAddr>,
    side: Option<(Router, SocketAddr)>,
    health: HealthReporter,
    slot: Arc<OnceLock<Weak<Router>>>,
    started: Option<Arc<Router>>,
    /// The lock only lets a server be shared between threads.
    background: Mutex<Vec<BoxFuture<'static, ()>>>,
}

impl Server {
    pub fn new(env: &Env) -> Self {
        let (health, health_service) = tonic_health::server::health_reporter();
        let mut grpc = RoutesBuilder::default();
        grpc.add_service(health_service);
        let metrics = async |State(env): State<Env>| {
            let format = [(
                "content-type",
                "application/openmetrics-text; version=1.0.0; charset=utf-8",
            )];
            env.metrics.render().map(|text| (format, text))
        };
        let http = Router::new()
            .route("/metrics", get(metrics))
            .with_state(env.clone());
        let names = vec!["grpc.health.v1.Health"];
        let slot = Arc::default();
        Self {
            env: env.clone(),
            grpc,
            names,
            http,
            descriptions: Vec::new(),
            default_http: None,
            side: None,
            health,
            slot,
            started: None,
            background: Mutex::default(),
        }
    }

    pub fn add<S>(&mut self, service: S)
    where
        S: tower::Service<http::Request<tonic::body::Body>, Error = Infallible> + NamedService,
        S: Clone + Send + Sync + 'static,
        S::Response: axum::response::IntoResponse,
        S::Future: Send + 'static,
    {
        self.names.push(S::NAME);
        self.grpc.add_service(service);
    }

    pub fn add_http(&mut self, routes: Router, default_address: SocketAddr) {
        self.add_routes(routes);
        self.default_http = Some(default_address);
    }

    /// Routes that are served only if the settings, or other routes, give HTTP an address.
    pub fn add_routes(&mut self, routes: Router) {
        self.http = std::mem::take(&mut self.http).merge(routes);
    }

    /// [`Self::add_routes`], with a prefix before their paths.
    pub fn add_routes_under(&mut self, prefix: &str, routes: Router) {
        self.add_routes(Router::new().nest(prefix, routes));
    }

    /// Adds routes to `/openapi.json`.
    pub fn describe(&mut self, description: fn(&mut Document)) {
        self.descriptions.push(description);
    }

    /// Serves the routes so far at this address if the settings name none, and if it is free.
    pub fn offer_http(&mut self, address: SocketAddr) {
        if self.env.settings.network.http.is_none() {
            self.add_side_http(self.routes(), address);
        }
    }

    fn routes(&self) -> Router {
        let descriptions = self.descriptions.clone();
        let openapi = async move || {
            let mut document = Document::default();
            for describe in &descriptions {
                describe(&mut document);
            }
            Json(document.into_json())
        };
        self.http.clone().route("/openapi.json", get(openapi))
    }

    /// Routes on a port of their own.
    /// If it is taken, as by a second process on this machine, they are not served.
    pub fn add_side_http(&mut self, routes: Router, address: SocketAddr) {
        self.side = Some((routes, address));
    }

    /// Work that runs for as long as [`Self::serve`] does. A one-off command never starts it.
    pub fn add_background(&mut self, work: impl Future<Output = ()> + Send + 'static) {
        self.background.get_mut().push(Box::pin(work));
    }

    pub fn health(&self) -> HealthReporter {
        self.health.clone()
    }

    /// Reaches this server's services from [`Self::start`] on, for as long as it lives.
    pub fn channel(&self) -> Channel {
        Channel::local(self.slot.clone())
    }

    /// Opens [`Self::channel`]. Services that are added later are not served.
    pub fn start(&mut self) -> Router {
        if let Some(router) = &self.started {
            return Router::clone(router);
        }
        let router = layers::observed(
            std::mem::take(&mut self.grpc).routes().into_axum_router(),
            &self.env,
        );
        let _ = self.slot.set(Arc::downgrade(
            self.started.insert(Arc::new(router.clone())),
        ));
        router
    }

    /// Serves on the configured addresses until SIGTERM, SIGINT or [`Env::stop`].
    pub async fn serve(mut self) -> Result<()> {
        let env = self.env.clone();
        let network = self.env.settings.network.clone();
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        for name in &self.names {
            self.health
                .set_service_status(name, ServingStatus::Serving)
                .await;
        }
        let grpc = self.with_reflection()?;
        let mut listeners = vec![("grpc", self.bind(network.grpc).await?, grpc)];
        if let Some(address) = network.http.or(self.default_http) {
            listeners.push((
                "http",
                self.bind(address).await?,
                layers::observed(self.routes(), &env),
            ));
        }
        if let Some((routes, address)) = self.side.take() {
            match self.bind(address).await {
                Ok(listener) => listeners.push(("http", listener, layers::observed(routes, &env))),
                Err(error) => tracing::warn!(%error, "going on without that port"),
            }
        }
        for work in self.background.get_mut().drain(..) {
            tokio::spawn(env.shutdown.clone().run_until_cancelled_owned(work));
        }
        let servers = futures::future::try_join_all(
            listeners
                .into_iter()
                .map(|(protocol, listener, router)| listen(&env, protocol, listener, router)),
        );
        let stopping = async {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
                () = env.shutdown.cancelled() => {}
            }
            tracing::info!("stopping");
            self.health
                .set_service_status("", ServingStatus::NotServing)
                .await;
            env.shutdown.cancel();
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            served = servers => drop(served?),
            () = stopping => tracing::warn!("closing requests that are still open"),
        }
        env.stop().await;
        Ok(())
    }

    fn with_reflection(&mut self) -> Result<Router> {
        let builder = || {
            let builder = tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(seongbun_proto::DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET);
            self.names
                .iter()
                .fold(builder, |builder, name| builder.with_service_name(*name))
        };
        let stable = builder().build_v1()?;
        let alpha = builder().build_v1alpha()?;
        Ok(Routes::from(self.start())
            .add_service(stable)
            .add_service(alpha)
            .into_axum_router())
    }

    async fn bind(&self, address: SocketAddr) -> Result<TcpListener> {
        let network = &self.env.settings.network;
        if !address.ip().is_loopback() && network.tokens.is_empty() && !network.allow_anonymous {
            return Err(Kind::Invalid.error(format!(
                "{address} is not a loopback address: set SEONGBUN_TOKENS, \
                 or SEONGBUN_ALLOW_ANONYMOUS=true if everyone who can reach it may write"
            )));
        }
        TcpListener::bind(address)
            .await
            .or_kind(Kind::Unavailable, format!("cannot listen on {address}"))
    }
}

async fn listen(env: &Env, protocol: &str, listener: TcpListener, router: Router) -> Result<()> {
    let mut server = tonic::transport::Server::builder()
        .accept_http1(protocol == "http")
        .max_concurrent_streams(1024)
        .http2_keepalive_interval(Some(Duration::from_secs(30)));
    if let Some((certificate, key)) = &env.settings.network.tls {
        let read =
            |path: &std::path::Path| std::fs::read(path).or_kind(Kind::Invalid, path.display());
        let identity = Identity::from_pem(read(certificate)?, read(key)?);
        server = server
            .tls_config(ServerTlsConfig::new().identity(identity))
            .or_kind(Kind::Invalid, "tls_cert")?;
    }
    tracing::info!(protocol, address = %listener.local_addr()?, "listening");
    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
    let mut router = layers::guarded(router, env);
    if protocol == "http" {
        router = layers::cross_origin(router, env);
    }
    let server = server.add_routes(Routes::from(router));
    Ok(server
        .serve_with_incoming_shutdown(incoming, env.shutdown.cancelled())
        .await?)
}

/// The whole `main` of a service's binary. `register` adds its services to the server.
pub fn main(
    name: &'static str,
    register: impl FnOnce(&Env, &mut Server) -> Result<()>,
) -> ExitCode {
    run_service(name, Box::new(register))
}

type Register<'a> = Box<dyn FnOnce(&Env, &mut Server) -> Result<()> + 'a>;

/// It is not generic, so that the server is compiled once and not for each service.
fn run_service(name: &'static str, register: Register<'_>) -> ExitCode {
    let run = async {
        let settings = Settings::load(flags(name))?;
        let telemetry = Telemetry::start(name, &settings, tracing::Level::INFO)?;
        let env = Env::new(settings);
        let mut server = Server::new(&env);
        register(&env, &mut server)?;
        let served = server.serve().await;
        telemetry.stop().await;
        served
    };
    match crate::runtime().and_then(|runtime| runtime.block_on(run)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(if error.kind == Kind::Invalid { 2 } else { 1 })
        }
    }
}

fn flags(name: &'static str) -> std::collections::BTreeMap<String, String> {
    const FLAGS: [(&str, &str); 4] = [
        (
            "home",
            "The folder of the embedded catalog and of scratch files",
        ),
        (
            "bucket",
            "The root of Bronze keys and exports: a folder or an s3:// URL",
        ),
        ("grpc", "The address to serve gRPC on"),
        ("http", "The address to serve HTTP on, with /metrics"),
    ];
    let matches = clap::Command::new(name)
        .version(env!("CARGO_PKG_VERSION"))
        .about("One service of seongbun. Other settings come from SEONGBUN_* and seongbun.toml.")
        .args(FLAGS.map(|(flag, help)| clap::Arg::new(flag).long(flag).help(help)))
        .get_matches();
    FLAGS
        .iter()
        .filter_map(|(flag, _)| {
            Some(((*flag).to_owned(), matches.get_one::<String>(flag)?.clone()))
        })
        .collect()
}
