//! The job as a whole: whose turn it is, failure and recovery, and when it ends.

use truecopy_harness::{Finding, Oracle, Outcome, checks};

use super::channel::Channel;
use super::coordinator::Coordinator;
use super::layout::Layout;
use super::ledger::Ledger;
use super::operator::{Operator, Role};
use super::protocol::{self, InFlight, Protocol};
use super::scenario::{Fault, Scenario, Step};
use super::storage;
use super::task::{Task, rotated};
use super::trace::{Event, Trace};
use crate::oracle::{Checked, finding};
use crate::tested::Tested;

/// The fair drain gets this long for each checkpoint and each failure that the scenario asks for.
const TICKS_ALLOWED_EACH: u32 = 4000;

/// Why a step did not run to its end.
pub(super) enum Stop {
    Fault(Fault),
    Crash,
    Finding(Finding),
}

impl From<Finding> for Stop {
    fn from(finding: Finding) -> Self {
        Stop::Finding(finding)
    }
}

pub(super) type Turn<T = ()> = Result<T, Stop>;

pub(super) struct Job<'a> {
    pub scenario: &'a Scenario,
    pub layout: &'a Layout,
    pub subject: Box<dyn Tested>,
    pub tasks: Vec<Task>,
    pub channels: Vec<Channel>,
    pub coordinator: Coordinator,
    pub ledger: Ledger<'a>,
    pub trace: Trace,
    /// The map's subtask 0.
    pub failing_task: usize,
    /// Room to encode a record in.
    pub frame: Vec<u8>,
    pub crashes: u32,
    faults_fired: usize,
    /// How many records each source has. It grows when a failure in map needs one more.
    quota: Option<i64>,
    /// The attempt waits only for its records to arrive.
    is_ending: bool,
    is_closed: bool,
    random: fastrand::Rng,
    order: Vec<usize>,
}

impl<'a> Job<'a> {
    pub fn new(scenario: &'a Scenario, layout: &'a Layout, subject: Box<dyn Tested>, traced: bool) -> Self {
        let mut coordinator = Coordinator::default();
        coordinator.next_start = scenario.interval.into();
        Self {
            scenario,
            layout,
            subject,
            tasks: Vec::new(),
            channels: Vec::new(),
            coordinator,
            ledger: Ledger::new(layout),
            trace: Trace::new(traced),
            failing_task: layout.tasks.iter().take_while(|place| place.role != Role::Map).count(),
            frame: Vec::new(),
            crashes: 0,
            faults_fired: 0,
            quota: scenario.records.map(i64::from),
            is_ending: false,
            is_closed: false,
            random: fastrand::Rng::with_seed(scenario.seed),
            order: (0..layout.tasks.len()).collect(),
        }
    }

    /// Starts the job, and takes the scenario's steps.
    pub fn play(&mut self) -> Checked {
        self.surviving(Self::deploy)?;
        for &step in &self.scenario.steps {
            for _ in 0..if let Step::Rounds(count) = step { count } else { 1 } {
                self.surviving(|job| job.step(step))?;
            }
        }
        Ok(())
    }

    /// Gives fair rounds until the job ends.
    pub fn drain(&mut self) -> Checked {
        let owed = self.scenario.faults.iter().map(|fault| match *fault {
            Fault::Map(count) | Fault::Snapshot(count) => 1 + u32::from(count),
            Fault::Restore | Fault::Close => 1,
        });
        let allowed = TICKS_ALLOWED_EACH * (1 + u32::from(self.scenario.checkpoints) + owed.sum::<u32>());
        for _ in 0..allowed {
            self.surviving(Self::round)?;
            if self.is_closed {
                return Ok(());
            }
        }
        Err(self.stalled(allowed))
    }

