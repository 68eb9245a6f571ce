//! Which addresses a source may be at. The check is on the address that the connection then uses.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use ip_network::IpNetwork;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// Public addresses, and those in these networks.
#[derive(Clone)]
pub struct Allowed(pub Arc<[IpNetwork]>);

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => IpNetwork::from(address).is_global() && !address.is_multicast(),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            // Teredo, and what else the IETF keeps for protocols.
            [0x2001, 0..0x200, ..] => false,
            [first, ..] => first >> 13 == 1 && IpNetwork::from(address).is_global(),
        },
    }
}

impl Allowed {
    fn address(&self, address: IpAddr) -> Result<(), String> {
        let address = address.to_canonical();
        if is_public(address) || self.0.iter().any(|network| network.contains(address)) {
            return Ok(());
        }
        Err(format!(
            "{address} is a private or link-local address. To allow it, add it to collector_allow"
        ))
    }

    /// A host's name is checked when it is resolved.
    pub fn url(&self, url: &Url) -> Result<(), String> {
        match url.host() {
            _ if !matches!(url.scheme(), "http" | "https") => Err(format!(
                "only http and https are fetched, not {}",
                url.scheme()
            )),
            Some(Host::Ipv4(address)) => self.address(address.into()),
            Some(Host::Ipv6(address)) => self.address(address.into()),
            _ => Ok(()),
        }
    }
}

impl Resolve for Allowed {
    fn resolve(&self, name: Name) -> Resolving {
        let allowed = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let (good, bad): (Vec<_>, Vec<_>) =
                found.partition(|socket| allowed.address(socket.ip()).is_ok());
            if good.is_empty() {
                bad.iter()
                    .try_for_each(|socket| allowed.address(socket.ip()))?;
            }
            Ok(Box::new(good.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(url: &str, networks: &[&str]) -> bool {
        let allowed = Allowed(
            networks
                .iter()
                .map(|network| network.parse().unwrap())
                .collect(),
        );
        allowed.url(&url.parse().unwrap()).is_ok()
    }

    #[test]
    fn only_public_addresses_pass_however_they_are_spelled() {
        for host in [
            "127.0.0.1",
            "0x7f.1",
            "2130706433",
            "0.0.0.0",
            "10.1.2.3",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.1.1",
            "100.64.0.1",
            "224.0.0.1",
            "[::1]",
            "[::]",
            "[fe80::1]",
            "[fd00::1]",
            "[::ffff:10.0.0.1]",
            "[::10.0.0.1]",
            "[64:ff9b::a00:1]",
            "[2002:a00:1::]",
            "[2001::1]",
            "[ff0e::1]",
        ] {
            assert!(!passes(&format!("http://{host}/"), &[]), "{host}");
        }
        assert!(passes("https://93.184.216.34/", &[]) && passes("https://[2606:2800::1]/", &[]));
        assert!(!passes("ftp://93.184.216.34/", &[]) && !passes("file:///page.html", &[]));
    }

    #[test]
    fn an_allowed_network_opens_itself_and_no_other() {
        assert!(
            passes("http://10.1.2.3/", &["10.1.0.0/16"])
                && passes("http://[::ffff:10.1.2.3]/", &["10.1.0.0/16"])
        );
        assert!(!passes("http://10.2.0.1/", &["10.1.0.0/16"]));
    }

    #[tokio::test]
    async fn a_name_is_checked_by_what_it_resolves_to() {
        let resolve = |networks: Vec<IpNetwork>| {
            Allowed(networks.into()).resolve("localhost".parse().unwrap())
        };
        assert!(
            resolve(vec![])
                .await
                .err()
                .unwrap()
                .to_string()
                .contains("collector_allow")
        );
        assert!(
            resolve(vec!["127.0.0.0/8".parse().unwrap()])
                .await
                .unwrap()
                .all(|socket| socket.is_ipv4())
        );
    }
}
