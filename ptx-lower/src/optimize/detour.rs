//! Lets a thread jump over heavy work that none of its work-items needs.
//!
//! The graph has selects where the source has branches. Without this jump, a kernel that mostly
//! skips its work, as under a sparse mask, would be slower as a tile.

use super::graph::Graph;
use super::node::{Id, Ids, Node};
use super::schedule::Schedule;

impl Schedule {
    /// Gathers the nodes that matter only if `wanted` is true, which it is if any of
    /// `conditions` is. Nothing changes if they cannot run as one stretch.
    pub fn gather_detour(
        &mut self,
        graph: &Graph<'_>,
        conditions: &[Id],
        wanted: Id,
        stores: &[Id],
    ) {
        let count = graph.entries.len();
        let known = propagate(graph, conditions);
        let mut needed = vec![false; count];
        stores
            .iter()
            .chain([&wanted])
            .for_each(|root| needed[root.index()] = true);
        for &id in self.order.iter().rev() {
            if needed[id.index()] {
                // A condition is known only by assumption, so it must really be computed.
                let inputs = if conditions.contains(&id) {
                    graph[id].node.inputs()
                } else {
                    inputs_used(&graph[id].node, &known)
                };
                inputs.iter().for_each(|input| needed[input.index()] = true);
            }
        }
        let skipped = |id: Id| match graph[id].node {
            Node::Result(of, _) => !needed[of.index()],
            _ => !needed[id.index()],
        };

        let mut early = vec![false; count];
        early[wanted.index()] = true;
        for &id in self.order.iter().rev() {
            if early[id.index()] || skipped(id) {
                let inputs = graph[id].node.inputs();
                if !skipped(id) && inputs.iter().any(|&input| skipped(input)) {
                    return;
                }
                inputs.iter().for_each(|input| early[input.index()] = true);
            }
        }
        let stage = |&id: &Id| match graph[id].node {
            _ if skipped(id) => 1,
            Node::Result(of, _) if early[of.index()] => 0,
            _ => {
                if early[id.index()] {
                    0
                } else {
                    2
                }
            }
        };
        self.order.sort_by_key(stage);
        let [start, end] = [1, 2].map(|next| self.order.partition_point(|id| stage(id) < next));
        self.detour = (start < end).then_some((wanted, start..end));
    }
}

/// The predicates whose value follows from all `conditions` being false.
fn propagate(graph: &Graph<'_>, conditions: &[Id]) -> Vec<Option<bool>> {
    let mut known = vec![None; graph.entries.len()];
    for &condition in conditions {
        known[condition.index()] = Some(false);
        // A select on a negation has been turned round.
        if let Node::Op(opcode, inputs) = &graph[condition].node
            && &**opcode == "not.pred"
        {
            known[inputs[0].index()] = Some(true);
        }
    }
    for (index, entry) in graph.entries.iter().enumerate() {
        let Node::Op(opcode, inputs) = &entry.node else {
            continue;
        };
        let any = |value| {
            inputs
                .iter()
                .any(|input| known[input.index()] == Some(value))
                .then_some(value)
        };
        known[index] = known[index].or(match &**opcode {
            "not.pred" => known[inputs[0].index()].map(|value| !value),
            "and.pred" => any(false),
            "or.pred" => any(true),
            _ => None,
        });
    }
    known
}

/// The inputs that decide a node's effect, given some predicates.
fn inputs_used(node: &Node, known: &[Option<bool>]) -> Ids {
    let is = |id: &Id, value| known[id.index()] == Some(value);
    let guard = match node {
        Node::Memory(access) => access.guard,
        Node::Image(op) => op.guard,
        _ => None,
    };
    match node {
        _ if let Some(guard) = guard.filter(|guard| is(guard, false)) => Ids::from_slice(&[guard]),
        Node::Op(opcode, inputs)
            if opcode.starts_with("selp")
                && let Some(value) = known[inputs[2].index()] =>
        {
            Ids::from_slice(&[inputs[usize::from(!value)], inputs[2]])
        }
        _ => node.inputs(),
    }
}
