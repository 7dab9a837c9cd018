//! One piece of work: why it waits and until when, its runs, and holding it.

use kube::api::DynamicObject;
use maud::{Markup, html};

use crate::base::{calendar, names, text};
use crate::cluster::lookup;
use crate::console::address::{Address, Fields, PROBLEM, word};
use crate::console::html::parts::{self, card, or_nothing, tile};
use crate::console::reply::{Reply, Trouble};
use crate::console::session::{Answer, Past, Session, right};
use crate::inquiry::hold::{self, Outcome};
use crate::inquiry::{Error, Inquiry};
use crate::kueue::submission::{Submission, WorkName};
use crate::view::{AskedPeriod, HistoryReport, Only, Report, Target, TargetKind, Topic, WorkReport, short_user, words};

const MOST_RUNS: usize = 50;

pub struct Piece {
    inquiry: Inquiry,
    target: Target,
}

impl Piece {
    pub fn named(session: &Session, namespace: &str, kind: &str, name: &str) -> Result<Self, Trouble> {
        let target: Target = format!("{kind}/{name}").parse().map_err(|_| Trouble::NoSuchPage)?;
        if !names::is_dns_label(namespace) || !matches!(target.kind, TargetKind::Work(_) | TargetKind::Workload) {
            return Err(Trouble::NoSuchPage);
        }
        Ok(Self { inquiry: session.inquiry.within(namespace), target })
    }

    pub async fn hold(&self, address: &Address, form: &Fields) -> Reply {
        let problem = self.carry_out(form.text("do")).await.unwrap_or_else(|error| text::causes(&error));
        Reply::GoTo(address.with(PROBLEM, problem))
    }

    /// Returns why not, or nothing.
    async fn carry_out(&self, action: &str) -> Result<String, Error> {
        let holds = match action {
            "hold" if self.inquiry.ask_about_work(&self.target).await?.tally.admitted > 0 => {
                return Ok("it has started meanwhile, and holding would stop it".to_owned());
            }
            "hold" | "stop" => true,
            "release" => false,
            _ => return Ok("work can be held or released".to_owned()),
        };
        Ok(match hold::set(&self.inquiry, &self.target, holds, false).await? {
            Outcome::Written { .. } => String::new(),
            Outcome::Refused(problem) => problem,
        })
    }

    pub async fn page(&self, session: &Session, address: &Address) -> Result<Reply, Trouble> {
        let question = self.inquiry.question(self.inquiry.topic(&self.target).await?);
        let chain = if let Topic::Work(_, chain) = &question.topic { &chain[..] } else { &[] };
        if chain.is_empty() && self.target.kind != TargetKind::Workload {
            let (Target { kind, name }, namespace) = (&self.target, &self.inquiry.namespace);
            return Err(Trouble::Unanswered(format!(
                "there is no {} {name} in namespace {namespace}; it may have been deleted",
                kind.name()
            )));
        }
        let work = chain.first().and_then(Submission::of_any_kind);
        let (answer, runs) = tokio::join!(session.ask(&question), self.runs(session, work.as_ref()));
        let Answer { report: Report::Work(report), is_operator_away } = answer? else {
            return Err(Error::WrongAnswer.into());
        };
        let (why, name) = (&report.why, &report.why.work);
        let (tone, verdict) = words::verdict::plainly(why);
        let body = html! {
            header.title {
                p.crumbs { a href="/work" { "Work" } " / " a href=(Address::new("/work").with("namespace", &name.namespace)) { (name.namespace) } }
                h1 { (name.name) " " span.kind { (name.kind) } }
            }
            (parts::operator_away(is_operator_away))
            section.card.verdict.(parts::class(tone)) data-key="verdict" {
                h2 { "It " (verdict) " " (parts::badge(tone, parts::spaced(why.reason))) }
                p #why { (why.message) }
                @if let Some(start) = &why.estimated_start {
                    p #start { b { "Start: " (words::start::times(start, question.now)) "." } " " span.muted { (start.basis) } }
                }
                (self.actions(session, address, chain, work.as_ref(), &report).await?)
            }
            (tiles(&report, work.as_ref()))
            @if let Some(runs) = runs { (card("Runs", &parts::of_past(&runs, run_table))) }
            (parts::notes(&why.missing))
        };
        Ok(Reply::page(&name.name, body))
    }

