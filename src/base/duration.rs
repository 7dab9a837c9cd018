//! Go durations such as `10m` or `1h30m`.

use std::fmt;

/// A duration with the text that it was written as, for messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Duration {
    text: String,
    value: std::time::Duration,
}

impl Duration {
    /// What [`Self::parse`] takes: one or more numbers, each with a unit.
    pub const PATTERN: &str = "^([0-9]+([.][0-9]+)?[smh])+$";

    /// Written in the largest unit that holds it whole.
    pub fn seconds(seconds: u64) -> Self {
        let text = match (seconds % 3600, seconds % 60) {
            (0, _) => format!("{}h", seconds / 3600),
            (_, 0) => format!("{}m", seconds / 60),
            _ => format!("{seconds}s"),
        };
        Self { text, value: std::time::Duration::from_secs(seconds) }
    }

    pub fn minutes(minutes: u64) -> Self {
        Self::seconds(minutes * 60)
    }

    pub fn parse(text: &str) -> Option<Self> {
        if text.contains('d') { None } else { Self::parse_with_days(text) }
    }

    /// Go has no unit for days, so Kubernetes and Kueue never get one of these.
    pub fn parse_with_days(text: &str) -> Option<Self> {
        let is_unit = |c: char| c.is_ascii_alphabetic();
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
        let mut rest = text;
        let mut value = std::time::Duration::ZERO;
        loop {
            let (number, tail) = rest.split_at(rest.find(is_unit)?);
            let (unit, tail) = tail.split_at(tail.find(|c| !is_unit(c)).unwrap_or(tail.len()));
            if !number.splitn(2, '.').all(is_digits) {
                return None;
            }
            let unit_seconds = match unit {
                "s" => 1.0,
                "m" => 60.0,
                "h" => 3600.0,
                "d" => 86_400.0,
                _ => return None,
            };
            let seconds = number.parse::<f64>().ok()? * unit_seconds;
            value = value.checked_add(std::time::Duration::try_from_secs_f64(seconds).ok()?)?;
            if tail.is_empty() {
                return Some(Self { text: text.to_owned(), value });
            }
            rest = tail;
        }
    }

    pub fn value(&self) -> std::time::Duration {
        self.value
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_add_up() {
        for (text, seconds) in [("10m", 600), ("1h30m", 5400), ("1.5h", 5400), ("90s", 90)] {
            assert_eq!(Duration::parse(text).unwrap().value().as_secs(), seconds, "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "10", "1d", "-5m", "5m0", "m", "1.m", ".5m", "1.2.3m", "10 m", "1e3s", "5µs"] {
            assert_eq!(Duration::parse(text), None, "{text}");
        }
        assert_eq!(Duration::parse(&format!("{}h", "9".repeat(400))), None);
    }

    #[test]
    fn a_duration_survives_any_text() {
        crate::testing::for_any_text(&["10m", "1.5h30m", "2d12h", "18446744073709551615s"], |bytes| {
            let text = String::from_utf8_lossy(bytes);
            if let Some(duration) = Duration::parse_with_days(&text) {
                assert!(text.chars().all(|sign| "0123456789.smhd".contains(sign)) && duration.to_string() == text);
                let whole = Duration::seconds(duration.value().as_secs());
                assert!(whole.value().as_secs() > 1 << 50 || Duration::parse(&whole.to_string()) == Some(whole));
            }
        });
    }
}
