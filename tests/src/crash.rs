//! Stops a batch at each of its writes in turn, and checks that running it again ends as an
//! undisturbed run does.

use seongbun_cli::host::Host;

use crate::faults::{Counts, Crash};
use crate::graph::Graph;
use crate::state::{State, one_batch_in_silver};
use crate::world::{batch, run_on, two_crawls};
use crate::{Outcome, World};

pub const FIRST: &str = "2026-01-01";
pub const SECOND: &str = "2026-01-04";

/// The moments to stop at.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub first: usize,
    pub every: usize,
}

impl Share {
    pub const WHOLE: Self = Self { first: 0, every: 1 };

    /// One in `CRASH_EVERY`, from `CRASH_FIRST` on.
    pub fn from_environment() -> Self {
        let number =
            |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
        Self {
            first: number("CRASH_FIRST", Self::WHOLE.first),
            every: number("CRASH_EVERY", Self::WHOLE.every),
        }
    }
}

pub struct Sweep<'a> {
    /// Which writes to stop at.
    pub counts: Counts,
    /// The batch that is stopped.
    pub date: &'a str,
    pub share: Share,
    pub is_atomic: bool,
    pub graph: Option<&'a Graph>,
}

impl Sweep<'_> {
    /// `before` gives a world in which that batch is next.
    /// Gives the first moment that the batch never reached.
    pub async fn run(&self, before: impl AsyncFn() -> World) -> usize {
        let mut expected = None;
        for moment in [usize::MAX]
            .into_iter()
            .chain((self.share.first..).step_by(self.share.every))
        {
            let world = before().await;
            let crash = Crash::at(moment, self.counts);
            let env = world.env(None, Some(crash.clone()));
            run_on(&Host::new(&env).unwrap(), batch(self.date)).await;
            env.stop().await;
            if self.is_atomic {
                one_batch_in_silver(&world.lake()).await;
            }

            let again = world.run(self.date).await;
            assert!(
                matches!(again.outcome(), Outcome::Done | Outcome::NothingToDo),
                "after moment {moment}: {}",
                again.message
            );
            let exports = world
                .lake()
                .store()
                .list(&format!("{}/data_csv", env.settings.exports))
                .await
                .unwrap()
                .len();
            let graph = match self.graph {
                Some(graph) => Some((graph.products().await, graph.sync_logs().await)),
                None => None,
            };
            let ended = (State::of(&world.lake()).await, exports, graph);
            match &expected {
                None => expected = Some(ended),
                Some(expected) => assert_eq!(&ended, expected, "after moment {moment}"),
            }
            if moment != usize::MAX && !crash.happened() {
                return moment;
            }
        }
        unreachable!("a batch has an end")
    }
}

/// Gives a world the first crawl, and for the second date also its batch and the second crawl.
pub async fn prepare(world: World, date: &str) -> World {
    let [first, second] = two_crawls();
    if date == FIRST {
        world.crawl("20260101", &first).await;
    } else {
        world.publish(FIRST, &first).await;
        world.crawl("20260104", &second).await;
    }
    world
}
