//! `wq why`: why one piece of work waits, or whether it would.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use kube::api::DynamicObject;

use super::connection::Connection;
use super::error::Error;
use super::input;
use super::output::{self, Format, paint};
use crate::base::{text, yaml};
use crate::inquiry::{Inquiry, dry_run};
use crate::view::{Draft, Report, Target, Topic, WhyReport, words};

const MOST_MEBIBYTES: u64 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// The work, such as job/train or deployment/llm
    #[arg(value_name = "KIND/NAME", required_unless_present = "file")]
    target: Option<Target>,
    /// Say whether the work in this file would start now, without submitting it; - is standard input
    #[arg(short, long, conflicts_with = "target")]
    file: Option<PathBuf>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
}

pub async fn run(connection: &Connection, args: Args) -> Result<(), Error> {
    let file = args.file.as_deref().map(|file| read(file, connection.namespace.as_deref())).transpose()?;
    let inquiry = connection.inquiry().await?;
    if let Some(target) = &args.target {
        return show(&inquiry, inquiry.topic(target).await?, args.output, "").await;
    }
    let WorkFile { drafts, other_names } = file.unwrap_or_default();
    if drafts.len() > 1 {
        output::tell("note: each is judged as if it were the only one submitted.")?;
    }
    for (index, (namespace, draft)) in drafts.into_iter().enumerate() {
        let inquiry = inquiry.within(namespace.as_ref().unwrap_or(&inquiry.namespace));
        let mut draft = dry_run::try_out(&inquiry.client, &inquiry.namespace, draft).await;
        for name in &other_names {
            draft.count_on(name);
        }
        show(&inquiry, Topic::Draft(draft.into()), args.output, if index == 0 { "" } else { "\n" }).await?;
    }
    Ok(())
}

async fn show(inquiry: &Inquiry, topic: Topic, format: Format, separator: &str) -> Result<(), Error> {
    let is_draft = matches!(topic, Topic::Draft(_));
    let Report::Work(report) = inquiry.ask(topic).await? else {
        return Err(Error::Message("only work waits; for a queue or a cohort, use wq status".to_owned()));
    };
    let shown = match format {
        Format::Json => output::json(&report.why),
        Format::Text => {
            output::page(&lines(&report.why, is_draft, Timestamp::now().as_second()), report.why.missing.as_deref())
        }
    };
    Ok(output::print(&format!("{separator}{shown}"))?)
}

#[derive(Default)]
struct WorkFile {
    /// Each with the namespace that it names.
    drafts: Vec<(Option<String>, Draft)>,
    other_names: Vec<String>,
}

fn read(file: &Path, asked_namespace: Option<&str>) -> Result<WorkFile, Error> {
    let mut objects = Vec::new();
    let listed = yaml::for_each_object(&input::read_text(file, MOST_MEBIBYTES)?, |object| {
        objects.push(object);
        Ok::<_, yaml::Error>(())
    });
    listed.map_err(|error| input::fault(file, error))?;
    let (mut drafts, mut other_names) = (Vec::new(), Vec::new());
    for object in objects {
        let object: DynamicObject = crate::base::json::parse::<Option<_>>(&object)
            .map_err(|why| {
                input::fault(
                    file,
                    format_args!("{why}; names, labels and annotations are text, so quote a number there"),
                )
            })?
            .ok_or_else(|| input::fault(file, "a document is empty"))?;
        let namespace = object.metadata.namespace.clone().filter(|name| !name.is_empty());
        let name = object.metadata.name.clone();
        let Some(draft) = Draft::of(object) else {
            other_names.extend(name);
            continue;
        };
        if let Some(own) = &namespace {
            input::dns_label(own)
                .map_err(|rule| input::fault(file, format_args!("metadata.namespace {}: {rule}", text::quoted(own))))?;
            if let Some(asked) = asked_namespace.filter(|asked| asked != own) {
                return Err(input::fault(
                    file,
                    format_args!("metadata.namespace is {own}, and -n says {asked}; drop one of them"),
                ));
            }
        }
        drafts.push((namespace, draft));
    }
    if drafts.is_empty() {
        return Err(input::fault(file, format_args!("it holds no {}; check its kind", Draft::KINDS)));
    }
    Ok(WorkFile { drafts, other_names })
}

pub fn lines(why: &WhyReport, is_draft: bool, now: i64) -> Vec<String> {
    let (tone, verdict) = words::verdict::of_work(why, is_draft);
    let verdict = paint(output::style(tone), verdict);
    std::iter::once(format!("{} {verdict}: {}", why.work.subject(), why.reason))
        .chain(output::wrap(&why.message))
        .chain(why.estimated_start.iter().flat_map(|start| output::wrap(&words::start::paragraph(start, now))))
        .collect()
}
