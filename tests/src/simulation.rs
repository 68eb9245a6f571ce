//! Random work under random faults, with the invariants checked after each step.
//!
//! A seed fixes the steps and the faults.
//! Writes that run at once may still swap places between runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{NaiveDate, TimeDelta};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use seongbun_cli::host::Host;
use seongbun_lake::lease::{BATCHES, LEASES, LeaseRecord};
use seongbun_lake::transfer::Original;
use seongbun_runtime::Interceptor;
use seongbun_tables::{TYPO_MAP, Typo};
use serde_json::Value;

use crate::faults::{Crash, Flaky, Pause, any_write, commit};
use crate::graph::Graph;
use crate::state::{State, is_settled, no_live_file_is_gone, one_batch_in_silver};
use crate::work::{Before, Ended, NAMES, Work, sync, unguarded};
use crate::world::run_on;
use crate::{Outcome, World, json, listing};

const STEPS: usize = 6;
/// Longer than a lease, by any two clocks.
const PAST_ANY_LEASE: TimeDelta = TimeDelta::hours(3);

struct Simulation<'a> {
    world: World,
    graph: Option<&'a Graph>,
    random: StdRng,
    /// The shop's labels, by product number.
    shop: BTreeMap<u32, String>,
    /// The shop as each date's crawl saw it.
    crawls: BTreeMap<String, BTreeMap<u32, String>>,
    published: Option<String>,
    /// How far the clock of the next process is ahead.
    skew: TimeDelta,
}

/// `SIMULATION_SEEDS=0..500` overrides the seeds.
pub fn seeds(default: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("SIMULATION_SEEDS") else {
        return default;
    };
    let (first, end) = range
        .split_once("..")
        .expect("SIMULATION_SEEDS is a range, such as 0..500");
    first.parse().unwrap()..end.parse().unwrap()
}

pub async fn simulate(seed: u64, graph: Option<&Graph>) {
    let world = graph
        .into_iter()
        .fold(World::default().shared(), |world, graph| {
            graph.attach(world)
        });
    let shop = (1..=4)
        .map(|number| (number, "정제수, 우리만아는말".to_owned()))
        .collect();
    let mut simulation = Simulation {
        world,
        graph,
        random: StdRng::seed_from_u64(seed),
        shop,
        crawls: BTreeMap::new(),
        published: None,
        skew: TimeDelta::zero(),
    };
    println!("seed {seed}");
    for _ in 0..STEPS {
        simulation.step().await;
    }
    // Whatever has happened, one undisturbed run puts everything right.
    let last = simulation
        .world
        .run_fully(simulation.crawls.keys().next_back().unwrap())
        .await;
    assert!(
        matches!(last.outcome(), Outcome::Done | Outcome::NothingToDo),
        "{}",
        last.message
    );
    assert!(is_settled(&simulation.world.lake()).await);
    simulation.check().await;
    if let Some(graph) = graph {
        graph.equals_silver(&simulation.world).await;
    }
}

impl World {
    async fn run_fully(&self, date: &str) -> crate::Summary {
        run_on(&self.host(), unguarded(date)).await
    }
}

