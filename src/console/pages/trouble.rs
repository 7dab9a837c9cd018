//! What is so, and what to do, when a page cannot be made.

use maud::html;

use crate::console::html::parts;
use crate::console::reply::{Page, Trouble};

/// Its title, what to do, and the cause as it was given.
pub fn trouble_words(trouble: &Trouble) -> (&'static str, String, Option<&String>) {
    match trouble {
        Trouble::NoRights(namespace) => (
            "You have no rights in that namespace",
            format!("You may not see the queued work of namespace {namespace}. Start the console with the name of your own, as in wq console -n NAMESPACE, or ask for the role view there."),
            None,
        ),
        Trouble::NoSuchPage => ("There is no such page", "Check the address, or start from the overview.".to_owned(), None),
        Trouble::Credentials(cause) => (
            "Your credentials have expired",
            "The API server does not accept them. Log in again as you do for kubectl. The console then reads your kubeconfig anew, and this page comes back by itself.".to_owned(),
            Some(cause),
        ),
        Trouble::Away(cause) => (
            "The API server does not answer",
            "Check your network or VPN, and that the cluster is up. The console keeps trying, and this page comes back by itself.".to_owned(),
            Some(cause),
        ),
        Trouble::StillReading => ("Reading the cluster", "In a large one that takes some seconds. The page comes by itself.".to_owned(), None),
        Trouble::Unanswered(problem) => ("That cannot be shown", parts::sentence(problem), None),
    }
}

pub fn trouble(trouble: &Trouble) -> Page {
    let (title, advice, cause) = trouble_words(trouble);
    let body = html! {
        section.card.trouble {
            h1 { (title) }
            p { (advice) }
            @if let Some(cause) = cause { p.note { "The cause: " (cause) } } @else { p { a href="/" { "To the overview" } } }
        }
    };
    Page { title: title.to_owned(), body }
}