    /// Earlier work of the same name has runs of its own.
    async fn runs(&self, session: &Session, work: Option<&Submission>) -> Option<Past<HistoryReport>> {
        let work = work?;
        let period = AskedPeriod::starting(calendar::timestamp(work.created).to_string());
        Some(session.history(self.inquiry.clone(), period, Only::Work(WorkName::from(work.subject()))).await)
    }

    async fn actions(
        &self,
        session: &Session,
        address: &Address,
        chain: &[DynamicObject],
        work: Option<&Submission>,
        report: &WorkReport,
    ) -> Result<Markup, Trouble> {
        let Some(work) = work.filter(|work| hold::objection(chain, report, !work.is_held).is_none()) else {
            return Ok(html! {});
        };
        let may_patch = session
            .may(right("patch", &lookup::resource(work.integration), Some(&work.namespace), Some(&work.name)))
            .await?;
        Ok(html! {
            @if may_patch {
                form #hold method="post" action=(address.path) {
                    @if work.is_held {
                        button.primary data-key="release" name="do" value="release" { "Release" }
                        span.muted { "It goes back in line, at the place that its age gives it." }
                    } @else if report.tally.admitted > 0 {
                        details #confirm {
                            summary.button { "Hold…" }
                            p { "It runs now. Holding stops its pods and gives up its quota, and what it has not saved is lost." }
                            button.danger name="do" value="stop" { "Stop and hold it" }
                        }
                    } @else {
                        button data-key="hold" name="do" value="hold" { "Hold" }
                        span.muted { "It stays out of its queue until it is released." }
                    }
                }
            }
        })
    }
}

fn tiles(report: &WorkReport, work: Option<&Submission>) -> Markup {
    let (tally, local) = (&report.tally, report.queue.as_deref().map(text::name));
    let queue = html! {
        @if let Some(name) = &report.cluster_queue { a href=(Address::queue(name)) { (name) } } @else { (or_nothing(local)) }
    };
    let user =
        work.and_then(|work| work.user.as_deref()).map(|user| format!("submitted by {}", text::name(short_user(user))));
    let longest = tally.longest_wait_seconds.map(text::seconds);
    html! {
        dl.tiles {
            (tile("Queue", queue, user.unwrap_or_default()))
            @if let Some(wanted) = report.replicas {
                (tile("Replicas admitted", html! { (tally.admitted) small { " of " (wanted) } }, ""))
                (tile("Replicas waiting", tally.waiting, longest.map(|wait| format!("the longest for {wait}")).unwrap_or_default()))
            } @else if let Some(wait) = longest {
                (tile("Place in line", or_nothing(report.why.place), ""))
                (tile("In its queue for", wait, ""))
            }
            @if let Some(times) = &report.admission_seconds {
                @let spread = format!("mean {}, p95 {}", text::seconds(times.mean), text::seconds(times.p95));
                (tile("Admission time", text::seconds(times.median), if tally.admitted > 1 { format!("median; {spread}") } else { String::new() }))
            }
        }
    }
}

fn run_table(HistoryReport { span, runs, .. }: &HistoryReport) -> Markup {
    if runs.is_empty() {
        return parts::empty("It has not run yet", "Each stretch in which it holds quota shows here.");
    }
    html! {
        table.rows {
            thead { tr { th { "Started" } th { "Outcome" } th { "Queue" } th { "Flavor" } th.number { "GPUs" } th.number { "For" } } }
            tbody { @for row in runs.iter().rev().take(MOST_RUNS) {
                @let run = &row.0;
                tr {
                    th scope="row" { (span.show(calendar::timestamp(run.started))) }
                    td.lead { (parts::spaced(word(run.outcome))) }
                    td data-label="Queue" { (run.queue) }
                    td data-label="Flavor" { (or_nothing(words::queue::chosen_flavor(&run.flavor))) }
                    td.number data-label="GPUs" { (run.gpu) }
                    td.number data-label="For" { (text::seconds(row.seconds(span))) }
                }
            } }
        }
        @if runs.len() > MOST_RUNS { p.note { "These are the latest of " (runs.len()) ". " code { "wq history" } " has them all." } }
    }
}
