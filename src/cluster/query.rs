//! Which objects of one kind to ask the API server for.

use kube::api::{ApiResource, DynamicObject, GroupVersionKind, TypeMeta};
use kube::{Api, Client, ResourceExt};

use super::request::{CallError, call};
use crate::api::Integration;
use crate::base::text;
use crate::object::Kind;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    pub(super) group: &'static str,
    /// The versions that can be read, best first.
    versions: Vec<&'static str>,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub(super) labels: Option<String>,
    /// Further terms of a field selector.
    fields: Vec<String>,
    excluded_namespaces: Vec<String>,
    pub(super) is_metadata_only: bool,
    pub(super) keeps_ended: bool,
}

impl Query {
    pub(super) fn new(group: &'static str, versions: &[&'static str], kind: &str) -> Self {
        Self { group, versions: versions.to_vec(), kind: kind.to_owned(), ..Self::default() }
    }

    pub(super) fn of(kind: Kind) -> Self {
        let (group, version) = kind.group_and_version();
        Self::new(group, &[version], &kind.to_string())
    }

    pub(super) fn outside<'a>(self, namespaces: impl IntoIterator<Item = &'a str>) -> Self {
        Self { excluded_namespaces: namespaces.into_iter().map(str::to_owned).collect(), ..self }
    }

    pub(super) fn without_bodies(self) -> Self {
        Self { is_metadata_only: true, ..self }
    }

    pub(super) fn within(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.to_owned()), ..self }
    }

    pub(super) fn named(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    pub(super) fn with_fields(self, selector: &str) -> Self {
        Self { fields: vec![selector.to_owned()], ..self }
    }

    pub(super) fn labelled(self, selector: &str) -> Self {
        Self { labels: Some(selector.to_owned()), ..self }
    }

    pub(super) fn fields(&self) -> Option<String> {
        let name = self.name.iter().map(|name| format!("metadata.name={name}"));
        let excluded = self.excluded_namespaces.iter().map(|namespace| format!("metadata.namespace!={namespace}"));
        let terms: Vec<_> = name.chain(excluded).chain(self.fields.clone()).collect();
        (!terms.is_empty()).then(|| terms.join(","))
    }

    /// The CRD that it needs, unless its kind is built in.
    pub(super) fn crd(&self) -> Option<String> {
        let is_built_in = !self.group.contains('.')
            || self.group.ends_with(".k8s.io") && self.group != Integration::SparkApplication.group();
        (!is_built_in).then(|| self.to_string())
    }

    /// Whether a list would return the object, as far as its type, name and labels tell.
    pub(super) fn includes(&self, object: &DynamicObject) -> bool {
        let Some(types) = &object.types else { return false };
        let has_label = |term: &str| match term.split_once('=') {
            Some((key, value)) => object.labels().get(key).is_some_and(|own| own == value),
            None => object.labels().contains_key(term),
        };
        types.kind == self.kind
            && group_of(types) == self.group
            && (self.namespace.is_none() || self.namespace == object.metadata.namespace)
            && !self.excluded_namespaces.iter().any(|excluded| Some(excluded) == object.metadata.namespace.as_ref())
            && self.fields.is_empty()
            && (self.name.is_none() || self.name == object.metadata.name)
            && self.labels.iter().flat_map(|selector| selector.split(',')).all(has_label)
    }

    /// The best version that the API server serves; `None` if it serves none of them.
    pub(super) async fn discover(&self, client: &Client) -> Result<Option<ApiResource>, CallError> {
        if self.crd().is_none() && self.versions.len() == 1 {
            return Ok(self.resources().next());
        }
        for resource in self.resources() {
            match call(
                format!("discover {}", resource.api_version),
                client.list_api_group_resources(&resource.api_version),
            )
            .await
            {
                Ok(served) if served.resources.iter().any(|served| served.name == resource.plural) => {
                    return Ok(Some(resource));
                }
                Err(error) if !error.is_not_found() => return Err(error),
                _ => {}
            }
        }
        Ok(None)
    }

    pub(super) fn api<K: kube::Resource<DynamicType = ApiResource, Scope = kube::core::DynamicResourceScope>>(
        &self,
        client: &Client,
        resource: &ApiResource,
    ) -> Api<K> {
        match &self.namespace {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, resource),
            None => Api::all_with(client.clone(), resource),
        }
    }

    /// Small pages keep the peak of a list low, since each page is parsed whole.
    pub(super) fn page_size(&self) -> u32 {
        match self.kind.as_str() {
            "CustomResourceDefinition" if !self.is_metadata_only => 1,
            "ConfigMap" | "Node" => 20,
            "Job" | "Workload" => 50,
            _ => 100,
        }
    }

    fn resources(&self) -> impl Iterator<Item = ApiResource> {
        self.versions
            .iter()
            .map(|version| ApiResource::from_gvk(&GroupVersionKind::gvk(self.group, version, &self.kind)))
    }
}

/// As kubectl and RBAC name it: `nodepools.karpenter.sh`.
impl std::fmt::Display for Query {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let plural = self.resources().next().map(|resource| resource.plural).unwrap_or_default();
        f.write_str(format!("{plural}.{}", self.group).trim_end_matches('.'))?;
        self.name.iter().try_for_each(|name| write!(f, "/{}", text::name(name)))
    }
}

pub(super) fn group_of(types: &TypeMeta) -> &str {
    types.api_version.rsplit_once('/').map_or("", |(group, _)| group)
}
