//! A question to the operator, sent as a dry run of a QueueReport.
//!
//! The API server checks who asks, and the operator's webhook writes the answer into the object. So nobody
//! needs a further login, or has to list every Workload to hear about one.

use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PostParams};
use kube::{Api, Client};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::request::call;
use crate::api;
use crate::view::{PastQuestion, PastReport, Question, Report};

/// The object's two fields, each of them JSON in a string.
pub const QUESTION: &str = "question";
pub const ANSWER: &str = "answer";

/// `None` if the operator gives no answer that can be read, or may not be asked.
pub async fn ask(client: &Client, question: &Question) -> Option<Result<Report, String>> {
    send(client, &question.namespace, question).await
}

pub async fn ask_about_past(
    client: &Client,
    namespace: &str,
    question: &PastQuestion,
) -> Option<Result<PastReport, String>> {
    send(client, namespace, question).await
}

pub fn resource() -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk(api::GROUP, "v1", "QueueReport"))
}

async fn send<T: DeserializeOwned>(client: &Client, namespace: &str, question: &impl Serialize) -> Option<T> {
    let resource = resource();
    let reports: Api<DynamicObject> = Api::namespaced_with(client.clone(), namespace, &resource);
    let report = DynamicObject::new("wq", &resource).data(json!({QUESTION: serde_json::to_string(question).ok()?}));
    let params = PostParams { dry_run: true, ..PostParams::default() };
    let answered = call("ask the operator", reports.create(&params, &report)).await.ok()?;
    serde_json::from_str(answered.data[ANSWER].as_str()?).ok()
}
