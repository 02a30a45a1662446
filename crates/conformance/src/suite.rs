//! A list of named checks for one device.

use std::thread;

use papilio::{Device, Stream};

use crate::data::Rng;
use crate::{Failure, Finished, Outcome, Report, runner};

/// How much a suite tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Depth {
    /// A few thousand operations a check, for a simulator such as Oclgrind. The device is made to
    /// report small limits, so that short inputs already take several groups and passes.
    Tiny,
    /// Every kind of kernel, in about a minute on two cores.
    Quick,
    /// Every field and the largest sizes, to qualify a GPU machine.
    Full,
}

impl Depth {
    /// The value that goes with this depth.
    #[doc(hidden)]
    pub fn pick<T>(self, tiny: T, quick: T, full: T) -> T {
        match self {
            Self::Tiny => tiny,
            Self::Quick => quick,
            Self::Full => full,
        }
    }
}

const TINY_GROUP_SIZE: usize = 32;
const TINY_LOCAL_BYTES: usize = 4 << 10;

/// What one check works with.
#[non_exhaustive]
pub struct Context {
    /// The device under test.
    pub device: Device,
    /// A stream of this check's own.
    pub stream: Stream,
    /// How much to try.
    pub depth: Depth,
    /// Seeded by the check's name, so that a failure repeats when the check runs by itself.
    pub rng: Rng,
}

impl Context {
    /// A context for another thread, with a stream and random numbers of its own.
    pub fn fork(&mut self) -> Outcome<Self> {
        let (stream, rng) = (self.device.stream()?, Rng::new(self.rng.next_u64()));
        Ok(Self { device: self.device.clone(), stream, depth: self.depth, rng })
    }
}

pub(crate) struct Check {
    pub name: String,
    pub needs: Needs,
    pub body: Box<dyn Fn(&mut Context) -> Outcome + Send + Sync>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Needs {
    Memory(u64),
    WholeDevice,
}

/// Checks to run on one device.
pub struct Suite {
    device: Device,
    depth: Depth,
    checks: Vec<Check>,
}

impl Suite {
    /// A suite with no checks yet.
    #[doc(hidden)]
    pub fn new(device: &Device, depth: Depth) -> Self {
        let device = match depth {
            Depth::Tiny => device.with_limits(TINY_GROUP_SIZE, TINY_LOCAL_BYTES),
            Depth::Quick | Depth::Full => device.clone(),
        };
        Self { device, depth, checks: Vec::new() }
    }

    /// The checks of the whole library.
    pub fn standard(device: &Device, depth: Depth) -> Self {
        let mut suite = Self::new(device, depth);
        for add_checks in crate::PARTS {
            add_checks(&mut suite);
        }
        suite
    }

    /// The device under test.
    #[doc(hidden)]
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// How much the checks should try.
    #[doc(hidden)]
    pub fn depth(&self) -> Depth {
        self.depth
    }

    /// Adds a check that runs beside others and needs little memory.
    #[doc(hidden)]
    pub fn add(&mut self, name: impl Into<String>, body: impl Fn(&mut Context) -> Outcome + Send + Sync + 'static) {
        self.add_large(name, 0, body);
    }

    /// Adds a check that waits until the device has `bytes` to spare, or is skipped if it never has.
    #[doc(hidden)]
    pub fn add_large(
        &mut self,
        name: impl Into<String>,
        bytes: u64,
        body: impl Fn(&mut Context) -> Outcome + Send + Sync + 'static,
    ) {
        let (name, needs, body) = (name.into(), Needs::Memory(bytes), Box::new(body));
        self.checks.push(Check { name, needs, body });
    }

    /// Adds a check that measures or limits the device's memory. These run first, one at a time.
    #[doc(hidden)]
    pub fn add_alone(
        &mut self,
        name: impl Into<String>,
        body: impl Fn(&mut Context) -> Outcome + Send + Sync + 'static,
    ) {
        let (name, needs, body) = (name.into(), Needs::WholeDevice, Box::new(body));
        self.checks.push(Check { name, needs, body });
    }

    /// Keeps the checks whose name contains one of the patterns, or all if there is no pattern.
    #[must_use]
    pub fn matching(self, patterns: &[impl AsRef<str>]) -> Self {
        self.filter(|name| patterns.is_empty() || patterns.iter().any(|pattern| name.contains(pattern.as_ref())))
    }

    /// Keeps the checks that `keep` accepts. It sees each name once, in the order of [`names`](Self::names).
    #[must_use]
    pub fn filter(mut self, mut keep: impl FnMut(&str) -> bool) -> Self {
        self.checks.retain(|check| keep(&check.name));
        self
    }

    /// The names of the checks, in the order in which they were added.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.checks.iter().map(|check| check.name.as_str())
    }

    /// Runs the checks, a thread a core, and tells `observe` of each as it ends.
    pub fn run(&self, observe: impl FnMut(&Finished) + Send) -> Report {
        // A simulator has one interpreter, and its reports would interleave.
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let worker = || |check: &Check| runner::run_one(&self.device, self.depth, check);
        runner::run(&self.device, self.depth, &self.checks, self.depth.pick(1, cores, cores), worker, Box::new(observe))
    }

    /// The same with `count` workers, each of which has the check of a given name run somewhere else.
    #[doc(hidden)]
    pub fn run_through<W: FnMut(&str) -> Outcome>(
        &self,
        count: usize,
        worker: impl Fn() -> W + Sync,
        observe: impl FnMut(&Finished) + Send,
    ) -> Report {
        let by_name = || {
            let mut worker = worker();
            move |check: &Check| worker(&check.name)
        };
        runner::run(&self.device, self.depth, &self.checks, count, by_name, Box::new(observe))
    }

    /// Runs one check on this thread.
    #[doc(hidden)]
    pub fn run_named(&self, name: &str) -> Outcome {
        let check = self.checks.iter().find(|check| check.name == name);
        let check = check.ok_or_else(|| Failure::Failed(format!("no check is called {name}")))?;
        runner::run_one(&self.device, self.depth, check)
    }
}
