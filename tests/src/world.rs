//! A lake in a temporary folder, and the ways in which users reach it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use seongbun_cli::host::Host;
use seongbun_cli::samples::write_crawl;
use seongbun_lake::{Lake, Row, TableDef};
use seongbun_proto::coordinator::v1::MaintainRequest;
use seongbun_proto::coordinator::v1::run_batch_response::Event;
use seongbun_runtime::{Clock, Env, Interceptor, Settings};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Outcome, RunBatchRequest, Summary};

pub struct World {
    pub settings: BTreeMap<String, String>,
    pub clock: Clock,
    folder: TempDir,
}

/// How the `seongbun` command ended.
#[derive(Debug)]
pub struct Ended {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails(self, code: i32, message: &str) {
        assert!(
            self.code == code && self.stderr.contains(message),
            "expected {code} and {message:?}: {self:?}"
        );
    }
}

impl Default for World {
    fn default() -> Self {
        seongbun_normalizer::keep_compiled_versions();
        // Memory, where there is some, spares thousands of waits for the disk.
        let folder = TempDir::new_in("/dev/shm")
            .or_else(|_| TempDir::new())
            .unwrap();
        let world = Self {
            settings: BTreeMap::new(),
            clock: Clock::default(),
            folder,
        };
        let [home, bucket] = ["home", "bucket"].map(|name| world.path(name).display().to_string());
        world.with("home", home).with("bucket", bucket)
    }
}

impl World {
    pub fn with(mut self, setting: &str, value: impl ToString) -> Self {
        self.settings.insert(setting.into(), value.to_string());
        self
    }

    /// Keeps the catalog out of the home, so that processes with other homes can share it.
    pub fn shared(self) -> Self {
        let catalog = format!("sqlite://{}?mode=rwc", self.path("catalog.db").display());
        self.with("catalog", catalog)
    }

    /// As `cp -a` leaves it, with settings that name the copy's own folders.
    pub fn copied(&self) -> Self {
        let mut copy = Self {
            clock: self.clock.clone(),
            ..Self::default()
        };
        let [from, to] = [self, &copy].map(|world| world.folder.path().display().to_string());
        copy_folder(self.folder.path(), copy.folder.path());
        copy.settings = self.settings.clone();
        for value in copy.settings.values_mut() {
            *value = value.replace(&from, &to);
        }
        copy
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Gives the path as text, for a command line.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.display().to_string()
    }

    pub fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = serde_json::from_slice(&std::fs::read(self.path(name)).unwrap()).unwrap();
        edit(&mut value);
        self.write(name, value.to_string());
    }

    /// Every file with its content's hash, but for those that SQLite touches on a read.
    pub fn files(&self) -> BTreeMap<PathBuf, String> {
        fn walk(folder: &Path, files: &mut BTreeMap<PathBuf, String>) {
            for path in std::fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path())
            {
                if path.is_dir() {
                    walk(&path, files);
                } else if !path.file_name().unwrap().to_string_lossy().contains(".db") {
                    files.insert(
                        path.clone(),
                        seongbun_runtime::digest(std::fs::read(path).unwrap()),
                    );
                }
            }
        }
        let mut files = BTreeMap::new();
        walk(self.folder.path(), &mut files);
        files
    }

    pub fn env(&self, home: Option<&str>, interceptor: Option<Arc<dyn Interceptor>>) -> Env {
        let mut values = self.settings.clone();
        values.extend(home.map(|home| ("home".into(), self.path(home).display().to_string())));
        let mut env = Env::new(Settings {
            is_rehearsal: true,
            ..Settings::from_values(values).unwrap()
        });
        env.clock = self.clock.clone();
        env.interceptor = interceptor;
        env
    }

    /// All services, as a new process would have them.
    pub fn host(&self) -> Host {
        Host::new(&self.env(None, None)).unwrap()
    }

    pub fn lake(&self) -> Lake {
        Lake::new(&self.env(None, None))
    }

    pub async fn rows<R: Row>(&self, def: &TableDef) -> Vec<R> {
        self.lake().rows(def).await.unwrap()
    }

    pub async fn crawl(&self, run_id: &str, records: &[Value]) {
        write_crawl(&self.lake(), run_id, records).await.unwrap();
    }

    pub async fn run(&self, date: &str) -> Summary {
        run_on(&self.host(), batch(date)).await
    }

    /// Crawls these records on a date, and runs that date's batch, which must be done.
    pub async fn publish(&self, date: &str, records: &[Value]) -> Summary {
        self.crawl(&date.replace('-', ""), records).await;
        expect(self.run(date).await, Outcome::Done, "")
    }

    /// A week later, when no file is in its grace period any more.
    pub async fn maintain_later(&self) {
        self.clock.advance(chrono::TimeDelta::days(7));
        let host = self.host();
        host.coordinator()
            .unwrap()
            .maintain(MaintainRequest::default())
            .await
            .unwrap();
    }

    /// One of the workspace's binaries, with this world's settings and no others.
    pub fn command(&self, binary: &str) -> Command {
        let mut command = Command::new(binary_path(binary));
        command.env_clear().current_dir(self.folder.path());
        command.envs(
            self.settings
                .iter()
                .map(|(name, value)| (format!("SEONGBUN_{}", name.to_uppercase()), value)),
        );
        command
    }

    pub fn cli(&self, arguments: &[&str]) -> Ended {
        ended(self.command("seongbun").args(arguments), "")
    }

    pub fn sql(&self, query: &str) -> Value {
        self.cli(&["--json", "sql", query]).json()
    }
}

