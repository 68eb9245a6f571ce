//! Who may call what, and how often.

use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use crate::{Kind, Result};

const SHORTEST_SECRET: usize = 16;
const DEFAULT_READ_RATE: f64 = 1000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Health checks and the console's own files, which hold no data.
    Anyone,
    /// `Normalize`, dq-api's queries and reflection.
    Read,
    Write,
}

impl Role {
    /// The role that a path needs. A path that is not named here needs the most.
    pub fn needed_for(path: &str) -> Self {
        const OPEN: [&str; 2] = ["/grpc.health.v1.Health/", "/console/"];
        const READ: [&str; 9] = [
            "/seongbun.normalizer.v1.NormalizerService/",
            "/seongbun.normalizer.v1.MarketService/",
            "/seongbun.dq_api.v1.QualityService/",
            "/seongbun.dq_api.v1.CatalogueService/",
            "/seongbun.dq_api.v1.ConsoleService/",
            "/grpc.reflection.",
            "/dq/",
            "/v1/",
            "/openapi.json",
        ];
        match path {
            "/" | "/console" | "/health" | "/collector/health" => Self::Anyone,
            "/metrics" => Self::Read,
            _ if OPEN.iter().any(|prefix| path.starts_with(prefix)) => Self::Anyone,
            _ if READ.iter().any(|prefix| path.starts_with(prefix)) => Self::Read,
            _ => Self::Write,
        }
    }
}

/// The tokens that a service accepts:
/// `team:read|write:secret[:requests per second]`, comma-separated.
#[derive(Clone, Default)]
pub struct Tokens(Vec<Arc<Token>>);

struct Token {
    team: String,
    role: Role,
    /// Hashes compare in constant time.
    secret: blake3::Hash,
    rate: f64,
    /// The requests that may be made at once, and when that was worked out.
    allowance: Mutex<(f64, Instant)>,
}

impl std::fmt::Debug for Tokens {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_list()
            .entries(self.0.iter().map(|token| &token.team))
            .finish()
    }
}

impl FromStr for Tokens {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(index, entry): (usize, &str)| {
            Token::parse(entry).map(Arc::new).ok_or_else(|| {
                let form = "team:read|write:secret[:requests per second]";
                format!(
                    "entry {} is not {form}, with a secret of {SHORTEST_SECRET} characters or more",
                    index + 1
                )
            })
        };
        let entries = text
            .split([',', '\n'])
            .map(str::trim)
            .filter(|entry| !entry.is_empty());
        entries
            .enumerate()
            .map(parse)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl Tokens {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The team whose token a request has.
    pub fn team(&self, authorization: Option<&str>) -> Option<&str> {
        Some(&self.presented_in(authorization)?.team)
    }

    /// Whether a request has a write token.
    pub fn may_write(&self, authorization: Option<&str>) -> bool {
        self.presented_in(authorization)
            .is_some_and(|token| token.role == Role::Write)
    }

    fn presented_in(&self, authorization: Option<&str>) -> Option<&Arc<Token>> {
        let (scheme, secret) = authorization?.split_once(' ')?;
        let hash = blake3::hash(secret.trim().as_bytes());
        let token = self.0.iter().find(|token| token.secret == hash);
        token.filter(|_| scheme.eq_ignore_ascii_case("bearer"))
    }

    /// The caller's role, if it may make this request now. With no tokens, everyone may do all.
    pub fn admit(&self, authorization: Option<&str>, needed: Role) -> Result<Role> {
        if needed == Role::Anyone {
            return Ok(Role::Anyone);
        }
        if self.is_empty() {
            return Ok(needed);
        }
        let Some(token) = self.presented_in(authorization) else {
            return Err(
                Kind::Unauthenticated.error("send a valid token as `authorization: Bearer TOKEN`")
            );
        };
        if token.role < needed {
            return Err(Kind::Denied.error(format!("the token of {} may only read", token.team)));
        }
        if !token.spend() {
            return Err(Kind::Overloaded.error(format!(
                "{} is over {} requests a second",
                token.team, token.rate
            )));
        }
        Ok(token.role)
    }
}

impl Token {
    fn parse(entry: &str) -> Option<Self> {
        let mut fields = entry.split(':');
        let team = fields.next()?;
        let role = fields.next()?;
        let secret = fields.next()?;
        let (role, default_rate) = match role {
            "read" => (Role::Read, DEFAULT_READ_RATE),
            "write" => (Role::Write, f64::MAX),
            _ => return None,
        };
        let rate = fields
            .next()
            .map_or(Some(default_rate), |rate| rate.parse().ok())?;
        (secret.len() >= SHORTEST_SECRET && rate >= 1.0 && fields.next().is_none()).then(|| Self {
            team: team.to_owned(),
            role,
            secret: blake3::hash(secret.as_bytes()),
            rate,
            allowance: Mutex::new((rate, Instant::now())),
        })
    }

    /// A token bucket that holds one second's worth.
    fn spend(&self) -> bool {
        let mut allowance = self
            .allowance
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let left = self
            .rate
            .min(allowance.0 + allowance.1.elapsed().as_secs_f64() * self.rate);
        let allowed = left >= 1.0;
        *allowance = (if allowed { left - 1.0 } else { left }, Instant::now());
        allowed
    }
}
