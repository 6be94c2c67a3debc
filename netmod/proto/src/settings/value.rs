//! The kinds of value that a setting can have, and how each is read and written.

use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;

/// A type that a row of the table can have. `parse` reads back what `show` writes.
pub(super) trait Value: Sized {
    /// The valid choices, to follow "expected".
    const FORM: &'static str;
    /// Reads text that has no space at its ends.
    fn parse(text: &str) -> Option<Self>;
    fn show(&self) -> String;
}

impl<T: Value> Value for Option<T> {
    const FORM: &'static str = T::FORM;

    fn parse(text: &str) -> Option<Self> {
        if text.is_empty() { Some(None) } else { T::parse(text).map(Some) }
    }

    fn show(&self) -> String {
        self.as_ref().map(T::show).unwrap_or_default()
    }
}

/// In the table, `usize` is a number of bytes.
impl Value for usize {
    const FORM: &'static str = "a size up to 1 TiB, such as 4096, 64 KiB or 1.5 GB";

    fn parse(text: &str) -> Option<Self> {
        let size = text.parse::<ByteSize>().ok().filter(|size| *size <= ByteSize::tib(1))?;
        size.as_u64().try_into().ok()
    }

    fn show(&self) -> String {
        let (shift, unit) = [(30, "GiB"), (20, "MiB"), (10, "KiB")]
            .into_iter()
            .find(|&(shift, _)| *self != 0 && self.trailing_zeros() >= shift)
            .unwrap_or((0, "B"));
        format!("{} {unit}", self >> shift)
    }
}

impl Value for bool {
    const FORM: &'static str = "on or off; or yes or no, true or false, 1 or 0";

    fn parse(text: &str) -> Option<Self> {
        match text.to_ascii_lowercase().as_str() {
            "on" | "yes" | "y" | "true" | "1" => Some(true),
            "off" | "no" | "n" | "false" | "0" => Some(false),
            _ => None,
        }
    }

    fn show(&self) -> String {
        if *self { "on" } else { "off" }.into()
    }
}

impl Value for NonZeroU32 {
    const FORM: &'static str = "a whole number, 1 or more";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

/// Reads a time as users type it: `500us`, `2 ms`, `1.5H`, `1h 30min`, Slurm's `00:30:00` or `1-12`, or a bare
/// number of seconds.
///
/// # Errors
/// Gives the valid forms, for text that is no time or is over a year: any deadline made from the
/// result fits in an `Instant`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    Duration::parse(text.trim()).ok_or_else(|| format!("expected {}", Duration::FORM))
}

impl Value for Duration {
    const FORM: &'static str = "a time up to a year, such as 500 us, 2 ms, 30 s, 1h 30min or 01:30:00";

    fn parse(text: &str) -> Option<Self> {
        const YEAR: Duration = Duration::from_secs(366 * 24 * 3600);
        let time = match text.parse::<f64>() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) if text.contains([':', '-']) => parse_clock(text),
            // Lower case also keeps "5M" from meaning five months.
            Err(_) => humantime::parse_duration(&text.to_lowercase().replace(['µ', 'μ'], "u")).ok(),
        };
        time.filter(|time| *time <= YEAR)
    }

    fn show(&self) -> String {
        humantime::format_duration(*self).to_string()
    }
}

/// Slurm's forms: `minutes:seconds`, `hours:minutes:seconds`, and `days-hours[:minutes[:seconds]]`.
fn parse_clock(text: &str) -> Option<Duration> {
    let number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse::<u32>().ok())?;
    let (days, clock) = text.split_once('-').map_or((None, text), |(days, clock)| (Some(days), clock));
    let parts: Vec<_> = clock.split(':').map(number).collect::<Option<_>>()?;
    let units: &[u64] = match (days, parts.len()) {
        (None, 2) => &[60, 1],
        (_, 1..=3) => &[3600, 60, 1],
        _ => return None,
    };
    let seconds: u64 = parts.iter().zip(units).map(|(&part, unit)| u64::from(part) * unit).sum();
    Some(Duration::from_secs(u64::from(days.map_or(Some(0), number)?) * 24 * 3600 + seconds))
}

impl Value for String {
    const FORM: &'static str = "a name";

    fn parse(text: &str) -> Option<Self> {
        Some(text.into())
    }

    fn show(&self) -> String {
        self.clone()
    }
}

/// Reads a path as users type it. A shell leaves the `~` in `--option=~/path` as it is.
pub fn parse_path(text: &str) -> PathBuf {
    let below_home = std::path::Path::new(text).strip_prefix("~").ok();
    below_home.zip(std::env::home_dir()).map_or_else(|| text.into(), |(rest, home)| home.join(rest))
}

