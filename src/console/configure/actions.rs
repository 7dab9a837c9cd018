//! What each request does with the draft.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use maud::{Markup, html};
use serde_json::json;

use super::check::Check;
use super::controls::{List, Step};
use super::draft::Draft;
use super::form::{Form, Remark, entry_address, step_address};
use super::replay::Replayed;
use super::review::{Review, Way};
use super::steps;
use super::stored::{self, CONFLICT, Stored};
use crate::api::{self, Addon};
use crate::base::yaml;
use crate::console::address::{Address, Fields, PROBLEM};
use crate::console::errand::{Done, Errand};
use crate::console::html::parts;
use crate::console::reply::{Reply, Trouble};
use crate::console::session::{Session, addon_right};
use crate::view::words::Tone;

const OUT_OF_DATE: &str = "The draft had changed in another tab or in the cluster. This is how it stands now.";

#[derive(Default)]
pub struct Configure {
    draft: Mutex<Draft>,
    /// A slow request must not take the draft back to an add-on that it read earlier.
    following: tokio::sync::Mutex<()>,
    /// Without and with a trial. Apart, so that another tab or a page that was just left does not displace the review's.
    checking: Errand<Check>,
    trying: Errand<Check>,
    replaying: Errand<Replayed>,
}

/// The draft, beside the add-on as it is now.
struct Standing {
    draft: Draft,
    live: Option<Addon>,
    way: Way,
}

impl Standing {
    fn yaml(&self) -> String {
        let mut manifest = stored::manifest(&self.draft.document, self.live.as_ref());
        yaml::to_string(&if self.way.is_helm() {
            json!({"addon": {"spec": manifest["spec"].take()}})
        } else {
            manifest
        })
    }
}

impl Configure {
    fn draft(&self) -> MutexGuard<'_, Draft> {
        self.draft.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn standing(&self, session: &Session) -> Result<Standing, Trouble> {
        let _in_turn = self.following.lock().await;
        let (live, keeper) = match stored::read(&session.inquiry.client).await {
            Ok(stored) => stored.map(|Stored { addon, keeper }| (addon, keeper)).unzip(),
            Err(error) if error.is_forbidden() => {
                return Err(Trouble::Unanswered("you may not read the add-on; ask an admin to change the queues, or for the ClusterRole workload-queueing-reader".to_owned()));
            }
            Err(error) => return Err(error.into()),
        };
        let may_write = session.may(addon_right(if live.is_some() { "update" } else { "create" })).await?;
        let mut draft = self.draft();
        draft.follow(live.as_ref());
        let way = match keeper.flatten() {
            _ if draft.conflicts_with(live.as_ref()) => Way::Conflict,
            Some(keeper) => Way::Through(keeper),
            None if may_write => Way::Deploy,
            None => Way::SomeoneElse,
        };
        Ok(Standing { draft: draft.clone(), live, way })
    }

    pub async fn page(&self, session: &Session, address: &Address, step: Option<&str>) -> Result<Reply, Trouble> {
        let step = step.map_or(Some(Step::Version), Step::named).ok_or(Trouble::NoSuchPage)?;
        let mut standing = self.standing(session).await?;
        let tries = step == Step::Review
            && matches!(standing.way, Way::Deploy)
            && (standing.draft.is_edited() || standing.live.is_none());
        let done = self.check(session, &standing.draft, tries).await;
        let latest = done.as_ref().map(|done| &done.value);
        let current = latest.filter(|check| check.revision == standing.draft.revision);
        if step == Step::Review {
            standing.draft.flagged = self.flag(&Form::new(&standing.draft, current));
        }
        let form = Form::new(&standing.draft, latest);
        let content = if step == Step::Review {
            let replay = self.replay(session, &standing, current).await;
            Review {
                form: &form,
                check: current,
                live: standing.live.as_ref(),
                way: &standing.way,
                replay,
                yaml: &standing.yaml(),
            }
            .page()
        } else {
            steps::page(&form, address, step)
        };
        let body = html! { (heading(&standing)) div.wizard data-key="wizard" { (steps::navigation(&form, step)) div { (content) } } };
        Ok(Reply::page(format!("Configure: {}", step.title()), body))
    }

    /// It may be that of an earlier revision, while this one's is under way.
    async fn check(&self, session: &Session, draft: &Draft, tries: bool) -> Option<Arc<Done<Check>>> {
        let revision = draft.revision;
        let will_do = |done: &Done<Check>| done.value.revision == revision && done.is_fresh();
        let earlier = [&self.checking, &self.trying].into_iter().filter_map(Errand::last);
        let kept = earlier.map(|last| last.value.reading.clone()).find(|reading| reading.is_fresh());
        let (inquiry, draft) = (session.inquiry.clone(), draft.clone());
        let errand = if tries { &self.trying } else { &self.checking };
        errand.latest(will_do, async move || Check::run(&inquiry, &draft, kept, tries).await).await
    }