    /// Takes a turn, and restarts the job for as long as it fails.
    fn surviving(&mut self, turn: impl FnOnce(&mut Self) -> Turn) -> Checked {
        let mut outcome = if self.is_closed { Ok(()) } else { turn(self) };
        while let Err(stop) = outcome {
            match stop {
                Stop::Finding(finding) => return Err(finding),
                Stop::Fault(fault) => {
                    self.faults_fired += 1;
                    self.trace.note(Event::Fails(Some(fault)));
                }
                Stop::Crash => self.trace.note(Event::Fails(None)),
            }
            // Starting at once is what makes a checkpoint meet recovered buffers.
            (self.coordinator.pending, self.coordinator.next_start) = (None, self.trace.now);
            outcome = self.deploy();
        }
        Ok(())
    }

    fn step(&mut self, step: Step) -> Turn {
        let tasks = self.tasks.len();
        let task = |number| usize::from(number) % tasks;
        match step {
            Step::Rounds(_) => self.round()?,
            Step::Work(number, input) => self.work(task(number), input.into())?,
            Step::Send(number) => {
                let channel = usize::from(number) % self.channels.len();
                self.send(channel, &mut self.free_buffers(self.layout.channels[channel].to));
            }
            Step::Notice(number) => _ = self.read_notice(task(number))?,
            Step::Persist(number) => self.persist(task(number))?,
            Step::Decline(number) => self.decline(task(number)),
            Step::Collect => _ = self.collect(),
            Step::Trigger => self.trigger(),
            Step::Expire => self.expire(),
            Step::Tick => self.trace.now += 1,
            Step::Crash => {
                self.crashes += 1;
                return Err(Stop::Crash);
            }
        }
        Ok(())
    }

    /// One tick, in which the coordinator and every task and channel have a turn.
    fn round(&mut self) -> Turn {
        self.trace.now += 1;
        while self.collect() {}
        self.steer();
        let sinks_work = self.is_ending || self.trace.now.is_multiple_of(self.scenario.sink_ticks.into());
        self.random.shuffle(&mut self.order);
        for turn in 0..self.order.len() {
            let task = self.order[turn];
            let place = &self.layout.tasks[task];
            self.persist(task)?;
            let mut free = self.free_buffers(task);
            for channel in rotated(&place.inputs, self.tasks[task].next_input) {
                while self.send(channel, &mut free) {}
            }
            while self.read_notice(task)? {}
            if sinks_work || place.role != Role::Sink {
                self.work(task, 0)?;
            }
        }
        if self.is_ending && self.is_drained() { self.close() } else { Ok(()) }
    }

    /// Supplies what the attempt is waiting for: a checkpoint, a record to fail on, or the end of the sources.
    fn steer(&mut self) {
        match self.fault() {
            None | Some(Fault::Close) if self.coordinator.completed >= self.scenario.checkpoints.into() => {
                self.is_ending = true;
            }
            Some(Fault::Map(_)) if self.ripe_fault().is_some() => {
                let is_drained = self.is_drained();
                self.quota = self.quota.map(|quota| quota + i64::from(is_drained));
            }
            _ if self.trace.now >= self.coordinator.next_start => self.trigger(),
            _ => {}
        }
    }

    /// Endless sources stop when the job is ending, level with the furthest subtask of the same number.
    pub fn has_more(&self, source: usize) -> bool {
        let (count, parallelism) = (self.tasks[source].operator.count(), self.layout.parallelism);
        let mut peers = self.source_counts().skip(source % parallelism).step_by(parallelism);
        match self.quota {
            Some(quota) => count < quota,
            None => !self.is_ending || peers.any(|peer| count < peer),
        }
    }

    fn is_drained(&self) -> bool {
        !(0..self.source_counts().count()).any(|source| self.has_more(source))
            && self.channels.iter().all(Channel::is_drained)
    }

    fn close(&mut self) -> Turn {
        self.ledger.drained(self.channels.iter().map(|channel| channel.unread.len()));
        if let Some(fault) = self.fault() {
            return Err(Stop::Fault(fault));
        }
        self.is_closed = true;
        self.trace.note(Event::Closes);
        Ok(())
    }