impl Value for PathBuf {
    const FORM: &'static str = "a path";

    fn parse(text: &str) -> Option<Self> {
        Some(parse_path(text))
    }

    fn show(&self) -> String {
        self.display().to_string()
    }
}

impl Value for Vec<PathBuf> {
    const FORM: &'static str =
        "paths with colons between; a backslash goes before a colon or backslash in a path, or a space at its ends";

    fn parse(text: &str) -> Option<Self> {
        // Each path, with its length up to the last character that is not bare space.
        let (mut paths, mut characters) = (vec![(String::new(), 0)], text.chars());
        while let Some(character) = characters.next() {
            let (path, len) = paths.last_mut()?;
            match character {
                ':' => paths.push((String::new(), 0)),
                _ if character.is_whitespace() => path.extend((*len > 0).then_some(character)),
                _ => {
                    path.push(if character == '\\' { characters.next()? } else { character });
                    *len = path.len();
                }
            }
        }
        Some(paths.iter().filter(|(_, len)| *len > 0).map(|(path, len)| parse_path(&path[..*len])).collect())
    }

    fn show(&self) -> String {
        let escaped = |path: &PathBuf| {
            let (name, mut text) = (path.show(), String::new());
            for (at, character) in name.char_indices() {
                let is_at_an_end = at == 0 || at + character.len_utf8() == name.len();
                if matches!(character, '\\' | ':') || (is_at_an_end && character.is_whitespace()) {
                    text.push('\\');
                }
                text.push(character);
            }
            text
        };
        // The last colon keeps a space at the end of a name from being trimmed.
        let text = self.iter().map(escaped).collect::<Vec<_>>().join(":");
        if text.ends_with(char::is_whitespace) { text + ":" } else { text }
    }
}

/// A way to reach a peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// `self`: the same process.
    Loopback,
    /// `shm`: shared memory on the same host.
    Shm,
    /// `ofi`: libfabric's connectionless endpoints.
    Ofi,
    /// `ofi-msg`: libfabric's connected endpoints.
    OfiMsg,
}

impl DeviceKind {
    /// Every device, in the order in which they are tried for a peer.
    pub const ALL: &[Self] = &[Self::Loopback, Self::Shm, Self::Ofi, Self::OfiMsg];

    /// The device's name in `NEMESIA_DEVICES`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Loopback => "self",
            Self::Shm => "shm",
            Self::Ofi => "ofi",
            Self::OfiMsg => "ofi-msg",
        }
    }
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A set of devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Devices(u8);

impl Devices {
    /// Whether `kind` is in the set.
    pub const fn contains(self, kind: DeviceKind) -> bool {
        self.0 & (1 << kind as u8) != 0
    }

    /// The members, in the order in which they are tried for a peer.
    pub fn iter(self) -> impl Iterator<Item = DeviceKind> {
        DeviceKind::ALL.iter().copied().filter(move |&kind| self.contains(kind))
    }
}

impl FromIterator<DeviceKind> for Devices {
    fn from_iter<I: IntoIterator<Item = DeviceKind>>(kinds: I) -> Self {
        Self(kinds.into_iter().fold(0, |set, kind| set | (1 << kind as u8)))
    }
}

impl fmt::Display for Devices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.iter().map(DeviceKind::name).collect::<Vec<_>>().join(","))
    }
}

impl Value for Devices {
    const FORM: &'static str = "one or more of self, shm, ofi and ofi-msg, with commas between";

    fn parse(text: &str) -> Option<Self> {
        text.to_ascii_lowercase()
            .replace('_', "-")
            .split(|c: char| c == ',' || c == ';' || c.is_whitespace())
            .filter(|word| !word.is_empty())
            .map(|word| DeviceKind::ALL.iter().copied().find(|kind| kind.name() == word))
            .collect::<Option<Self>>()
            .filter(|set| set.0 != 0)
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

/// Who matches the messages that come over the network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Matching {
    /// `auto`: whichever suits the provider.
    Auto,
    /// `provider`: libfabric's provider, for the receives that it can take.
    Provider,
    /// `own`: the channel.
    Own,
}

impl fmt::Display for Matching {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Provider => "provider",
            Self::Own => "own",
        })
    }
}

impl Value for Matching {
    const FORM: &'static str = "auto, provider or own";

    fn parse(text: &str) -> Option<Self> {
        [Self::Auto, Self::Provider, Self::Own].into_iter().find(|choice| choice.show().eq_ignore_ascii_case(text))
    }

    fn show(&self) -> String {
        self.to_string()
    }
}
