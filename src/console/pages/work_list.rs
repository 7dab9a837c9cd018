//! `wq list`, with search, filters and sorting.

use maud::{Markup, html};

use super::trouble::trouble_words;
use crate::base::names;
use crate::console::address::{Address, word};
use crate::console::html::{parts, work_table};
use crate::console::reply::{Reply, Trouble};
use crate::console::session::{Answer, Session, right};
use crate::inquiry::Error;
use crate::kueue::QUEUE_LABEL;
use crate::kueue::workload;
use crate::view::{Filter, Question, Report, Topic, WorkList, WorkState};

const FILTERS: [(&str, &str, &str); 4] = [
    ("q", "Search", "Name, user, queue or reason"),
    ("namespace", "Namespace", "All"),
    ("queue", "Queue", "All"),
    ("user", "User", "All"),
];

pub async fn work_list(session: &Session, address: &Address) -> Result<Reply, Trouble> {
    let query = &address.query;
    let filter = Filter {
        all_namespaces: true,
        namespace: query.get("namespace"),
        queue: query.get("queue"),
        user: query.get("user"),
        state: query.choice("state"),
    };
    // A question is answered for the namespace that it is asked in, or for all if the user may see all.
    let inquiry = match &filter.namespace {
        Some(namespace) if !session.may(right("list", &workload::resource(), None, None)).await? => {
            session.inquiry.within(namespace)
        }
        _ => session.inquiry.clone(),
    };
    let state = filter.state;
    let question = Question { selection: Some(address.selection()), ..inquiry.question(Topic::List(filter)) };
    // The filters stay on the page whatever they bring, since someone may be typing in one.
    let answer = if names::is_dns_label(&inquiry.namespace) {
        session.ask(&question).await
    } else {
        Err(Trouble::Unanswered(format!("that is no namespace's name; {}", names::DNS_LABEL_RULE)))
    };
    let (list, is_operator_away) = match answer {
        Ok(Answer { report: Report::List(list), is_operator_away }) => (Ok(list), is_operator_away),
        Ok(_) => return Err(Error::WrongAnswer.into()),
        Err(trouble) => {
            let (title, advice, _) = trouble_words(&trouble);
            (Err(parts::empty(title, advice)), false)
        }
    };
    let is_filtered = state.is_some() || FILTERS.iter().any(|(name, ..)| query.get(name).is_some());
    let body = html! {
        header.title { h1 { "Work" } p { "What runs, and then what waits, in the order in which Kueue takes it." } }
        (parts::operator_away(is_operator_away))
        section.card data-key="list" {
            (parts::filters(address, &["state", "sort", "reverse"], &html! { @for (name, label, example) in FILTERS { (parts::search(address, name, label, example)) } }))
            (states(address, state, list.as_ref().ok()))
            @match &list {
                Err(why) => (why),
                Ok(list) if !list.work.is_empty() => (work_table(address, &list.work, list.page.as_ref(), question.now)),
                Ok(_) if is_filtered => (parts::empty("No work matches", html! { a href="/work" { "Clear the filters" } })),
                Ok(_) => (parts::empty("No work runs or waits", html! { "Give a Job the label " code { (QUEUE_LABEL) } " and it shows here." })),
            }
        }
        (parts::notes(list.iter().flat_map(|list| &list.missing)))
    };
    Ok(Reply::page("Work", body))
}

fn states(address: &Address, current: Option<WorkState>, list: Option<&WorkList>) -> Markup {
    let counts = list.and_then(|list| list.page.as_ref()).map(|page| &page.counts);
    let link = |state: Option<WorkState>| {
        let name = word(state);
        // Work that has ended is read only when it is asked for.
        let is_counted = state.is_some() && (state != Some(WorkState::Ended) || state == current);
        let count = if is_counted { counts.map(|counts| counts.get(&name).copied().unwrap_or_default()) } else { None };
        let words =
            html! { @if state.is_some() { (name) } @else { "All" } @if let Some(count) = count { " " b { (count) } } };
        (address.anew_with("state", &name), words, state == current)
    };
    parts::choices("State", std::iter::once(None).chain(WorkState::ALL.map(Some)).map(link))
}
