//! The nodes' links over a NATS broker. No message here may hold the URL, which can have a secret.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use purview::cluster::NatsLink;
use purview::cluster::async_nats::{Client, ConnectErrorKind, ConnectOptions, ServerAddr};
use tokio::runtime::{self, Runtime};

use crate::Failure;

const PATIENCE: Duration = Duration::from_secs(3);
/// The client's own delay grows to two leases.
const RECONNECT_DELAY: Duration = Duration::from_millis(100);
const BAD_URL: &str = "--nats takes nats://[USER:PASSWORD@]HOST[:PORT], or the same with tls://; \
    percent-encode any punctuation in the user and the password";

#[derive(Debug, PartialEq)]
enum Credential {
    None,
    Token(String),
    Password { user: String, password: String },
}

pub struct Broker {
    /// It has no credential, so that the client's errors cannot show one.
    address: ServerAddr,
    credential: Credential,
}

impl Broker {
    pub fn from_url(url: &str) -> Result<Self, Failure> {
        let mut url = url.parse::<ServerAddr>().map_err(|_| BAD_URL)?.into_inner();
        // A bare `/`, `?` or `#` in a password ends the host early, and the user is taken for it.
        let ends_at_port =
            matches!(url.path(), "" | "/") && url.query().is_none() && url.fragment().is_none();
        if !ends_at_port || !url.has_host() || !matches!(url.scheme(), "nats" | "tls") {
            return Err(BAD_URL.into());
        }
        let credential = match (url.username(), url.password()) {
            ("", None) => Credential::None,
            (token, None) => Credential::Token(decode(token)?),
            (user, Some(password)) => {
                Credential::Password { user: decode(user)?, password: decode(password)? }
            }
        };
        url.set_password(None).map_err(|()| BAD_URL)?;
        url.set_username("").map_err(|()| BAD_URL)?;
        Ok(Self { address: ServerAddr::from_url(url)?, credential })
    }

    /// Each link has a client of its own. They work for as long as the runtime is kept.
    pub fn links(&self, count: u16) -> Result<(Runtime, Vec<NatsLink>), Failure> {
        let runtime =
            runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        match runtime.block_on(self.join(count)) {
            Ok(links) => Ok((runtime, links)),
            Err(cause) => {
                // Dropping it would wait for a name lookup that has hung.
                runtime.shutdown_background();
                Err(cause)
            }
        }
    }

    async fn join(&self, count: u16) -> Result<Vec<NatsLink>, Failure> {
        // Two demos on one subject would be one cluster, in which every id was spawned twice.
        let subject = format!("purview-demo.{:016x}", RandomState::new().hash_one(()));
        let mut links = Vec::new();
        for _ in 0..count {
            links.push(NatsLink::new(self.connect().await?, &subject).await?);
        }
        Ok(links)
    }

    async fn connect(&self) -> Result<Client, String> {
        let options = ConnectOptions::new().reconnect_delay_callback(|_| RECONNECT_DELAY);
        // The client ignores a credential in its URL.
        let options = match &self.credential {
            Credential::None => options,
            Credential::Token(token) => options.token(token.clone()),
            Credential::Password { user, password } => {
                options.user_and_password(user.clone(), password.clone())
            }
        };
        let broker = format!("the broker at {}", self.address.as_url_str());
        match tokio::time::timeout(PATIENCE, options.connect(self.address.clone())).await {
            Ok(Ok(client)) => Ok(client),
            Ok(Err(error)) if error.kind() == ConnectErrorKind::AuthorizationViolation => {
                if self.credential == Credential::None {
                    Err(format!("{broker} needs a credential: put USER:PASSWORD@ before its host"))
                } else {
                    Err(format!("{broker} refused the credential"))
                }
            }
            Ok(Err(error)) => Err(format!("cannot reach {broker}: {error}")),
            Err(_) => Err(format!("cannot reach {broker}: no answer in {PATIENCE:?}")),
        }
    }
}

fn decode(text: &str) -> Result<String, Failure> {
    Ok(percent_decode_str(text).decode_utf8().map_err(|_| BAD_URL)?.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_is_decoded_and_taken_out_of_the_address() {
        let password = Credential::Password { user: "ann".into(), password: "a/b@c".into() };
        for (url, credential) in [
            ("127.0.0.1:9", Credential::None),
            ("nats://s3cret@127.0.0.1:9", Credential::Token("s3cret".into())),
            ("nats://ann:a%2Fb%40c@127.0.0.1:9", password),
        ] {
            let broker = Broker::from_url(url).unwrap();
            assert_eq!(broker.address.as_url_str(), "nats://127.0.0.1:9");
            assert_eq!(broker.credential, credential);
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_being_shown() {
        for url in [
            "",
            "http://127.0.0.1",
            "ws://127.0.0.1",
            "nats://ann:s3cret@127.0.0.1:port",
            "nats://ann:12/34@127.0.0.1",
            "nats://ann:12#34@127.0.0.1",
            "nats://ann:%ff@127.0.0.1",
        ] {
            assert_eq!(Broker::from_url(url).err().unwrap().to_string(), BAD_URL, "{url}");
        }
    }
}
