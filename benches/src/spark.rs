//! A first batch on Spark: who does the work, and whether any process grows with it. Linux only.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use seongbun_runtime::{Kind, Result};

use crate::batches::{crawled, listings};
use crate::input::Input;
use crate::process::Home;
use crate::report;

/// What a process does in its last interval is missed, which counts against the executors' share.
const INTERVAL: Duration = Duration::from_millis(200);
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Services,
    /// With the local cluster's master and workers.
    Driver,
    /// Its JVM and its Python workers.
    Executor,
    Task,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    seconds: f64,
    peak_mib: f64,
}

pub async fn on_two_executors(input: &Input) -> Result<()> {
    for scale in [50, 200] {
        let bucket = crawled(input, "20260727", scale).await?;
        let home = input.home(Some(bucket.path()))?;
        let started = Instant::now();
        let by_role = batch(&home)?;
        let seconds = |roles: &[Role]| -> f64 {
            let used = roles.iter().filter_map(|role| by_role.get(role));
            used.map(|usage| usage.seconds).sum()
        };
        let outside = seconds(&[Role::Services, Role::Driver]);
        let share = outside / (outside + seconds(&[Role::Executor, Role::Task]));
        report(
            format!("A first batch of {} on Spark", listings(scale)),
            format!(
                "{:.0} s, {:.1}% of the processor time outside the executors",
                started.elapsed().as_secs_f64(),
                share * 100.0
            ),
        );
        for (role, Usage { seconds, peak_mib }) in by_role {
            let figures = format!("{seconds:.1} s of a core, {peak_mib:.0} MiB in the largest");
            report(format!("  {role:?}"), figures);
        }
    }
    Ok(())
}

fn batch(home: &Home) -> Result<BTreeMap<Role, Usage>> {
    let server = home.serve("seongbun")?;
    let log = home.path().join("spark.log");
    let submit = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/servers/spark/submit");
    let mut driver = Command::new(submit)
        .args(["--batch-date", "2026-07-27", "--coordinator", &server.grpc])
        .arg("--program")
        .arg(&home.program)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .env("HOME", home.path())
        .env("SEONGBUN_HOME", home.path())
        .env("SEONGBUN_BUCKET", &home.bucket)
        .current_dir(home.path())
        .stdout(File::create(&log)?)
        .stderr(File::options().append(true).open(&log)?)
        .spawn()?;

    let mut processes = HashMap::new();
    let ended = loop {
        let samples = Sample::all()?;
        note(
            &samples,
            server.process_id(),
            Role::Services,
            &mut processes,
        );
        note(&samples, driver.id(), Role::Driver, &mut processes);
        if let Some(ended) = driver.try_wait()? {
            break ended;
        }
        std::thread::sleep(INTERVAL);
    };
    if !ended.success() {
        return Err(Kind::Internal.error(std::fs::read_to_string(log)?));
    }

    let mut by_role = BTreeMap::<Role, Usage>::new();
    for (role, usage) in processes.into_values() {
        let sum = by_role.entry(role).or_default();
        sum.seconds += usage.seconds;
        sum.peak_mib = sum.peak_mib.max(usage.peak_mib);
    }
    Ok(by_role)
}

/// A process at one moment.
struct Sample {
    id: u32,
    parent: u32,
    command: String,
    usage: Usage,
}

impl Sample {
    fn all() -> Result<Vec<Self>> {
        let entries = std::fs::read_dir("/proc")?.flatten();
        let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        Ok(ids.filter_map(Self::of).collect())
    }

    /// `None` if it has ended meanwhile.
    fn of(id: u32) -> Option<Self> {
        let read = |name: &str| std::fs::read_to_string(format!("/proc/{id}/{name}")).ok();
        let status = read("status")?;
        let field = |name: &str| status.split_once(name)?.1.split_whitespace().next();
        let peak_kib: f64 = field("VmHWM:")?.parse().ok()?;
        // The times in user and in kernel mode are the 12th and 13th fields after the name.
        let stat = read("stat")?;
        let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
        let ticks: f64 = ticks.filter_map(|ticks| ticks.parse::<f64>().ok()).sum();
        Some(Self {
            id,
            parent: field("PPid:")?.parse().ok()?,
            command: read("cmdline")?,
            usage: Usage {
                seconds: ticks / TICKS_PER_SECOND,
                peak_mib: peak_kib / 1024.0,
            },
        })
    }
}

/// Notes a process, and those under it, which have its role unless their commands say otherwise.
fn note(samples: &[Sample], id: u32, role: Role, processes: &mut HashMap<u32, (Role, Usage)>) {
    let Some(own) = samples.iter().find(|sample| sample.id == id) else {
        return;
    };
    let role = match &own.command {
        command if command.contains("CoarseGrainedExecutorBackend") => Role::Executor,
        command if command.contains("seongbun\0task\0") => Role::Task,
        _ => role,
    };
    processes.insert(id, (role, own.usage));
    for child in samples.iter().filter(|sample| sample.parent == id) {
        note(samples, child.id, role, processes);
    }
}
