//! Tells the findings of one thread's work from all others, and passes every finding to the program's listeners.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock};

use crate::report::{Finding, Findings};

thread_local! {
    static CURRENT: RefCell<Option<Arc<Collector>>> = const { RefCell::new(None) };
}

type Listener = Arc<dyn Fn(&Finding) + Send + Sync>;

static LISTENERS: RwLock<Vec<Listener>> = RwLock::new(Vec::new());

/// Calls `listener` with the first finding of each site from now on, on the thread that learns of it.
pub fn on_finding(listener: impl Fn(&Finding) + Send + Sync + 'static) {
    LISTENERS.write().push(Arc::new(listener));
}

/// The caller must hold no lock.
pub(crate) fn tell_listeners(finding: &Finding) {
    let listeners = LISTENERS.read().clone();
    // The panic hook has shown a listener's panic, which is no reason for the wait to fail.
    listeners.iter().for_each(|listener| _ = catch_unwind(AssertUnwindSafe(|| listener(finding))));
}

#[derive(Default)]
pub(crate) struct Collector {
    findings: Mutex<Findings>,
    commands: AtomicU64,
    outer: Option<Arc<Self>>,
}

impl Collector {
    /// That of this thread's innermost scope.
    pub(crate) fn current() -> Option<Arc<Self>> {
        CURRENT.try_with(|current| current.borrow().clone()).ok().flatten()
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |it| it.outer.as_deref())
    }

    pub(crate) fn add(&self, finding: &Finding) {
        self.chain().for_each(|it| _ = it.findings.lock().add(finding.clone()));
    }

    pub(crate) fn count(&self, commands: u32) {
        self.chain().for_each(|it| _ = it.commands.fetch_add(commands.into(), Ordering::Relaxed));
    }
}

/// Collects the findings of the work that this thread submits while it lives. Scopes may nest.
pub struct Scope {
    collector: Arc<Collector>,
    /// It belongs to its thread.
    _local: PhantomData<*const ()>,
}

impl Scope {
    /// Starts a scope on this thread.
    pub fn enter() -> Self {
        let collector = Arc::new(Collector { outer: Collector::current(), ..Collector::default() });
        CURRENT.set(Some(Arc::clone(&collector)));
        Self { collector, _local: PhantomData }
    }

    /// The faults of the work that has been waited for, and the notices about the shaders that were made or bound.
    pub fn findings(&self) -> Vec<Finding> {
        self.collector.findings.lock().all().to_vec()
    }

    /// How many draws and dispatches were submitted on checked devices.
    pub fn checked_commands(&self) -> u64 {
        self.collector.commands.load(Ordering::Relaxed)
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        _ = CURRENT.try_with(|current| current.replace(self.collector.outer.clone()));
    }
}
