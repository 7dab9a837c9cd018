use super::reader::Reader;
use crate::base::text::{self, name};
use crate::explain::outlook::is_final;
use crate::explain::why::{CrowdedBy, Crowding, NoNode, Start};
use crate::kueue::pod_state::{ContainerFault, Snag};

pub const UNCOUNTED_CLAIMS: &str = "This release of Kueue does not count resource claims, so the devices that it claims \
     are outside any quota, and other admitted work may find them taken.";

pub fn words(start: &Start<'_>, reader: Reader<'_>) -> String {
    match start {
        Start::PodsRejected(words) => format!(
            "The API server turns its pods down. {} It says: {}.",
            if is_final(words) {
                "Mend that in the namespace, or submit it again with pods that pass."
            } else {
                "They are tried again."
            },
            text::plain(words.trim_start_matches("Error creating: ").trim_end_matches('.'), 1000)
        ),
        Start::NamespaceQuota { quota, figures, never_fits } => format!(
            "The namespace's ResourceQuota {} forbids its pods ({}), whatever its queue admits. {}",
            name(quota),
            text::plain(figures, 500),
            if *never_fits {
                "Submit it again with smaller pods, or have that quota raised."
            } else {
                "They are made when other pods there end, or that quota is raised."
            }
        ),
        Start::NoNode(lack) => no_node(lack),
        Start::Crowded(crowding) => crowded(crowding, reader),
        Start::Snagged { pod, snag } => snagged(&name(pod), snag),
        Start::VolumeNotFound { pod, scheduler_says } => format!(
            "It is admitted, but pod {} needs a volume claim that does not exist. Create that claim. The scheduler says: {scheduler_says}.",
            name(pod)
        ),
        Start::Admitted { queue, gang_deadline, deadline, has_uncounted_claims } => {
            let mut sentences = vec![format!("ClusterQueue {} has admitted it.", name(queue))];
            if let Some(deadline) = deadline {
                let (at, limit) = (reader.time(deadline.at), text::seconds(deadline.limit_seconds));
                sentences.push(format!("It is stopped at {at}, at its time limit of {limit}."));
            }
            if let Some(timeout) = gang_deadline {
                sentences.push(format!("Its pods are not all ready, and it is evicted if that takes over {timeout}."));
            }
            if *has_uncounted_claims {
                sentences.push(UNCOUNTED_CLAIMS.to_owned());
            }
            sentences.join(" ")
        }
        Start::AtWorker { queue, worker } => {
            format!("ClusterQueue {} has admitted it, and its pods are on the worker cluster {worker}.", name(queue))
        }
    }
}

fn no_node(lack: &NoNode) -> String {
    match lack {
        NoNode::TooLarge { resource, needed, most } => format!(
            "One of its pods needs {} {}, and no node that it may use, live or possible, has more than {}. \
             Submit it again with smaller pods, and more of them if it can use that.",
            needed.rounded(),
            name(resource),
            most.rounded()
        ),
        NoNode::TooLargeTogether => {
            "No node that it may use has room for all that one of its pods asks for. Submit it again with smaller pods."
                .to_owned()
        }
        NoNode::Unselected => "No node has the labels that its nodeSelector or node affinity and its flavor ask for, \
             and nothing in sight adds nodes. Submit it again with labels that a node has."
            .to_owned(),
        NoNode::Tainted { key } => format!(
            "The nodes that it fits have the taint {}, which its pods do not tolerate. \
             Submit it again with that toleration, or have it added to the flavor's.",
            name(key)
        ),
        NoNode::DomainTooSmall { level, pods, most } => format!(
            "Its {pods} pods must share one {level}, and even an empty one holds at most {most} of them. \
             Submit it again with fewer pods, or with kueue.x-k8s.io/podset-preferred-topology in place of the required one."
        ),
    }
}

fn crowded(Crowding { resource, each, pods, level, by }: &Crowding, reader: Reader<'_>) -> String {
    let together = level.as_ref().map(|level| format!(", all in one {level}")).unwrap_or_default();
    let need = match pods {
        1 => format!("A pod of its needs {each} {} on one node", name(resource)),
        _ => format!("Each of its {pods} pods needs {each} {} on one node{together}", name(resource)),
    };
    match by {
        CrowdedBy::UnavailableNodes { nodes } => format!(
            "{need}, and those that are free lie on {} that {} cordoned or not ready{}. It starts when nodes are back, or other work ends.",
            text::count(nodes.len(), "node"),
            if nodes.len() == 1 { "is" } else { "are" },
            if reader.namespace.is_none() {
                format!(" ({})", text::list(nodes.iter().map(|node| name(node))))
            } else {
                String::new()
            }
        ),
        CrowdedBy::WorkOutside(held) => format!(
            "{need}. Its quota is there, but work that goes through no queue has taken them: {}. \
             It starts when that work ends, or is submitted again through a queue.",
            reader.holdings(held)
        ),
        CrowdedBy::Scattering { free, most, in_the_way, has_topology } => format!(
            "{need}. There are {free} free, but scattered, with at most {most} on one node. On the nodes that are nearest to empty, {}. \
             It starts when that work ends or moves; smaller pods would start now.{}",
            reader.holdings(in_the_way),
            if *has_topology {
                ""
            } else {
                " A flavor with topology: [kubernetes.io/hostname] has Kueue pack small work together."
            }
        ),
    }
}

fn snagged(pod: &str, snag: &Snag) -> String {
    match snag {
        Snag::Gated { gate } => {
            format!(
                "It is admitted, but pod {pod} has the scheduling gate {gate}. It starts once that is removed from the pod."
            )
        }
        Snag::Unseen { scheduler } => format!(
            "It is admitted, and pod {pod} waits for the scheduler {scheduler}. If the cluster has none of that name, submit it again without schedulerName."
        ),
        Snag::Unschedulable { scheduler_says, .. } => format!(
            "It is admitted, but no node takes pod {pod} now. It starts when a node has room for it, or is added. The scheduler says: {scheduler_says}."
        ),
        Snag::Container { name, fault, kubelet_says } => {
            let (trouble, fix) = match fault {
                ContainerFault::ImageNotPulled => (
                    "cannot pull its image",
                    "The kubelet tries again; if the name or the pull secret is wrong, submit it again with that mended.",
                ),
                ContainerFault::ImageUnusable => {
                    ("cannot use its image", "Submit it again with another image or pull policy.")
                }
                ContainerFault::Misconfigured => {
                    ("cannot be set up", "Create what it refers to, or submit it again without that.")
                }
                ContainerFault::Crashes => {
                    ("keeps failing", "The kubelet tries again; kubectl logs --previous shows why it fails.")
                }
            };
            format!(
                "It is admitted and holds its quota, but container {name} of pod {pod} {trouble}. {fix} The kubelet says: {kubelet_says}."
            )
        }
    }
}
