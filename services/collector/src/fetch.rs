//! A polite HTTP client. A URL may hold a key, so no error repeats one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use reqwest::header::{CONTENT_TYPE, HeaderName, LOCATION, RETRY_AFTER};
use reqwest::{Client, Response, StatusCode, redirect};
use seongbun_runtime::{Context, Env, Error, Kind, Result, blocking};
use texting_robots::Robot;
use tokio::sync::OnceCell;
use url::{Origin, Url};

use crate::address::Allowed;
use crate::page::Page;
use crate::stored::{fitted, stamp};

/// The name that robots.txt knows us by.
const AGENT: &str = "seongbun";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// For a page with its redirects and robots.txt. It is under the shortest interval.
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_PAGE_BYTES: usize = 8 << 20;
/// What RFC 9309 asks crawlers to read.
const MAX_ROBOTS_BYTES: usize = 500 << 10;
const MAX_REDIRECTS: usize = 5;
const ROBOTS_KEPT_FOR: TimeDelta = TimeDelta::hours(1);
const LONGEST_WAIT: TimeDelta = TimeDelta::days(7);

/// A site's robots.txt, and until when it is trusted.
type Known = (DateTime<Utc>, Arc<Robot>);

pub struct Fetcher {
    env: Env,
    allowed: Allowed,
    client: OnceCell<Client>,
    robots: Mutex<HashMap<Origin, Known>>,
}

/// Why there is no page, and when the site asked to be tried again.
pub struct Refusal {
    pub error: Error,
    pub retry_after: Option<DateTime<Utc>>,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self {
            error,
            retry_after: None,
        }
    }
}

fn header(response: &Response, name: HeaderName) -> Option<String> {
    Some(String::from_utf8_lossy(response.headers().get(name)?.as_bytes()).into_owned())
}

/// Where a response sends us on to.
fn redirect(response: &Response) -> Result<Option<Url>> {
    let location = header(response, LOCATION).filter(|_| response.status().is_redirection());
    location
        .map(|location| response.url().join(&location).context("a redirect"))
        .transpose()
}

/// Up to one piece more than `most` bytes.
async fn body(mut response: Response, most: usize) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    while content.len() <= most
        && let Some(chunk) = response
            .chunk()
            .await
            .map_err(reqwest::Error::without_url)?
    {
        content.extend_from_slice(&chunk);
    }
    Ok(content)
}

impl Fetcher {
    pub fn new(env: &Env) -> Self {
        let allowed = Allowed(env.settings.collector.allowed.as_slice().into());
        Self {
            env: env.clone(),
            allowed,
            client: OnceCell::new(),
            robots: Mutex::default(),
        }
    }

    pub async fn fetch(&self, url: &str) -> Result<Page, Refusal> {
        let fetched =
            tokio::time::timeout(TIMEOUT, self.follow(url.parse::<Url>().context("the URL")?))
                .await;
        fetched.map_err(|_| {
            Kind::Unavailable.error(format!("no whole page within {} s", TIMEOUT.as_secs()))
        })?
    }

    /// Each step of a redirect is checked as the first was.
    async fn follow(&self, mut url: Url) -> Result<Page, Refusal> {
        for _ in 0..=MAX_REDIRECTS {
            if !self.robots(&url).await?.allowed(url.as_str()) {
                return Err(Kind::Refused
                    .error("the site's robots.txt does not allow this page")
                    .into());
            }
            let response = self.get(&url).await?;
            if let Some(next) = redirect(&response)? {
                url = next;
                continue;
            }
            if !response.status().is_success() {
                return Err(self.refusal(&response, "the page"));
            }
            let content_type = fitted(&header(&response, CONTENT_TYPE).unwrap_or_default(), 255);
            let content = body(response, MAX_PAGE_BYTES).await?;
            if content.len() > MAX_PAGE_BYTES {
                return Err(Kind::TooLarge
                    .error(format!("the page is over {} MiB", MAX_PAGE_BYTES >> 20))
                    .into());
            }
            return Ok(Page {
                content,
                content_type,
            });
        }
        Err(Kind::Unavailable
            .error(format!("the page redirects over {MAX_REDIRECTS} times"))
            .into())
    }

    async fn robots(&self, url: &Url) -> Result<Arc<Robot>, Refusal> {
        self.allowed
            .url(url)
            .map_err(|cause| Kind::Refused.error(cause))?;
        let now = self.env.clock.now();
        let known = || self.robots.lock().unwrap_or_else(PoisonError::into_inner);
        known().retain(|_, (until, _)| now < *until);
        if let Some((_, robot)) = known().get(&url.origin()) {
            return Ok(robot.clone());
        }
        let rules = self
            .rules(url.join("/robots.txt").context("the URL")?)
            .await?;
        let robot = blocking(move || {
            Robot::new(AGENT, &rules)
                .map_err(|error| Kind::Invalid.error(format!("robots.txt: {error}")))
        });
        let robot = Arc::new(robot.await?);
        known().insert(url.origin(), (now + ROBOTS_KEPT_FOR, robot.clone()));
        Ok(robot)
    }

    /// By RFC 9309, a robots.txt that is not there allows all, and one that cannot be reached
    /// allows nothing.
    async fn rules(&self, mut url: Url) -> Result<Vec<u8>, Refusal> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.get(&url).await?;
            match (redirect(&response)?, response.status()) {
                (Some(next), _) => url = next,
                (_, status) if status.is_success() => {
                    return Ok(body(response, MAX_ROBOTS_BYTES).await?);
                }
                (_, status)
                    if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS =>
                {
                    return Err(self.refusal(&response, "robots.txt"));
                }
                _ => break,
            }
        }
        Ok(Vec::new())
    }

    async fn get(&self, url: &Url) -> Result<Response> {
        self.allowed
            .url(url)
            .map_err(|cause| Kind::Refused.error(cause))?;
        // A proxy would resolve names where the check cannot see them.
        let builder = || {
            Client::builder()
                .no_proxy()
                .dns_resolver(self.allowed.clone())
                .redirect(redirect::Policy::none())
        };
        let build = || async {
            builder()
                .user_agent(format!("{AGENT}/{}", env!("CARGO_PKG_VERSION")))
                .connect_timeout(CONNECT_TIMEOUT)
                .build()
        };
        let response = self
            .client
            .get_or_try_init(build)
            .await?
            .get(url.clone())
            .send()
            .await;
        response
            .map_err(reqwest::Error::without_url)
            .or_kind(Kind::Unavailable, url.host_str().unwrap_or_default())
    }

    fn refusal(&self, response: &Response, what: &str) -> Refusal {
        let now = self.env.clock.now();
        let wait =
            header(response, RETRY_AFTER).and_then(|text| match text.trim().parse::<u64>() {
                Ok(seconds) => Some(TimeDelta::seconds(
                    seconds.min(u32::MAX.into()).cast_signed(),
                )),
                Err(_) => Some(DateTime::parse_from_rfc2822(text.trim()).ok()?.to_utc() - now),
            });
        let retry_after = wait.map(|wait| now + wait.min(LONGEST_WAIT));
        let until = retry_after
            .map(|until| format!(", and asked for a wait until {}", stamp(until)))
            .unwrap_or_default();
        Refusal {
            error: Kind::Unavailable.error(format!("{what} answered {}{until}", response.status())),
            retry_after,
        }
    }
}
