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
    /// Other work holds the lease, or took it over. Try again when that has ended.
    Busy,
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

const CODES: [(Kind, Code, StatusCode); 11] = [
    (
        Kind::Internal,
        Code::Internal,
        StatusCode::INTERNAL_SERVER_ERROR,
    ),
    (
        Kind::Invalid,
        Code::InvalidArgument,
        StatusCode::UNPROCESSABLE_ENTITY,
    ),
    (
        Kind::TooLarge,
        Code::OutOfRange,
        StatusCode::PAYLOAD_TOO_LARGE,
    ),
    (Kind::NotFound, Code::NotFound, StatusCode::NOT_FOUND),
    (
        Kind::Refused,
        Code::FailedPrecondition,
        StatusCode::CONFLICT,
    ),
    (Kind::Busy, Code::Aborted, StatusCode::CONFLICT),
    (
        Kind::Unavailable,
        Code::Unavailable,
        StatusCode::SERVICE_UNAVAILABLE,
    ),
    (
        Kind::Overloaded,
        Code::ResourceExhausted,
        StatusCode::TOO_MANY_REQUESTS,
    ),
    (
        Kind::Unauthenticated,
        Code::Unauthenticated,
        StatusCode::UNAUTHORIZED,
    ),
    (Kind::Denied, Code::PermissionDenied, StatusCode::FORBIDDEN),
    (
        Kind::Cancelled,
        Code::Cancelled,
        StatusCode::SERVICE_UNAVAILABLE,
    ),
];

impl Kind {
    pub fn error(self, message: impl Display) -> Error {
        Error {
            kind: self,
            message: message.to_string(),
            field: None,
        }
    }

    fn codes(self) -> (Code, StatusCode) {
        let (_, grpc, http) = CODES
            .into_iter()
            .find(|(kind, ..)| *kind == self)
            .unwrap_or(CODES[0]);
        (grpc, http)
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
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl<E: std::error::Error + 'static> From<E> for Error {
    fn from(error: E) -> Self {
        if let Some(status) = (&error as &dyn Any).downcast_ref::<Status>() {
            let known = CODES
                .into_iter()
                .find(|(_, code, _)| *code == status.code());
            let kind = known.map_or(Kind::Unavailable, |(kind, ..)| kind);
            return kind.error(if status.message().is_empty() {
                status.code().description()
            } else {
                status.message()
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
        match error.field {
            Some(field) => {
                let details = ErrorDetails::with_bad_request_violation(field, &error.message);
                Self::with_error_details(code, error.message, details)
            }
            None => Self::new(code, error.message),
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> axum::response::Response {
        (
            self.kind.codes().1,
            axum::Json(serde_json::json!({ "detail": self.message })),
        )
            .into_response()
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
