//! An endpoint's URL: where it listens, and the secret that admits a caller.

use std::{fmt, net::SocketAddr, str::FromStr};

use super::invalid;
use crate::{Error, Result};

const SCHEME: &str = "nemesia://";

/// `nemesia://ADDRESS:PORT/SECRET`, where the secret is 32 hexadecimal digits.
///
/// Whoever has it can connect, so pass it on as you would a password. `Display` shows the secret; `Debug` and error
/// messages do not. Parsing ignores letter case and surrounding white space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Url {
    pub(super) address: SocketAddr,
    pub(super) secret: [u8; 16],
}

impl Url {
    /// The longest text that is parsed, in bytes.
    pub(super) const MAX_LEN: usize = 256;

    /// Where the endpoint listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl FromStr for Url {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let malformed = |why: &str| invalid(format_args!("malformed URL: {why}; expected {SCHEME}ADDRESS:PORT/SECRET"));
        if text.len() > Self::MAX_LEN {
            return Err(malformed("it is longer than 256 bytes"));
        }
        let text = text.trim().to_ascii_lowercase();
        let rest = text.strip_prefix(SCHEME).ok_or_else(|| malformed("the scheme is wrong or missing"))?;
        let (address, digits) = rest.split_once('/').ok_or_else(|| malformed("the secret is missing"))?;
        let address: SocketAddr =
            address.parse().map_err(|_| malformed("the address is not a numeric IP address with a port"))?;
        if address.port() == 0 || address.ip().is_unspecified() {
            return Err(malformed("the address or the port is zero"));
        }
        let mut secret = [0; 16];
        hex::decode_to_slice(digits, &mut secret).map_err(|_| malformed("the secret is not 32 hexadecimal digits"))?;
        Ok(Self { address, secret })
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{SCHEME}{}/{}", self.address, hex::encode(self.secret))
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{SCHEME}{}/...", self.address)
    }
}
