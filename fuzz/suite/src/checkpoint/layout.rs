//! The tasks of a job and the channels between them. It never changes during a run.

use std::ops::Range;

use super::operator::Role;
use super::scenario::{Channels, Configuration, Topology};

const MIXED_WORKERS: usize = 3;

/// An operator's name, its role, and the operators that feed it.
type Vertex = (&'static str, Role, &'static [usize]);

fn vertices(topology: Topology) -> &'static [Vertex] {
    match topology {
        Topology::Pipeline => &[
            ("source", Role::Source(0), &[]),
            ("check", Role::Check, &[0]),
            ("keyed", Role::Keyed, &[1]),
            ("map", Role::Map, &[2]),
            ("sink", Role::Sink, &[3]),
        ],
        Topology::MultiInput => &[
            ("source-a", Role::Source(0), &[]),
            ("source-b", Role::Source(1), &[]),
            ("source-c", Role::Source(2), &[]),
            ("min-ab", Role::Minimum(2), &[0, 1]),
            ("min-abc", Role::Minimum(2), &[3, 2]),
            ("map", Role::Map, &[4]),
            ("sink", Role::Sink, &[5]),
        ],
        Topology::Union => &[
            ("source-a", Role::Source(0), &[]),
            ("source-b", Role::Source(1), &[]),
            ("source-c", Role::Source(2), &[]),
            ("min", Role::Minimum(3), &[0, 1, 2]),
            ("map", Role::Map, &[3]),
            ("sink", Role::Sink, &[4]),
        ],
    }
}

pub(super) struct Place {
    name: &'static str,
    pub role: Role,
    pub subtask: usize,
    pub inputs: Range<usize>,
    /// In the order of the subtasks that they lead to.
    pub outputs: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub from: usize,
    pub to: usize,
    pub is_local: bool,
    /// It joins two subtasks of the same number, and so its barriers never overtake.
    pub is_forward: bool,
}

pub(super) struct Layout {
    pub parallelism: usize,
    pub tasks: Vec<Place>,
    pub channels: Vec<Link>,
}

impl Layout {
    pub fn of(configuration: &Configuration) -> Self {
        let parallelism = usize::from(configuration.parallelism);
        let (mut tasks, mut channels) = (Vec::<Place>::new(), Vec::new());
        for &(name, role, upstream) in vertices(configuration.topology) {
            let is_forward = matches!(role, Role::Check | Role::Minimum(_));
            for subtask in 0..parallelism {
                let (to, first_input) = (tasks.len(), channels.len());
                for vertex in upstream {
                    for sender in (0..parallelism).filter(|&sender| !is_forward || sender == subtask) {
                        let is_local = match configuration.channels {
                            Channels::Local => true,
                            Channels::Remote => false,
                            Channels::Mixed => sender % MIXED_WORKERS == subtask % MIXED_WORKERS,
                        };
                        let from = vertex * parallelism + sender;
                        tasks[from].outputs.push(channels.len());
                        channels.push(Link { from, to, is_local, is_forward });
                    }
                }
                let inputs = first_input..channels.len();
                tasks.push(Place { name, role, subtask, inputs, outputs: Vec::new() });
            }
        }
        Self { parallelism, tasks, channels }
    }

    /// The channel on which `task` sends `value`.
    pub fn route(&self, task: usize, value: i64) -> usize {
        let outputs = &self.tasks[task].outputs;
        let receiver = self.tasks[self.channels[outputs[0]].to].role;
        outputs[receiver.subtask_for(value, outputs.len())]
    }

    pub fn task_name(&self, task: usize) -> String {
        format!("{}[{}]", self.tasks[task].name, self.tasks[task].subtask)
    }

    pub fn channel_name(&self, channel: usize) -> String {
        let Link { from, to, .. } = self.channels[channel];
        format!("{} -> {}", self.task_name(from), self.task_name(to))
    }
}
