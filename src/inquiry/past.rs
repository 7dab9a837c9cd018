//! Getting a report about past use.

use jiff::Timestamp;

use super::asking::Inquiry;
use super::error::Error;
use crate::api;
use crate::base::text;
use crate::cluster::record::{self, ReadError};
use crate::cluster::{self, report};
use crate::usage::Grouping;
use crate::view::{AskedPeriod, HistoryReport, Only, PastQuestion, PastReport, UsageReport};

impl Inquiry {
    pub async fn usage(
        &self,
        period: AskedPeriod,
        by: Vec<Grouping>,
        only: Option<Only>,
    ) -> Result<UsageReport, Error> {
        match self.ask_about_past(&PastQuestion { period, usage_by: Some(by), only }).await? {
            PastReport::Usage(report) => Ok(report),
            PastReport::History(_) => Err(Error::WrongAnswer),
        }
    }

    pub async fn history(&self, period: AskedPeriod, only: Option<Only>) -> Result<HistoryReport, Error> {
        match self.ask_about_past(&PastQuestion { period, usage_by: None, only }).await? {
            PastReport::History(report) => Ok(report),
            PastReport::Usage(_) => Err(Error::WrongAnswer),
        }
    }

    /// Whoever may read the record does, which needs no operator. Anyone else asks the operator.
    async fn ask_about_past(&self, question: &PastQuestion) -> Result<PastReport, Error> {
        let Self { client, namespace, .. } = self;
        let published = cluster::find_operator_namespace(client).await.unwrap_or_default();
        let home = published.as_deref().or(self.named_namespace()).unwrap_or(api::NAME);
        match record::answer(client, home, question, None, usize::MAX, Timestamp::now().as_second()).await {
            Err(ReadError::Call(error)) if error.is_forbidden() => {}
            // Whoever may not look for the operator's namespace has looked in their own.
            Err(missing @ ReadError::Missing(_)) => {
                return report::ask_about_past(client, namespace, question)
                    .await
                    .ok_or(missing)?
                    .map_err(Error::Cluster);
            }
            answer => return Ok(answer?),
        }
        let unanswered = || {
            Err(format!(
                "you have no rights in namespace {}, or the operator does not answer. \
                 Name your own namespace with -n, or try again once the operator runs",
                text::name(namespace)
            ))
        };
        report::ask_about_past(client, namespace, question).await.unwrap_or_else(unanswered).map_err(Error::Cluster)
    }
}