impl Simulation<'_> {
    async fn step(&mut self) {
        let work = self.choose().await;
        self.skew = TimeDelta::minutes(*[0, 0, -60, -2, 2, 60].choose(&mut self.random).unwrap());
        match self.random.random_range(0..10) {
            0..=2 => self.perform_undisturbed(work).await,
            3..=4 => {
                let crash = Crash::at(self.random.random_range(0..120), any_write);
                self.perform(work, None, Some(crash)).await;
            }
            5..=6 => {
                let flaky = Flaky::seeded(self.random.random());
                self.perform(work, None, Some(flaky)).await;
            }
            _ => self.outlive_the_lease(work).await,
        }
        self.check().await;
        match self.random.random_range(0..12) {
            0 => self.copy_the_lake().await,
            1 => self.sync_twice_at_once().await,
            2 => self.roll_back_after_maintenance().await,
            _ => return,
        }
        self.check().await;
    }

    /// Whatever is done to a copy, the original stays as it is.
    async fn copy_the_lake(&self) {
        let lake = self.world.lake();
        if lake.load(&LEASES).await.unwrap().is_none() {
            return;
        }
        let state = State::of(&lake).await;
        let files = self.world.files();
        let mut copy = self.world.copied();
        copy.settings.remove("neo4j_uri");
        assert!(copy.lake().load(&LEASES).await.is_err());
        copy.lake().relocate(Original::MayBeInUse).await.unwrap();
        assert!(
            State::of(&copy.lake()).await == state,
            "the copy has other rows"
        );
        let newest = self.crawls.keys().next_back().unwrap();
        for work in [Work::Batch(newest.clone()), Work::Maintain(0)] {
            let ended = work.perform(&copy.host()).await;
            assert!(
                matches!(ended, Ended::Done | Ended::NothingToDo),
                "in the copy, {work:?}: {ended:?}"
            );
            copy.clock.advance(TimeDelta::days(2));
        }
        assert!(self.world.files() == files, "the copy changed the original");
    }

    /// Both write `typo_map`.
    async fn sync_twice_at_once(&mut self) {
        let word = format!("오타{}", self.random.random::<u32>());
        let entries = json!([{ "raw": word, "fix": "정제수" }]);
        let [one, other] =
            ["one", "other"].map(|home| Host::new(&self.world.env(Some(home), None)).unwrap());
        let synced = tokio::try_join!(
            sync(&one, "typo_map.json", entries.clone()),
            sync(&other, "typo_map_regex.json", entries),
        );
        synced.unwrap();
        let typos: Vec<Typo> = self.world.rows(&TYPO_MAP).await;
        assert_eq!(
            typos.iter().filter(|typo| typo.raw == word).count(),
            2,
            "a sync was lost"
        );
    }

    /// The oldest date that maintenance leaves must be whole.
    async fn roll_back_after_maintenance(&mut self) {
        self.world.clock.advance(TimeDelta::hours(12));
        let days = self.random.random_range(0..3);
        self.perform_undisturbed(Work::Maintain(days)).await;
        if let Some(oldest) = Before::of(&self.world.lake()).await.tagged_dates.first() {
            self.perform_undisturbed(Work::Rollback(oldest.clone()))
                .await;
        }
    }

    /// A holder stands still until its lease has expired and another has done some work, and then
    /// goes on.
    async fn outlive_the_lease(&mut self, work: Work) {
        let pause = Pause::at(self.random.random_range(0..32), commit);
        let sleeper = self.perform(work, Some("sleeper"), Some(pause.clone()));
        let sleeper = async {
            sleeper.await;
            pause.paused.cancel();
        };
        let ((), fenced) = tokio::join!(sleeper, async {
            pause.paused.cancelled().await;
            let lake = self.world.lake();
            let held = LeaseRecord::read(&lake, BATCHES).await.unwrap();
            let was_holding = held.running(self.world.clock.now() + self.skew).is_some();
            self.world.clock.advance(PAST_ANY_LEASE);
            self.published = one_batch_in_silver(&lake)
                .await
                .map(|note| note.date.to_string());
            self.skew = -self.skew;
            let meanwhile = self.choose().await;
            self.perform_undisturbed(meanwhile).await;
            let has_lost =
                was_holding && LeaseRecord::read(&lake, BATCHES).await.unwrap().epoch > held.epoch;
            let state = State::of(&lake).await;
            pause.wake.cancel();
            has_lost.then_some(state)
        });
        if let Some(before) = fenced {
            assert!(
                State::of(&self.world.lake()).await == before,
                "a holder that had lost its lease changed the lake"
            );
        }
    }

    async fn choose(&mut self) -> Work {
        let Some(published) = self.published.clone() else {
            return Work::Batch(self.crawl().await);
        };
        let any_date = self.crawls.keys().choose(&mut self.random).unwrap().clone();
        match self.random.random_range(0..12) {
            0..=2 => Work::Batch(self.crawl().await),
            3 => Work::Batch(published),
            4..=6 => Work::Redefine(NAMES[..4].choose(&mut self.random).unwrap(), published),
            7 => Work::Backfill(self.crawl().await),
            8..=9 => Work::Rollback(any_date),
            _ => {
                self.world.clock.advance(TimeDelta::days(2));
                Work::Maintain(*[0, 30].choose(&mut self.random).unwrap())
            }
        }
    }

    /// Changes the shop, crawls it, and gives the crawl's date.
    async fn crawl(&mut self) -> String {
        for _ in 0..3 {
            let number = self.random.random_range(2..8);
            let names = NAMES
                .choose_multiple(&mut self.random, 2)
                .copied()
                .collect::<Vec<_>>();
            match self.random.random_range(0..6) {
                0 => self.shop.remove(&number),
                1 => self.shop.insert(number, String::new()),
                _ => self
                    .shop
                    .insert(number, format!("정제수, {}", names.join(", "))),
            };
        }
        let date = (NaiveDate::from_ymd_opt(2026, 1, 1).unwrap()
            + TimeDelta::days(self.crawls.len() as i64))
        .to_string();
        // With no older counts to compare with, the gate takes every crawl, however small.
        let records: Vec<_> = self
            .shop
            .iter()
            .map(|(number, label)| named_for_crawl(listing(*number, label), self.crawls.len()))
            .chain((90..96).map(|number| listing(number, "")))
            .collect();
        self.world.crawl(&date.replace('-', ""), &records).await;
        self.crawls.insert(date.clone(), self.shop.clone());
        date
    }

    /// Under faults any work may fail. Without them, see [`Self::perform_undisturbed`].
    fn perform(
        &self,
        work: Work,
        home: Option<&str>,
        fault: Option<Arc<dyn Interceptor>>,
    ) -> impl Future<Output = Ended> + use<> {
        let mut env = self.world.env(home, fault);
        env.clock = env.clock.skewed(self.skew);
        let whose = format!(
            "{}, {} minutes ahead",
            home.unwrap_or("main"),
            self.skew.num_minutes()
        );
        async move {
            let ended = work.perform(&Host::new(&env).unwrap()).await;
            env.stop().await;
            println!("  {whose}: {work:?}: {ended:?}");
            ended
        }
    }

    async fn perform_undisturbed(&self, work: Work) {
        let before = Before::of(&self.world.lake()).await;
        let ended = self.perform(work.clone(), None, None).await;
        assert!(
            work.may_end(&ended, &before),
            "{work:?} ended as {ended:?} after {before:?}"
        );
    }

    async fn check(&mut self) {
        // A holder that could not hand its lease back must not keep the next step out.
        self.world.clock.advance(PAST_ANY_LEASE);
        let lake = self.world.lake();
        let state = State::of(&lake).await;
        let published = one_batch_in_silver(&lake).await;
        self.published = published.map(|note| note.date.to_string());
        if let Some(shop) = self.published.as_ref().map(|date| &self.crawls[date]) {
            let kept = shop.values().filter(|label| !label.is_empty()).count();
            assert_eq!(
                (state.current.len(), state.rejected()),
                (kept, shop.len() - kept + 6),
                "rows are not conserved"
            );
        }
        state.no_date_is_doubled();
        if is_settled(&lake).await {
            state.logs_replay_to_silver();
        }
        no_live_file_is_gone(&lake).await;
        if let Some(graph) = self.graph {
            graph.equals_its_checkpoint(&lake).await;
        }
    }
}

/// Every third crawl has the products under other names.
fn named_for_crawl(mut listing: Value, crawl: usize) -> Value {
    if crawl % 3 == 2 {
        listing["name"] = format!("새 {}", listing["name"].as_str().unwrap()).into();
    }
    listing
}
