//! AWS instance types with accelerators, from `aws-instance-types.tsv`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::accelerator;

static TABLE: LazyLock<BTreeMap<&'static str, InstanceType>> = LazyLock::new(|| {
    let rows = include_str!("aws-instance-types.tsv").lines().filter_map(InstanceType::parse);
    rows.map(|row| (row.name, row)).collect()
});

#[derive(Debug)]
pub struct InstanceType {
    pub name: &'static str,
    pub vendor: &'static str,
    pub model: &'static str,
    pub devices: u64,
    cores_each: u64,
    pub device_mebibytes: u64,
    pub cpus: u64,
    pub mebibytes: u64,
    pub arch: &'static str,
}

impl InstanceType {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TABLE.values()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        TABLE.get(name)
    }

    /// How much of `resource` one instance advertises, before any sharing.
    pub fn units(&self, resource: &str) -> u64 {
        match resource {
            accelerator::NEURON_CORE => self.devices * self.cores_each,
            _ if accelerator::vendor(resource) == Some(self.vendor) => self.devices,
            _ => 0,
        }
    }

    fn parse(line: &'static str) -> Option<Self> {
        let mut cells = line.split('\t');
        Some(Self {
            name: cells.next()?,
            vendor: cells.next()?,
            model: cells.next()?,
            devices: cells.next()?.parse().ok()?,
            cores_each: cells.next()?.parse().ok()?,
            device_mebibytes: cells.next()?.parse().ok()?,
            cpus: cells.next()?.parse().ok()?,
            mebibytes: cells.next()?.parse().ok()?,
            arch: cells.next()?,
        })
    }
}

/// The parts of a name such as `g6e.8xlarge`, or of a bare family such as `g6e`.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    pub category: &'a str,
    pub generation: u64,
    pub family: &'a str,
    pub size: Option<&'a str>,
}

impl<'a> Name<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let (family, size) = name.split_once('.').map_or((name, None), |(family, size)| (family, Some(size)));
        let (category, rest) = family.split_at(family.find(|c: char| !c.is_ascii_lowercase())?);
        let generation = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        (!category.is_empty()).then_some(Self { category, generation, family, size })
    }

    /// Whether this may be a real type with `vendor`'s devices that the table lacks.
    pub fn may_be_unlisted(&self, vendor: &str) -> bool {
        let listed = || listed_names().filter(|(name, _)| name.category == self.category);
        if let Some((_, sibling)) = listed().find(|(name, _)| name.family == self.family) {
            let is_new_size =
                self.size.is_some_and(|size| InstanceType::named(&format!("{}.{size}", self.family)).is_none());
            return is_new_size && sibling.vendor == vendor && sibling.devices > 0;
        }
        // People write `g4` and `p4` for `g4dn` and `p4d`. Those match nothing.
        let is_bare = self.family == format!("{}{}", self.category, self.generation);
        let is_superseded = listed().any(|(name, _)| name.generation > self.generation);
        listed().any(|(_, row)| row.vendor == vendor) && !(is_bare && is_superseded)
    }
}

pub fn listed_names() -> impl Iterator<Item = (Name<'static>, &'static InstanceType)> {
    InstanceType::all().filter_map(|row| Some((Name::parse(row.name)?, row)))
}

/// How much of `resource` an instance of this type advertises, if its name tells.
pub fn units_by_name(name: &str, resource: &str) -> Option<u64> {
    let vendor = accelerator::hardware_vendor(resource)?;
    if let Some(row) = InstanceType::named(name) {
        let depends_on_partitioning = row.vendor == vendor && accelerator::is_nvidia_partition(resource);
        return if depends_on_partitioning { None } else { Some(row.units(resource)) };
    }
    let name = Name::parse(name)?;
    if name.size.is_none() || name.may_be_unlisted(vendor) { None } else { Some(0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_of_the_table_parses() {
        let rows = include_str!("aws-instance-types.tsv").lines().filter(|line| !line.starts_with('#'));
        assert_eq!(rows.count(), listed_names().count());
    }

    #[test]
    fn a_name_tells_the_count_only_when_the_table_can_vouch_for_it() {
        for (name, units) in [
            ("g5.12xlarge", Some(4)),
            ("g4ad.xlarge", Some(0)),
            ("g6f.large", Some(0)),
            ("t4g.large", Some(0)),
            ("inf9.xlarge", Some(0)),
            ("g9.xlarge", None),
            ("g5.96xlarge", None),
            ("p6e-gb200.36xlarge", Some(4)),
            ("g2-standard-24", None),
            ("Standard_NC6s_v3", None),
        ] {
            assert_eq!(units_by_name(name, accelerator::NVIDIA), units, "{name}");
        }
    }
}
