//! Services in processes of their own, on loopback.

use std::collections::BTreeMap;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use seongbun_runtime::settings::PEERS;

use crate::World;

/// It is killed when it is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn free_address() -> String {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .to_string()
}

impl Process {
    /// Waits until it listens on that address.
    pub fn serving(command: &mut Command, grpc: &str, http: &str) -> Self {
        let mut process = Self(
            command
                .args(["--grpc", grpc, "--http", http])
                .env("LOG_LEVEL", "error")
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        );
        while TcpStream::connect(http).is_err() {
            assert_eq!(process.0.try_wait().unwrap(), None, "{command:?} has ended");
            std::thread::sleep(Duration::from_millis(10));
        }
        process
    }

    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.0.id())])
                .status()
                .unwrap()
                .success()
        );
    }
}

/// A world whose clients reach a process for each service.
pub struct Cluster {
    pub world: World,
    /// By service and address.
    pub processes: BTreeMap<(&'static str, String), Process>,
}

impl Cluster {
    pub fn start(world: World, normalizers: usize) -> Self {
        let addresses = |peer| {
            (0..if peer == "normalizer" { normalizers } else { 1 })
                .map(|_| free_address())
                .collect::<Vec<_>>()
                .join(",")
        };
        let world = PEERS.into_iter().fold(world.shared(), |world, peer| {
            world.with(peer, addresses(peer))
        });
        let mut cluster = Self {
            world,
            processes: BTreeMap::new(),
        };
        cluster.revive();
        cluster
    }

    /// Starts the services that are not running. Each has a home of its own.
    pub fn revive(&mut self) {
        for peer in PEERS {
            for address in self.world.settings[peer].split(',') {
                let mut command = self
                    .world
                    .command(&format!("seongbun-{}", peer.replace('_', "-")));
                command.env("SEONGBUN_HOME", self.world.path(peer));
                self.processes
                    .entry((peer, address.into()))
                    .or_insert_with(|| Process::serving(&mut command, address, &free_address()));
            }
        }
    }

    /// Sends SIGKILL to one process of a service.
    pub fn kill(&mut self, peer: &str) {
        self.processes
            .extract_if(.., |(name, _), _| *name == peer)
            .next()
            .unwrap();
    }
}
