//! Who may do what: a tenant, the operator's own rights, and admission policies.

use super::*;

pub const OPERATOR_ROLES: [&str; 2] = [NAME, "workload-queueing-installer"];
/// What a policy made by [`Cluster::enforce`] says.
pub const AGAINST_POLICY: &str = "against policy";

/// The operator's roles as they were.
#[must_use]
pub struct Rights(Vec<(&'static str, Value)>);

impl Cluster {
    /// The API server's own answer.
    pub fn may(&self, account: &str, verb: &str, group: &str, resource: &str, namespace: &str) -> bool {
        let spec = json!({
            "user": format!("system:serviceaccount:{account}"),
            "resourceAttributes": {"verb": verb, "group": group, "resource": resource, "namespace": namespace},
        });
        let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": spec});
        self.create(&review)["status"]["allowed"] == true
    }

    /// The flag that acts as the user `ml:tenant`, who has `edit` in `ml`.
    pub fn tenant(&self) -> String {
        self.member("tenant", "edit", "ml")
    }

    /// The flag that acts as `ml:NAME`, who is made on first use with one role in one namespace.
    pub fn member(&self, name: &str, role: &str, namespace: &str) -> String {
        let file = self.folder().join(format!("{name}.kubeconfig"));
        if !file.exists() {
            self.user(name);
            self.kubectl(&format!(
                "create rolebinding {name} -n {namespace} --clusterrole={role} --serviceaccount=ml:{name}"
            ))
            .ok();
            eventually("the role applies", || self.may(&format!("ml:{name}"), "list", "", "configmaps", namespace));
        }
        format!("--kubeconfig={}", file.display())
    }

    /// The flag that acts as a new user `ml:reader`, who has the chart's role for reading.
    pub fn reader(&self) -> String {
        let flag = self.user("reader");
        self.grant("reader", "workload-queueing-reader");
        flag
    }

    /// Gives `ml:NAME` a role in every namespace, which may take a moment to apply.
    #[track_caller]
    pub fn grant(&self, name: &str, role: &str) {
        self.kubectl(&format!("create clusterrolebinding {name} --clusterrole={role} --serviceaccount=ml:{name}")).ok();
    }

    #[track_caller]
    pub fn create_as(&self, user: &str, object: &Value) {
        self.run("kubectl", &format!("create -f - {user}"), &object.to_string()).ok();
    }

    /// Takes verbs on one resource from the operator. A watch that is open goes on until a restart.
    pub fn revoke(&self, verbs: &[&str], group: &str, resource: &str) -> Rights {
        let roles = OPERATOR_ROLES.map(|role| (role, self.get(CLUSTER_ROLE, role)["rules"].take()));
        for (role, rules) in &roles {
            let narrowed: Vec<_> =
                rules.items().iter().flat_map(|rule| without(rule, verbs, group, resource)).collect();
            self.patch(CLUSTER_ROLE, role, &json!({"rules": narrowed}));
        }
        let operator = format!("{}:{NAME}", self.namespace);
        eventually("the right is gone", || !verbs.iter().any(|verb| self.may(&operator, verb, group, resource, "")));
        Rights(roles.into())
    }

    pub fn restore(&self, rights: Rights) {
        for (role, rules) in rights.0 {
            self.patch(CLUSTER_ROLE, role, &json!({"rules": rules}));
        }
    }

    /// Has a policy deny each write of a resource for which `expression` is false, such as that of
    /// `offender`. Its message ends in the object's UID, which is new with each try to create it.
    pub fn enforce(&self, name: &str, resource: &str, expression: &str, offender: &Value) {
        let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": [resource]});
        let validation = json!({"expression": expression, "messageExpression": format!("'{AGAINST_POLICY}: ' + object.metadata.uid")});
        let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]});
        self.create(&object(POLICY, name, &json!({"spec": policy})));
        self.create(&object(
            POLICY_BINDING,
            name,
            &json!({"spec": {"policyName": name, "validationActions": ["Deny"]}}),
        ));
        eventually("the policy applies", || {
            self.sandbox.create(offender, true).is_err_and(|error| error.to_string().contains(AGAINST_POLICY))
        });
    }
}

fn without(rule: &Value, verbs: &[&str], group: &str, resource: &str) -> Vec<Value> {
    let has = |field: &str, name: &str| rule[field].items().iter().any(|item| item == name);
    // Nothing can be taken out of a wildcard, and only an uninstall needs it.
    if has("resources", "*") && has("apiGroups", "*") && verbs.contains(&"list") {
        return Vec::new();
    }
    if !has("apiGroups", group) || !has("resources", resource) {
        return vec![rule.clone()];
    }
    let other = |field: &str, names: &[&str]| -> Vec<_> {
        rule[field].items().iter().filter(|item| !names.contains(&item.text())).collect()
    };
    let parts = [
        json!({"resources": other("resources", &[resource])}),
        json!({"resources": [resource], "verbs": other("verbs", verbs)}),
    ];
    let rules = parts.iter().map(|part| merged(rule.clone(), part));
    rules.filter(|rule| !rule["resources"].items().is_empty() && !rule["verbs"].items().is_empty()).collect()
}