    fn flag(&self, form: &Form<'_>) -> Vec<String> {
        let mut draft = self.draft();
        let remarks = form.remarks.iter().filter(|own| !own.warns_of_exposure());
        for control in remarks.filter_map(Remark::control) {
            draft.flag(control.pointer.clone());
        }
        draft.flagged.clone()
    }

    /// Once for each revision.
    async fn replay(&self, session: &Session, standing: &Standing, check: Option<&Check>) -> Option<Markup> {
        let check = check.filter(|check| check.passes() && standing.draft.is_edited())?;
        let (inquiry, draft, reading) = (session.inquiry.clone(), standing.draft.clone(), check.reading.clone());
        let is_current = |done: &Done<Replayed>| done.value.revision == check.revision;
        let done = self
            .replaying
            .latest(
                |done| is_current(done) && (done.value.is_made() || done.is_fresh()),
                async move || Replayed::run(&inquiry, &draft, &reading).await,
            )
            .await;
        match done.filter(|done| is_current(done)) {
            Some(done) if done.value.is_made() => Some(done.value.show()),
            // A new cluster has no history to miss.
            _ if standing.live.is_none() => None,
            Some(done) => Some(done.value.show()),
            None => Some(html! { p.muted { "Replaying…" } }),
        }
    }

    pub async fn download(&self, session: &Session) -> Result<Reply, Trouble> {
        Ok(Reply::Download { name: "addon.yaml", text: self.standing(session).await?.yaml() })
    }

    /// Saves the form, and does what its button says. The browser saves with no button as the user types.
    pub fn edit(&self, form: &Fields) -> Reply {
        let here = step_address(Step::named(form.text("step")).unwrap_or(Step::Version));
        let mut draft = self.draft();
        let is_saved = draft.save(form);
        Reply::GoTo(match form.text("do").split_whitespace().collect::<Vec<_>>()[..] {
            [] => return Reply::Saved(if is_saved { "" } else { OUT_OF_DATE }),
            ["discard"] => {
                draft.discard();
                here
            }
            _ if !is_saved => here.with(PROBLEM, OUT_OF_DATE),
            ["go", step] => Step::named(step).map_or(here, step_address),
            ["add", list] => List::named(list).map_or(here, |list| {
                let index = draft.add(list);
                entry_address(list, index).with("focus", format!("{}-{index}", list.key()))
            }),
            ["remove", list, index] => List::named(list).zip(index.parse().ok()).map_or(here, |(list, index)| {
                draft.remove(list, index);
                entry_address(list, index).with("focus", format!("add-{}", list.key()))
            }),
            _ => here,
        })
    }

    /// Whatever the page has shown, all is checked again.
    pub async fn deploy(&self, session: &Session, address: &Address, form: &Fields) -> Result<Reply, Trouble> {
        let Standing { draft, live, way } = self.standing(session).await?;
        let problem = match way {
            Way::Conflict => CONFLICT.to_owned(),
            Way::Through(_) => "another tool manages the add-on, and would undo the change".to_owned(),
            Way::SomeoneElse => "you may not write the add-on".to_owned(),
            Way::Deploy if form.number("revision") != Some(draft.revision) => {
                "the draft has changed since that review; look at it again".to_owned()
            }
            Way::Deploy if live.is_some() && form.text("name") != api::NAME => {
                format!("to change the add-on, type its name, {}", api::NAME)
            }
            Way::Deploy if !Check::run(&session.inquiry, &draft, None, true).await.passes() => {
                "the dry run does not pass".to_owned()
            }
            Way::Deploy => {
                match stored::write(&session.inquiry.client, &draft.document, &draft.identity, false).await {
                    Ok(()) => {
                        self.draft().base = draft.document;
                        String::new()
                    }
                    Err(problem) => problem,
                }
            }
        };
        Ok(Reply::GoTo(address.with(PROBLEM, problem)))
    }
}

fn heading(Standing { draft, live, way }: &Standing) -> Markup {
    let discard = |words: &str| html! { form method="post" action="/configure/draft" { button #discard name="do" value="discard" { (words) } } };
    let is_conflict = matches!(way, Way::Conflict);
    html! {
        header.title {
            h1 { "Configure" }
            div.inline {
                p { @if draft.is_edited() { "A draft. Nothing changes until it is deployed." }
                    @else if live.is_some() { "The add-on as it is in the cluster. What you change here is a draft." }
                    @else { "This cluster has no add-on yet. Nothing changes until you deploy." } }
                @if draft.is_edited() && !is_conflict { details #discarding { summary.button { "Discard…" } (discard("Discard all my changes")) } }
            }
        }
        @if is_conflict {
            (parts::notice(Tone::Bad, "Conflict", &html! {
                p { (parts::sentence(CONFLICT)) " Review still has your draft as YAML." }
                (discard("Discard my draft, and start from theirs"))
            }))
        }
    }
}
