//! GPU-hours and cost over time, by any key.

use maud::{Markup, html};

use crate::base::text;
use crate::console::address::{Address, word};
use crate::console::html::chart;
use crate::console::html::parts::{self, card, number, or_nothing, tile};
use crate::console::reply::{Reply, Trouble};
use crate::console::session::Session;
use crate::usage::Grouping;
use crate::view::{AskedPeriod, Measure, Series, Sums, UsageReport};

const KEYS: [Grouping; 5] = [Grouping::Queue, Grouping::User, Grouping::Namespace, Grouping::Cohort, Grouping::Flavor];
const PERIODS: [(&str, &str); 3] = [("7d", "7 days"), (USUAL_SINCE, "30 days"), ("90d", "90 days")];
const USUAL_SINCE: &str = "30d";

fn asked(address: &Address) -> (AskedPeriod, Grouping) {
    let (query, until) = (&address.query, address.query.get("until"));
    let since = query.get("since").or_else(|| until.is_none().then(|| USUAL_SINCE.to_owned()));
    (AskedPeriod { month: None, since, until }, query.choice("by").unwrap_or(Grouping::Queue))
}

pub async fn usage_csv(session: &Session, address: &Address) -> Result<Reply, Trouble> {
    let (period, key) = asked(address);
    let by = std::iter::once(key).chain(address.query.get("daily").map(|_| Grouping::Day)).collect();
    Ok(Reply::Download { name: "usage.csv", text: session.inquiry.usage(period, by, None).await?.csv() })
}

pub async fn usage(session: &Session, address: &Address) -> Result<Reply, Trouble> {
    let (period, key) = asked(address);
    let ask = |by| session.inquiry.usage(period.clone(), by, None);
    let reports = tokio::try_join!(ask(vec![key]), ask(vec![key, Grouping::Day]));
    let is_period = |since: &str| period.since.as_deref() == Some(since) && period.until.is_none();
    let periods = PERIODS
        .map(|(since, name)| (address.anew_with("since", since).with("until", ""), html! { (name) }, is_period(since)));
    let keys = KEYS.map(|own| (address.anew_with("by", own.name()), html! { "By " (own.name()) }, own == key));
    let body = html! {
        header.title { h1 { "Usage" } p { "The hours for which work has reserved GPUs, whether or not it kept them busy." } }
        div.toolbar data-key="toolbar" {
            (parts::choices("Key", keys))
            (parts::choices("Period", periods))
            (parts::filters(address, &["by", "measure"], &html! {
                @for (name, label, example) in [("since", "From", "YYYY-MM-DD or 14d"), ("until", "Before", "now")] {
                    label { span { (label) } input id=(name) name=(name) value=(address.query.text(name)) placeholder=(example); }
                }
            }))
        }
        @match reports {
            Ok((report, _)) if report.rows.is_empty() => {
                section.card { (parts::empty("No work has held quota in that time", "Use shows here as soon as work runs. For earlier work, choose a longer period.")) }
                (parts::notes(report.span.caveats(report.missing.as_deref())))
            }
            Ok((report, daily)) => (figures(address, report, &daily, key)),
            Err(error) => {
                @let problem = text::causes(&error).replace("--since", "From").replace("--until", "Before");
                section.card { (parts::empty("There is no history to show", parts::sentence(&problem))) }
            }
        }
    };
    Ok(Reply::page("Usage", body))
}

fn figures(address: &Address, mut report: UsageReport, daily: &UsageReport, key: Grouping) -> Markup {
    let (selection, has_cost) = (address.selection(), report.total.cost.is_some());
    let page = selection.cut(&mut report.rows);
    let measure = address.query.choice("measure").filter(|_| has_cost).unwrap_or_default();
    let measures = [(Measure::GpuHours, "GPU-hours"), (Measure::Cost, "Cost")];
    let measures = measures.map(|(own, name)| (address.with("measure", word(own)), html! { (name) }, own == measure));
    let csv = Address { path: "/usage.csv".to_owned(), ..address.anew_with("measure", "") };
    let Sums { gpu_hours, cpu_hours, runs, cost } = report.total;
    html! {
        dl.tiles {
            (tile("GPU-hours", number(gpu_hours), ""))
            (tile("Cost", or_nothing(cost.map(number)), if has_cost { "at the add-on's prices" } else { "the add-on sets no price" }))
            (tile("CPU-hours", number(cpu_hours), ""))
            (tile("Runs", parts::grouped(runs), ""))
        }
        (card("Over time", &html! {
            @if has_cost { div.aside { (parts::choices("Measure", measures)) } }
            (chart(&Series::of(daily, key, measure), measure))
            p.note { (report.span.heading()) "." }
        }))
        (card(&format!("By {}", key.name()), &html! {
            p.aside {
                a.button href=(csv.with("daily", "")) download { "CSV" } " " a.button href=(csv.with("daily", 1)) download { "CSV by day" }
            }
            (table(&report, key, measure))
            (parts::pager(address, "skip", Some(&page), selection.take))
        }))
        (parts::notes(report.span.caveats(report.missing.as_deref())))
    }
}

fn table(report: &UsageReport, key: Grouping, measure: Measure) -> Markup {
    html! {
        table.rows.usage {
            thead { tr {
                th { (parts::sentence(key.name()).trim_end_matches('.')) } th.use { "Share" }
                @for name in ["GPU-hours", "Cost", "CPU-hours", "Runs"] { th.number { (name) } }
            } }
            tbody { @for row in &report.rows {
                @let (name, sums) = (row.values(&report.by).next().filter(|own| !own.is_empty()).unwrap_or("(none)"), &row.sums);
                tr data-key=(name) {
                    th scope="row" { (text::name(name)) }
                    td.use.lead { (parts::bar(&[measure.of(sums)], measure.of(&report.total))) }
                    td.number data-label="GPU-hours" { (number(sums.gpu_hours)) }
                    td.number data-label="Cost" { (or_nothing(sums.cost.map(number))) }
                    td.number data-label="CPU-hours" { (number(sums.cpu_hours)) }
                    td.number data-label="Runs" { (parts::grouped(sums.runs)) }
                }
            } }
        }
    }
}
