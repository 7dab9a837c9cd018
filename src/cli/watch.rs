//! Showing a report as it changes.

use std::io::IsTerminal;
use std::time::Duration;

use jiff::Timestamp;

use super::error::Error;
use super::output::{self, Format};
use crate::inquiry::{self, Following, Inquiry};
use crate::view::{Question, Report, Topic};

const REDRAW: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

/// A terminal is redrawn as waits grow. A pipe gets a new report only when something else changes.
pub async fn keep_showing(
    inquiry: &Inquiry,
    topic: impl AsyncFn() -> Result<Topic, inquiry::Error>,
    format: Format,
    render: impl Fn(&Report, i64) -> String,
) -> Result<(), Error> {
    let is_screen = std::io::stdout().is_terminal() && format == Format::Text;
    let mut following = None;
    let mut shown = None;
    loop {
        let mut question = Question { now: 0, ..inquiry.question(topic().await?) };
        let timeless =
            if is_screen { None } else { Some(render(&follow(inquiry, &question, &mut following).await?, 0)) };
        if is_screen || timeless != shown {
            question.now = Timestamp::now().as_second();
            let frame = render(&follow(inquiry, &question, &mut following).await?, question.now);
            let separator = if is_screen {
                CLEAR_SCREEN
            } else if shown.is_some() {
                "\n"
            } else {
                ""
            };
            if !output::print_frame(separator, &frame)? {
                return Ok(());
            }
        }
        shown = timeless;
        tokio::time::sleep(REDRAW).await;
    }
}

async fn follow(
    inquiry: &Inquiry,
    question: &Question,
    kept: &mut Option<Following>,
) -> Result<Report, inquiry::Error> {
    if let Some(answer) = inquiry.ask_operator(question).await {
        *kept = None;
        return answer;
    }
    let following = match kept.take().filter(|following| following.covers(question) && !following.is_stale()) {
        Some(following) => following,
        None => Following::start(&inquiry.client, question).await?,
    };
    kept.insert(following).answer(question).await
}
