//! Who may look.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};

use super::InspectorOptions;
use crate::error::{Error, ErrorKind, Result};

pub(super) type Refusal = (StatusCode, &'static str);

pub(super) fn validate(options: &InspectorOptions) -> Result<()> {
    let is_strong = |token: &str| {
        token.len() >= 16
            && token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let message = match &options.token {
        Some(token) if !is_strong(token) => {
            "the inspector's token must be at least 16 letters, digits, - or _".into()
        }
        None if !options.address.ip().is_loopback() => format!(
            "the inspector reveals the whole world, so listening on {} needs a token",
            options.address
        ),
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::InvalidConfig, message))
}

/// Keeps other web pages out. Only a request that `reveals` the world needs the token.
pub(super) fn check(
    headers: &HeaderMap,
    token: Option<&str>,
    reveals: bool,
) -> Result<(), Refusal> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or(""));
    let host = text(header::HOST).unwrap_or("");
    // Another site can point its own name at loopback, but it cannot know a token.
    if token.is_none() && !is_loopback(host) {
        return Err((
            StatusCode::FORBIDDEN,
            "the Host header must be localhost or a loopback address",
        ));
    }
    if text(header::ORIGIN)
        .is_some_and(|origin| origin.split_once("://").map(|parts| parts.1) != Some(host))
    {
        return Err((StatusCode::FORBIDDEN, "requests from other origins are refused"));
    }
    let given =
        text(header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer ")).unwrap_or("");
    match token {
        Some(token)
            if reveals
                && !constant_time_eq::constant_time_eq(token.as_bytes(), given.as_bytes()) =>
        {
            Err((
                StatusCode::UNAUTHORIZED,
                "the token is missing or wrong; open the address with its #token= part",
            ))
        }
        _ => Ok(()),
    }
}

/// Any port will do, since a tunnel may change it.
fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host();
        name.eq_ignore_ascii_case("localhost")
            || name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}