/// With `cp -a`. It fails when SQLite drops its log meanwhile, as a pool closes, and then starts
/// over.
pub fn copy_folder(from: &Path, to: &Path) {
    let copy = || {
        std::fs::create_dir_all(to).unwrap();
        std::fs::remove_dir_all(to).unwrap();
        Command::new("cp")
            .arg("-a")
            .args([from, to])
            .status()
            .unwrap()
            .success()
    };
    assert!(
        (0..5).any(|_| copy()),
        "{} cannot be copied",
        from.display()
    );
}

pub fn binary_path(name: &str) -> PathBuf {
    let path = std::env::current_exe()
        .unwrap()
        .parent()
        .unwrap()
        .with_file_name(name);
    assert!(
        path.exists(),
        "{} is missing: run the tests with make, which builds it",
        path.display()
    );
    path
}

pub fn ended(command: &mut Command, input: &str) -> Ended {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let input = input.to_owned();
    std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ended {
        code: output.status.code().unwrap_or(-1),
        stdout,
        stderr,
    }
}

pub fn batch(date: &str) -> RunBatchRequest {
    RunBatchRequest {
        batch_date: date.into(),
        ..RunBatchRequest::default()
    }
}

pub async fn run_on(host: &Host, request: RunBatchRequest) -> Summary {
    let mut events = host
        .coordinator()
        .unwrap()
        .run_batch(request)
        .await
        .unwrap()
        .into_inner();
    loop {
        if let Some(Event::Summary(summary)) = events.message().await.unwrap().unwrap().event {
            return *summary;
        }
    }
}

#[track_caller]
pub fn expect(summary: Summary, outcome: Outcome, message: &str) -> Summary {
    assert!(
        summary.outcome() == outcome && summary.message.contains(message),
        "{:?}: {}",
        summary.outcome(),
        summary.message
    );
    summary
}

/// A cream, known by its number.
pub fn listing(number: u32, label: &str) -> Value {
    json!({
        "goods_no": format!("G{number}"),
        "brand": "가람",
        "name": format!("크림 {number}번 50ml"),
        "main_category": "스킨케어",
        "sub_category": "크림",
        "ingredients": label,
        "url": format!("https://shop.example/{number}"),
        "price": "12,000",
        "rating": "4.5",
        "review_count": "1234",
        "review_stats": { "자극도": { "순해요": "80%", "보통이에요": "20%" } },
        "crawled_at": "2026-01-01T03:00:00+00:00",
    })
}

pub fn listings(numbers: impl IntoIterator<Item = u32>) -> Vec<Value> {
    numbers
        .into_iter()
        .map(|number| listing(number, "정제수, 글리세린, 판테놀"))
        .collect()
}

/// Two crawls with a product of each kind between them:
/// the same, changed, removed, new and rejected.
pub fn two_crawls() -> [Vec<Value>; 2] {
    let later = [
        listing(3, "정제수, 글리세린, 리날룰, 모르는말"),
        listing(5, "정제수, 스쿠알란"),
        listing(6, ""),
    ];
    [
        listings(1..=4),
        listings(1..=2).into_iter().chain(later).collect(),
    ]
}
