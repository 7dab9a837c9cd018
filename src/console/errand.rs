//! Work that may take longer than a page can wait. It goes on behind the page, and a later fetch shows what came of it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::JoinHandle;

const PATIENCE: Duration = Duration::from_millis(100);
const IDLE: Duration = Duration::from_secs(30);
/// What is done again and again rests so many times as long as it takes.
const REST: u32 = 5;
const SHORTEST_REST: Duration = Duration::from_millis(500);

/// Reports take much thought between their requests, which must not hold up the watches.
pub fn on_own_thread<T: Send + 'static>(work: impl AsyncFnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    tokio::task::spawn_blocking(|| Handle::current().block_on(work()))
}

pub struct Errand<T>(watch::Sender<State<T>>);

struct State<T> {
    is_running: bool,
    last: Option<Arc<Done<T>>>,
    last_wanted: Instant,
}

pub struct Done<T> {
    pub value: T,
    fresh_until: Instant,
}

impl<T> Done<T> {
    pub async fn of(work: impl Future<Output = T>) -> Self {
        let started = Instant::now();
        let value = work.await;
        Self { value, fresh_until: Instant::now() + (started.elapsed() * REST).max(SHORTEST_REST) }
    }

    pub fn is_fresh(&self) -> bool {
        Instant::now() < self.fresh_until
    }
}

impl<T> Default for Errand<T> {
    fn default() -> Self {
        Self(watch::Sender::new(State { is_running: false, last: None, last_wanted: Instant::now() }))
    }
}

impl<T: Send + Sync + 'static> Errand<T> {
    /// Starts the work unless the last result will do, or it is under way. What it returns may thus be one that will not.
    pub async fn latest(
        &self,
        will_do: impl FnOnce(&Done<T>) -> bool,
        work: impl AsyncFnOnce() -> T + Send + 'static,
    ) -> Option<Arc<Done<T>>> {
        self.0.send_modify(|state| state.last_wanted = Instant::now());
        if let Some(done) = self.last().filter(|done| will_do(done)) {
            return Some(done);
        }
        let is_ours_to_start = self.0.send_if_modified(|state| !std::mem::replace(&mut state.is_running, true));
        if is_ours_to_start {
            let state = self.0.clone();
            let working = on_own_thread(async move || Done::of(work()).await);
            let ending = tokio::spawn(async move {
                let done = working.await.ok().map(Arc::new);
                state.send_modify(|state| (state.is_running, state.last) = (false, done));
            });
            let _ = tokio::time::timeout(PATIENCE, ending).await;
        }
        self.last()
    }

    pub fn last(&self) -> Option<Arc<Done<T>>> {
        self.0.borrow().last.clone()
    }

    pub fn is_idle(&self) -> bool {
        self.0.borrow().last_wanted.elapsed() > IDLE
    }

    pub fn forget(&self) {
        self.0.send_modify(|state| state.last = None);
    }
}

/// One for each key, for as long as some page wants it.
pub struct Errands<T>(Mutex<BTreeMap<String, Arc<Errand<T>>>>);

impl<T> Default for Errands<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Send + Sync + 'static> Errands<T> {
    pub async fn fresh(&self, key: String, work: impl AsyncFnOnce() -> T + Send + 'static) -> Option<Arc<Done<T>>> {
        let errand = {
            let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            all.retain(|_, errand| !errand.is_idle());
            all.entry(key).or_default().clone()
        };
        errand.latest(Done::is_fresh, work).await
    }
}
