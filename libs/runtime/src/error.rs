//! One error type, mapped once to gRPC and once to HTTP.

use std::any::Any;
use std::fmt::{self, Display};

use axum::response::IntoResponse;
use http::StatusCode;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a tonic handler returns.
pub type Rpc<T> = Result<tonic::Response<T>, Status>;

/// What the caller should do about an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Mend the request, the file or the setting.
    Invalid,
    /// Send less at a time.
    TooLarge,
    /// Ask for something that exists.
    NotFound,
    /// A guard said no. A person must look, and then mend the data or confirm.
    Refused,
    /// Other work is in the way. Try again when that has ended.
    Busy(Conflict),
    /// A server did not answer. Try again.
    Unavailable,
    /// Slow down, and try again.
    Overloaded,
    /// Send a valid token.
    Unauthenticated,
    /// Send a token that may do this.
    Denied,
    /// Someone asked for the work to stop.
    Cancelled,
    /// Read the message. Running again is always safe.
    Internal,
}

/// What kind of other work is in the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// Another has the lease, so this work did not begin.
    LeaseHeld,
    /// Another has taken the lease over. This work may write nothing more, and speak for nothing.
    LeaseLost,
    /// Another writer changed a table. This work still has whatever lease it had.
    TableChanged,
}

/// The domain of the `google.rpc.ErrorInfo` that carries a conflict.
const ERROR_DOMAIN: &str = "seongbun";

impl Conflict {
    pub fn error(self, message: impl Display) -> Error {
        Kind::Busy(self).error(message)
    }

    fn reason(self) -> &'static str {
        match self {
            Self::LeaseHeld => "LEASE_HELD",
            Self::LeaseLost => "LEASE_LOST",
            Self::TableChanged => "TABLE_CHANGED",
        }
    }

    /// A service of an earlier release gives no reason.
    fn of(status: &Status) -> Self {
        let reason = status
            .get_details_error_info()
            .map(|info| info.reason)
            .unwrap_or_default();
        [Self::LeaseLost, Self::TableChanged]
            .into_iter()
            .find(|conflict| conflict.reason() == reason)
            .unwrap_or(Self::LeaseHeld)
    }
}

impl Kind {
    pub fn error(self, message: impl Display) -> Error {
        Error {
            kind: self,
            message: message.to_string(),
            field: None,
        }
    }

    fn codes(self) -> (Code, StatusCode) {
        match self {
            Self::Invalid => (Code::InvalidArgument, StatusCode::UNPROCESSABLE_ENTITY),
            Self::TooLarge => (Code::OutOfRange, StatusCode::PAYLOAD_TOO_LARGE),
            Self::NotFound => (Code::NotFound, StatusCode::NOT_FOUND),
            Self::Refused => (Code::FailedPrecondition, StatusCode::CONFLICT),
            Self::Busy(_) => (Code::Aborted, StatusCode::CONFLICT),
            Self::Unavailable => (Code::Unavailable, StatusCode::SERVICE_UNAVAILABLE),
            Self::Overloaded => (Code::ResourceExhausted, StatusCode::TOO_MANY_REQUESTS),
            Self::Unauthenticated => (Code::Unauthenticated, StatusCode::UNAUTHORIZED),
            Self::Denied => (Code::PermissionDenied, StatusCode::FORBIDDEN),
            Self::Cancelled => (Code::Cancelled, StatusCode::SERVICE_UNAVAILABLE),
            Self::Internal => (Code::Internal, StatusCode::INTERNAL_SERVER_ERROR),
        }
    }

    fn of(status: &Status) -> Self {
        match status.code() {
            Code::InvalidArgument => Self::Invalid,
            Code::OutOfRange => Self::TooLarge,
            Code::NotFound => Self::NotFound,
            Code::FailedPrecondition => Self::Refused,
            Code::Aborted => Self::Busy(Conflict::of(status)),
            Code::ResourceExhausted => Self::Overloaded,
            Code::Unauthenticated => Self::Unauthenticated,
            Code::PermissionDenied => Self::Denied,
            Code::Cancelled => Self::Cancelled,
            Code::Internal => Self::Internal,
            // Services of ours send no other code, so it comes from the network between.
            _ => Self::Unavailable,
        }
    }
}

/// Any library's error becomes one with `?`. For that, it cannot itself be a `std::error::Error`.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    field: Option<&'static str>,
}

impl Error {
    /// A bad field of a request. gRPC callers find its name in the `BadRequest` details.
    pub fn field(field: &'static str, problem: impl Display) -> Self {
        Self {
            kind: Kind::Invalid,
            message: format!("{field}: {problem}"),
            field: Some(field),
        }
    }

    /// Whether it was made by [`Self::field`] for this field.
    pub fn is_about(&self, field: &str) -> bool {
        self.field == Some(field)
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        if let Some(status) = (&error as &dyn Any).downcast_ref::<Status>() {
            return Kind::of(status).error(match status.message() {
                "" => status.code().description(),
                message => message,
            });
        }
        let mut message = error.to_string();
        for cause in
            std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string)
        {
            // DuckDB gives every error the same empty cause.
            if !message.contains(&cause) && !cause.ends_with("Unknown error code") {
                message = format!("{message}: {cause}");
            }
        }
        Kind::Internal.error(message)
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let (code, _) = error.kind.codes();
        let details = match (error.kind, error.field) {
            (Kind::Busy(conflict), _) => {
                ErrorDetails::with_error_info(conflict.reason(), ERROR_DOMAIN, [])
            }
            (_, Some(field)) => ErrorDetails::with_bad_request_violation(field, &error.message),
            (_, None) => return Self::new(code, error.message),
        };
        Self::with_error_details(code, error.message, details)
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> axum::response::Response {
        let (_, status) = self.kind.codes();
        let body = serde_json::json!({ "detail": self.message });
        (status, axum::Json(body)).into_response()
    }
}

/// Says what was being done when an error came.
pub trait Context<T> {
    fn context(self, doing: impl Display) -> Result<T>;

    /// Also says what kind of error it is, which a library cannot know.
    fn or_kind(self, kind: Kind, doing: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn context(self, doing: impl Display) -> Result<T> {
        self.map_err(Into::into).map_err(|error| Error {
            message: format!("{doing}: {error}"),
            ..error
        })
    }

    fn or_kind(self, kind: Kind, doing: impl Display) -> Result<T> {
        self.context(doing).map_err(|error| Error { kind, ..error })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conflict_keeps_its_kind_across_grpc() {
        for conflict in [
            Conflict::LeaseHeld,
            Conflict::LeaseLost,
            Conflict::TableChanged,
        ] {
            let sent = Status::from(conflict.error("in the way"));
            assert_eq!(sent.code(), Code::Aborted);
            assert_eq!(Error::from(sent).kind, Kind::Busy(conflict));
        }
    }
}
