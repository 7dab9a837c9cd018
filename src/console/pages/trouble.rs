//! What is so, and what to do, when a page cannot be made.

use maud::html;

use crate::console::html::parts;
use crate::console::reply::{Page, Trouble};

pub fn trouble(trouble: &Trouble, was_action: bool) -> Page {
    let (title, advice, cause) = match trouble {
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
    };
    let body = html! {
        section.card.trouble {
            h1 { (title) }
            p { (advice) }
            @if was_action { p { "What you asked for has not been done." } }
            @if let Some(cause) = cause { p.note { "The cause: " (cause) } } @else { p { a href="/" { "To the overview" } } }
        }
    };
    Page { title: title.to_owned(), body }
}
