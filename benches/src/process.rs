//! Runs the release binaries on a lake of their own, and measures them.

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use seongbun_lake::Lake;
use seongbun_runtime::{Context, Env, Kind, Result, Settings, median};
use tempfile::TempDir;
use wait4::Wait4;

/// A fresh embedded lake, on the disk that `TMPDIR` is on.
pub struct Home {
    folder: TempDir,
    /// The `seongbun` to run. The services are beside it.
    pub program: PathBuf,
    pub bucket: PathBuf,
    pub variables: Vec<(&'static str, String)>,
}

/// What a whole process took.
#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub peak_mib: f64,
}

impl Cost {
    /// The median time, and the highest peak.
    pub fn of(runs: &[Self]) -> Self {
        let peak_mib = runs.iter().map(|run| run.peak_mib).fold(0.0, f64::max);
        Self {
            seconds: median(runs.iter().map(|run| run.seconds).collect()),
            peak_mib,
        }
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:.3} s, {:.0} MiB", self.seconds, self.peak_mib)
    }
}

/// It is killed when it is dropped.
pub struct Server {
    child: Child,
    pub grpc: String,
    pub http: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Server {
    pub fn process_id(&self) -> u32 {
        self.child.id()
    }

    /// Stops it, and gives its peak memory.
    pub fn stop(&mut self) -> Result<f64> {
        self.child.kill()?;
        Ok(self.child.wait4()?.rusage.maxrss as f64 / f64::from(1 << 20))
    }
}

impl Home {
    pub fn new(bucket: Option<&Path>) -> Result<Self> {
        let folder = TempDir::new()?;
        Ok(Self {
            bucket: bucket.map_or(folder.path().join("bucket"), Path::to_owned),
            folder,
            program: std::env::current_exe()?.with_file_name("seongbun"),
            variables: Vec::new(),
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn lake(&self) -> Result<Lake> {
        let values = [("home", self.path()), ("bucket", &self.bucket)]
            .map(|(name, path)| (name.into(), path.display().to_string()));
        Ok(Lake::new(&Env::new(Settings::from_values(values.into())?)))
    }

    pub fn command(&self, binary: &str) -> Result<Command> {
        let mut command = Command::new(self.program.with_file_name(binary));
        command
            .env_clear()
            .envs(std::env::var_os("TMPDIR").map(|folder| ("TMPDIR", folder)))
            .env("SEONGBUN_HOME", self.path())
            .env("SEONGBUN_EXPORTS", self.path())
            .env("SEONGBUN_BUCKET", &self.bucket)
            .envs(self.variables.clone());
        command.current_dir(self.path());
        Ok(command)
    }

    /// Runs `seongbun`, which must succeed. [`Self::printed`] then has its output.
    pub fn run(&self, arguments: &[&str]) -> Result<Cost> {
        let [out, log] = ["out", "log"].map(|name| std::fs::File::create(self.path().join(name)));
        let mut command = self.command("seongbun")?;
        let started = Instant::now();
        let ended = command
            .args(arguments)
            .stdout(out?)
            .stderr(log?)
            .spawn()?
            .wait4()?;
        if !ended.status.success() {
            return Err(Kind::Internal.error(format!(
                "{arguments:?}: {}",
                std::fs::read_to_string(self.path().join("log"))?
            )));
        }
        Ok(Cost {
            seconds: started.elapsed().as_secs_f64(),
            peak_mib: ended.rusage.maxrss as f64 / f64::from(1 << 20),
        })
    }

    pub fn printed(&self) -> Result<serde_json::Value> {
        Ok(serde_json::from_slice(&std::fs::read(
            self.path().join("out"),
        )?)?)
    }

    pub fn serve(&self, binary: &str) -> Result<Server> {
        let free = || {
            TcpListener::bind("127.0.0.1:0")?
                .local_addr()
                .map(|address| address.to_string())
        };
        let grpc = free()?;
        let http = free()?;
        let child = self
            .command(binary)?
            .args((binary == "seongbun").then_some("serve"))
            .args(["--grpc", &grpc, "--http", &http])
            .stderr(Stdio::null())
            .spawn()
            .context(binary)?;
        let mut server = Server { child, grpc, http };
        while TcpStream::connect(&server.http).is_err() {
            if server.child.try_wait()?.is_some() {
                return Err(Kind::Internal.error(format!("{binary} did not start")));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(server)
    }
}
