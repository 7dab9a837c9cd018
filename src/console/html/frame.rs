//! What is around every page.

use maud::{DOCTYPE, Markup, html};

use super::parts;
use crate::console::address::{Address, PROBLEM};
use crate::console::reply::Page;
use crate::view::words::Tone;

/// Each fill has a texture of its own, so that it can be told without colour.
const TEXTURES: [&str; 6] =
    ["", "M-2 2l4-4M0 8l8-8M6 10l4-4", "M2 2h.1M6 6h.1", "M-2 6l4 4M0 0l8 8M6-2l4 4", "M0 4h8", "M4 0v8"];

pub struct Frame<'a> {
    pub address: &'a Address,
    pub context: Option<&'a str>,
    pub reads_addon: bool,
}

impl Frame<'_> {
    pub fn around(&self, page: &Page) -> String {
        let markup = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (page.title) " · wq" }
                    link rel="icon" href="/icon.svg";
                    link rel="stylesheet" href="/console.css";
                    script type="module" src="/console.js" {}
                }
                body {
                    a.skip href="#main" { "Skip to the page" }
                    header #top { (self.bar()) }
                    div role="alert" { p #lost hidden {
                        "The console has stopped, so this page is out of date. Run " code { "wq console" } " again, and open the address that it prints."
                    } }
                    @let problem = self.address.query.get(PROBLEM);
                    div #problem role="alert" hidden[problem.is_none()] {
                        (parts::notice(Tone::Bad, "That was not done", &html! { p { (parts::sentence(&problem.unwrap_or_default())) } }))
                    }
                    main #main tabindex="-1" {
                        (page.body)
                    }
                    (fills())
                }
            }
        };
        markup.into_string()
    }

    fn bar(&self) -> Markup {
        let current = match self.address.path.split('/').nth(1).unwrap_or_default() {
            "queues" | "cohorts" => "",
            other => other,
        };
        let sections = [("", "Overview"), ("work", "Work"), ("usage", "Usage")];
        html! {
            span.brand { img src="/icon.svg" alt="" width="22" height="22"; "workload-queueing" }
            nav aria-label="Sections" {
                @for (path, name) in sections.into_iter().chain(self.reads_addon.then_some(("configure", "Configure"))) {
                    a href={ "/" (path) } aria-current=[(path == current).then_some("page")] { (name) }
                }
            }
            @if let Some(context) = self.context { span.context { "Context " b { (context) } } }
        }
    }
}

fn fills() -> Markup {
    html! {
        svg.fills aria-hidden="true" {
            @for (index, texture) in TEXTURES.into_iter().enumerate() {
                pattern id={ "fill-" (index) } width="8" height="8" patternUnits="userSpaceOnUse" {
                    rect class={ "hue-" (index) } width="8" height="8" {}
                    @if !texture.is_empty() { path d=(texture) {} }
                }
            }
        }
    }
}
