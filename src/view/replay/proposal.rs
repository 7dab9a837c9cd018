//! A spec as a replay takes it: planned for the cluster without its work, once for each set of open windows.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::tz::TimeZone;
use serde_json::Value;

use crate::base::calendar::DAY;
use crate::base::{calendar, text};
use crate::facts::Facts;
use crate::plan::{self, Inputs, Verdict};
use crate::settings::{Document, Finding};
use crate::simulate::{History, Quotas, Schedule, Setting};
use crate::state::State;

/// Windows are followed for this long after the last recorded end, for work that is still waiting by then.
const AFTERMATH: i64 = 366 * DAY;

pub struct Proposal<'a> {
    document: Document,
    inputs: Inputs<'a>,
    /// Today's work would keep queues that the spec removes, and refuse it for what is no matter here.
    idle: Facts,
    state: State,
}

impl<'a> Proposal<'a> {
    pub fn new(document: &Value, inputs: Inputs<'a>) -> Self {
        let idle = Facts { workloads: Vec::new(), submissions: Vec::new(), pods: None, ..inputs.facts.clone() };
        Self { document: Document::new(document.clone()), inputs, idle, state: State::default() }
    }

    fn inputs(&self) -> Inputs<'_> {
        Inputs { facts: &self.idle, state: &self.state, is_forced: true, is_adopting: true, ..self.inputs }
    }

    pub fn zone(&self) -> &TimeZone {
        &self.document.settings().time_zone
    }

    pub fn verdict(&self) -> Verdict {
        plan::plan(&self.document.value, self.inputs())
    }

    /// Its routes are yet to be set. An error has the spec's own faults.
    pub fn setting(&self, period: Option<Range<i64>>) -> Result<Setting, Vec<Finding>> {
        let now = self.inputs.now.as_second();
        let settings = self.document.settings();
        let period = period.unwrap_or(now..now);
        let at = |moment: i64| -> Result<Facts, Vec<Finding>> {
            let facts =
                plan::assume(&self.document.value, Inputs { now: calendar::timestamp(moment), ..self.inputs() })?.facts;
            Ok(Facts {
                has_limits: true,
                accelerators: settings.accelerators().cloned().collect(),
                meters: None,
                ..facts
            })
        };
        let facts = at(period.start)?;
        let mut schedule =
            Schedule { quotas: vec![Quotas::now(&facts)], changes: Vec::new(), zone: settings.time_zone.clone() };
        let mut known = BTreeMap::from([(period.start, 0)]);
        for (moment, first) in settings.quota_changes(&(period.start..period.end + AFTERMATH)).into_iter().skip(1) {
            let quotas = *known.entry(first).or_insert(schedule.quotas.len());
            if quotas == schedule.quotas.len() {
                schedule.quotas.push(Quotas::now(&at(moment)?));
            }
            schedule.changes.push((moment, quotas));
        }
        Ok(Setting { facts, schedule, routes: BTreeMap::new() })
    }

    /// Where the work of each recorded queue goes. A base takes a queue by its old name if it has that. The error has the fix.
    pub fn routes(
        setting: &Setting,
        history: &History,
        renamed: &BTreeMap<String, String>,
        is_base: bool,
    ) -> Result<BTreeMap<String, String>, String> {
        let recorded = history.queues();
        let has = |name: &str| setting.facts.cluster_queue(name).is_some();
        let known = || setting.facts.cluster_queues().map(|(name, _)| name);
        let (mut routes, mut lacking) = (BTreeMap::new(), Vec::new());
        for &old in &recorded {
            let new = if is_base && has(old) { None } else { renamed.get(old) };
            match new {
                Some(new) if !has(new) => {
                    let (new, all) = (text::quoted(new), text::list(known()));
                    return Err(format!("it has no ClusterQueue {new}, which --map names; it has {all}"));
                }
                None if !has(old) => lacking.push(old),
                _ => {
                    routes.insert(old.to_owned(), new.map_or(old, String::as_str).to_owned());
                }
            }
        }
        let Some(first) = lacking.first() else { return Ok(routes) };
        let unused = || known().find(|name| !recorded.contains(name));
        let all = text::list(lacking.iter().map(|name| text::quoted(name)));
        let new = text::nearest(first, known()).or_else(unused);
        Err(format!(
            "the history has runs in {all}, and this add-on has no such ClusterQueue, but only \
             {}; send each to one of those with --map OLD=NEW, such as --map {}={}",
            text::list(known()),
            text::name(first),
            new.or_else(|| known().next()).unwrap_or("NEW")
        ))
    }
}
