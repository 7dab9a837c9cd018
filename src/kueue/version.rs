//! A Kueue release number, and what differs between releases.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version([u32; 3]);

#[derive(Debug, thiserror::Error)]
#[error("is not a release number such as v0.19.2")]
pub struct NotAVersion;

impl Version {
    /// What the image carries, oldest first. Never take one off: a cluster that runs it needs it to be repaired.
    pub const SHIPPED: [Self; 3] = [Self::OLDEST, Self([0, 17, 8]), Self::DEFAULT];

    /// For a new install.
    pub const DEFAULT: Self = Self([0, 19, 2]);

    /// Also what a Kueue is taken for whose image shows no release.
    pub const OLDEST: Self = Self([0, 17, 0]);

    /// The version in an image's tag.
    pub fn of_image(image: &str) -> Option<Self> {
        image.split('@').next()?.rsplit_once(':')?.1.split(['-', '+']).next()?.parse().ok()
    }

    pub fn is_older_minor_than(self, other: Self) -> bool {
        let (Self([major, minor, _]), Self([other_major, other_minor, _])) = (self, other);
        (major, minor) < (other_major, other_minor)
    }

    pub fn serves_v1beta2(self) -> bool {
        self >= Self([0, 15, 0])
    }

    /// The newest release that the tests run, if this one is of a later minor release.
    pub fn beyond_tested(self) -> Option<Self> {
        Self::DEFAULT.is_older_minor_than(self).then_some(Self::DEFAULT)
    }

    /// The patch release to move to, if any user can crash this one. Earlier patches fixed only some of the ways.
    pub fn crash_fixed_in(self) -> Option<Self> {
        let fixed = Self([0, 17, 8]);
        (Self::OLDEST..fixed).contains(&self).then_some(fixed)
    }

    /// Earlier releases admit work with resource claims as if it had none, unless a feature gate is on.
    pub fn counts_claims_by_default(self) -> bool {
        self >= Self([0, 18, 0])
    }

    /// Earlier releases give an elastic job's pods no scheduling gate, unless a feature gate is on.
    pub fn gates_elastic_jobs_by_default(self) -> bool {
        self >= Self([0, 18, 0])
    }

    /// Whether it holds against a flavor what work asks of the label keys of the flavor's siblings.
    pub fn tests_sibling_keys(self) -> bool {
        self <= Self::OLDEST
    }

    /// Whether it looks at waiting work again when a flavor loses a taint.
    pub fn follows_flavor_taints(self) -> bool {
        self >= Self([0, 19, 2])
    }

    /// Whether work that loses a flavor to other work in the same cycle goes on to the next flavor.
    pub fn resumes_flavor_search(self) -> bool {
        self >= Self([0, 19, 1])
    }

    pub fn has_concurrent_admission(self) -> bool {
        self >= Self([0, 18, 0])
    }

    pub fn knows_old_claims_gate(self) -> bool {
        self < Self([0, 19, 0])
    }

    /// Earlier releases exit when they see the key `quotaCheckStrategy`, or pass it over.
    pub fn has_quota_check_strategy(self) -> bool {
        self >= Self([0, 19, 0])
    }

    /// From v0.19 gang scheduling is on unless a feature gate turns it off. Earlier releases exit
    /// when they see that gate.
    pub fn waits_for_pods_by_default(self) -> bool {
        self >= Self([0, 19, 0])
    }
}

impl FromStr for Version {
    type Err = NotAVersion;

    fn from_str(text: &str) -> Result<Self, NotAVersion> {
        let number = |part: &str| if part.starts_with('+') { None } else { part.parse().ok() };
        let parts: Option<Vec<u32>> = text.strip_prefix('v').unwrap_or(text).split('.').map(number).collect();
        parts.and_then(|parts| parts.try_into().ok()).map(Self).ok_or(NotAVersion)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self([major, minor, patch]) = self;
        write!(f, "v{major}.{minor}.{patch}")
    }
}

impl TryFrom<String> for Version {
    type Error = NotAVersion;

    fn try_from(text: String) -> Result<Self, NotAVersion> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn the_shipped_releases_are_those_that_the_image_is_built_from() {
        let pins = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tools/kueue")).unwrap();
        let mut pinned: Vec<Version> =
            pins.map(|pin| pin.unwrap().file_name().to_str().unwrap().parse().unwrap()).collect();
        pinned.sort();
        assert_eq!(pinned, Version::SHIPPED);
    }
}