    /// Makes every task and channel anew, from the last complete checkpoint if there is one.
    fn deploy(&mut self) -> Turn {
        let checkpoint = self.coordinator.last_complete.as_ref().map(|checkpoint| checkpoint.id);
        self.trace.note(Event::Starts { checkpoint });
        self.ledger.rewind(checkpoint);
        self.is_ending = false;
        self.tasks.clear();
        let mut in_flight = Vec::from_iter(self.layout.channels.iter().map(|_| InFlight::default()));
        for task in 0..self.layout.tasks.len() {
            if task == self.failing_task && self.fault() == Some(Fault::Restore) {
                return Err(Stop::Fault(Fault::Restore));
            }
            let operator = self.restore(task, &mut in_flight);
            let operator = self.sound(task, "restoring its state", operator)?;
            self.ledger.restored(task, operator.memory.contents());
            self.tasks.push(Task::new(operator));
        }
        let protocol: Protocol = self.subject.part();
        self.channels.clear();
        for (channel, (&link, in_flight)) in self.layout.channels.iter().zip(in_flight).enumerate() {
            let (input, output) = (protocol::size(&in_flight.input), protocol::size(&in_flight.output));
            if input + output > 0 {
                self.trace.note(Event::Replays { channel, input, output });
            }
            self.channels.push(Channel::new(link, protocol, in_flight));
        }
        Ok(())
    }

    fn restore(&mut self, task: usize, in_flight: &mut [InFlight]) -> Outcome<Operator> {
        let (subject, parallelism) = (&mut *self.subject, self.layout.parallelism);
        let role = self.layout.tasks[task].role;
        let Some(checkpoint) = &self.coordinator.last_complete else {
            return Operator::new(subject, role, parallelism, role.initial_state(parallelism));
        };
        let files = &checkpoint.files[&task];
        if let Some(file) = &files.in_flight {
            storage::read_in_flight(subject, file, in_flight)?;
        }
        let state = files.operator.as_ref().map(|file| storage::read_operator(subject, file)).transpose()?;
        Operator::new(subject, role, parallelism, state)
    }

    fn fault(&self) -> Option<Fault> {
        self.scenario.faults.get(self.faults_fired).copied()
    }

    /// The failure in map or in snapshot, if the failing task knows of enough checkpoints for it.
    pub fn ripe_fault(&self) -> Option<Fault> {
        self.fault().filter(|fault| match *fault {
            Fault::Map(count) | Fault::Snapshot(count) => {
                self.tasks[self.failing_task].operator.count() >= count.into()
            }
            Fault::Restore | Fault::Close => false,
        })
    }

    /// How many records each source subtask has emitted, operator by operator.
    pub fn source_counts(&self) -> impl Iterator<Item = i64> {
        let tasks = self.tasks.iter().zip(&self.layout.tasks);
        tasks
            .take_while(|(_, place)| matches!(place.role, Role::Source(_)))
            .map(|(task, _)| task.operator.count())
    }

    /// For a call on the subject that has to succeed.
    pub fn sound<T>(&self, task: usize, what: &str, outcome: Outcome<T>) -> Checked<T> {
        checks::succeeds(Oracle::ExactlyOnce, what, outcome)
            .map_err(|finding| finding.during(self.layout.task_name(task)))
    }

    fn stalled(&self, ticks: u32) -> Finding {
        let mut message = format!("the job has not ended after {ticks} fair rounds");
        if let Some(pending) = &self.coordinator.pending {
            message += &format!("; checkpoint {} is in progress", pending.id);
        }
        if let Some(channel) = self.channels.iter().position(|channel| !channel.is_drained()) {
            message += &format!("; channel {} holds data", self.layout.channel_name(channel));
        }
        finding!(Survives, Stalled, "{message}")
    }
}
