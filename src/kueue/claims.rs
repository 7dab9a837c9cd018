//! What Kueue makes of a Workload's resource claims. It tells that only in a message.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Claims {
    #[default]
    Absent,
    Present,
    Rejected(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A ResourceClaim that is named, and not made from a template.
    Direct,
    NoTemplate,
    UnmappedClass,
    GateIsOff,
    /// Such as all of a node's devices, or the first of several classes.
    UncountableRequest,
}

impl Claims {
    /// `rejection` is Kueue's message, if it has called the Workload inadmissible.
    pub(super) fn with(rejection: Option<&str>) -> Self {
        let Some(words) = rejection else { return Self::Present };
        if words.contains("does not support use of resource claims") {
            Self::Rejected(Fault::Direct)
        } else if words.contains("failed to get claim spec") {
            Self::Rejected(Fault::NoTemplate)
        } else if words.contains("is not mapped") {
            Self::Rejected(Fault::UnmappedClass)
        } else if words.contains("feature gate is not enabled") {
            Self::Rejected(Fault::GateIsOff)
        } else if words.contains("insufficient matching devices") {
            // Kueue tries again, and a node may bring them.
            Self::Present
        } else {
            Self::Rejected(Fault::UncountableRequest)
        }
    }

    /// Once a fault is mended, Kueue leaves its message until it next tries to admit the Workload.
    /// In a strict queue that can take days, so there only a fault of the Workload itself is certain.
    pub fn certain_fault(self, is_in_strict_queue: bool) -> Option<Fault> {
        match self {
            Self::Rejected(fault) if fault == Fault::Direct || !is_in_strict_queue => Some(fault),
            _ => None,
        }
    }
}
