//! GPU-hours and cost over time, by any key.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use maud::{Markup, html};

use crate::base::text;
use crate::console::address::{Address, word};
use crate::console::html::chart;
use crate::console::html::parts::{self, card, number, or_nothing, tile};
use crate::console::reply::{Reply, Trouble};
use crate::console::session::{Past, Session};
use crate::usage::Grouping;
use crate::view::{AskedPeriod, Measure, Series, Sums, UsageReport, UsageRow};

const KEYS: [Grouping; 5] = [Grouping::Queue, Grouping::User, Grouping::Namespace, Grouping::Cohort, Grouping::Flavor];
const PERIODS: [(&str, &str); 4] = [("", "This month"), ("7d", "7 days"), ("30d", "30 days"), ("90d", "90 days")];

fn asked(Address { query, .. }: &Address) -> (AskedPeriod, Grouping) {
    let period = AskedPeriod { month: query.get("month"), since: query.get("since"), until: query.get("until") };
    (period, query.choice("by").unwrap_or(Grouping::Queue))
}

pub async fn usage_csv(session: &Session, address: &Address) -> Result<Reply, Trouble> {
    let (period, key) = asked(address);
    let by = if address.query.get("daily").is_some() { vec![key, Grouping::Day] } else { vec![key] };
    Ok(Reply::Download { name: "usage.csv", text: session.inquiry.usage(period, by, None).await?.csv() })
}

pub async fn usage(session: &Session, address: &Address) -> Result<Reply, Trouble> {
    let (period, key) = asked(address);
    let content = if let Err(problem) = period.edges(&TimeZone::UTC, Timestamp::now().as_second()) {
        let problem =
            problem.replace("--since", "the start").replace("--until", "the end").replace("--month", "the month");
        html! { section.card { (parts::empty("That is no period", parts::sentence(&problem))) } }
    } else {
        let ask = |by| session.usage(period.clone(), by, None);
        let (whole, daily) = tokio::join!(ask(vec![key]), ask(vec![key, Grouping::Day]));
        parts::of_past(&whole, |report| figures(address, report, &daily, key))
    };
    let is_period =
        |since: &str| address.query.text("since") == since && period.until.is_none() && period.month.is_none();
    let periods = PERIODS.map(|(since, name)| {
        (address.anew_with("since", since).with("until", "").with("month", ""), html! { (name) }, is_period(since))
    });
    let keys = KEYS.map(|own| (address.anew_with("by", own.name()), html! { "By " (own.name()) }, own == key));
    let body = html! {
        header.title { h1 { "Usage" } p { "The hours for which work has reserved GPUs, whether or not it kept them busy." } }
        div.toolbar data-key="toolbar" {
            (parts::choices("Key", keys))
            (parts::choices("Period", periods))
            (parts::filters(address, &["by", "measure"], &html! {
                @for (name, label, example) in [("since", "Start", "YYYY-MM-DD or 14d"), ("until", "End, not included", "now")] {
                    label { span { (label) } input id=(name) name=(name) value=(address.query.text(name)) placeholder=(example); }
                }
            }))
        }
        (content)
    };
    Ok(Reply::page("Usage", body))
}

fn figures(address: &Address, report: &UsageReport, daily: &Past<UsageReport>, key: Grouping) -> Markup {
    let caveats = parts::notes(report.span.caveats(report.missing.as_deref()));
    if report.rows.is_empty() {
        return html! { section.card { (parts::empty("No work has held quota in that time", "Use shows here as soon as work runs. For other work, choose another period.")) } (caveats) };
    }
    let selection = address.selection();
    let has_cost = report.total.cost.is_some();
    let mut rows: Vec<_> = report.rows.iter().collect();
    let page = selection.cut(&mut rows);
    let measure = if has_cost { address.query.choice("measure").unwrap_or_default() } else { Measure::GpuHours };
    let measures = [(Measure::GpuHours, "GPU-hours"), (Measure::Cost, "Cost")];
    let measures = measures.map(|(own, name)| (address.with("measure", word(own)), html! { (name) }, own == measure));
    let csv = Address { path: "/usage.csv".to_owned(), ..address.anew_with("measure", "") };
    let Sums { gpu_hours, cpu_hours, runs, cost } = report.total;
    html! {
        dl.tiles {
            (tile("GPU-hours", number(gpu_hours), html! { "of the whole cluster" @if report.missing.is_some() { "; see " a href=(address.anew_with("by", "namespace")) { "your part" } } }))
            (tile("Cost", or_nothing(cost.map(number)), if has_cost { "at the add-on's prices" } else { "the add-on sets no price" }))
            (tile("CPU-hours", number(cpu_hours), ""))
            (tile("Runs", parts::grouped(runs), ""))
        }
        (card("Over time", &html! {
            @if has_cost { div.aside { (parts::choices("Measure", measures)) } }
            (parts::of_past(daily, |daily| chart(&Series::of(daily, key, measure), measure)))
            p.note { (report.span.heading()) "." }
        }))
        (card(&format!("By {}", key.name()), &html! {
            p.aside {
                a.button href=(csv.with("daily", "")) download { "CSV" } " " a.button href=(csv.with("daily", 1)) download { "CSV by day" }
            }
            (table(report, &rows, key, measure))
            (parts::pager(address, "skip", Some(&page), selection.take))
        }))
        (caveats)
    }
}

fn table(report: &UsageReport, rows: &[&UsageRow], key: Grouping, measure: Measure) -> Markup {
    html! {
        table.rows.usage {
            thead { tr {
                th { (parts::sentence(key.name()).trim_end_matches('.')) } th.use { "Share" }
                @for name in ["GPU-hours", "Cost", "CPU-hours", "Runs"] { th.number { (name) } }
            } }
            tbody { @for row in rows {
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
