//! The messages, clients and servers that the build script writes.

/// Every package, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

macro_rules! packages {
    ($($name:ident),*) => {$(
        #[allow(clippy::all, reason = "generated")]
        pub mod $name {
            pub mod v1 {
                include!(concat!(env!("OUT_DIR"), "/seongbun.", stringify!($name), ".v1.rs"));
                include!(concat!(env!("OUT_DIR"), "/seongbun.", stringify!($name), ".v1.serde.rs"));
            }
        }
    )*};
}

packages!(
    collector,
    common,
    coordinator,
    dq_api,
    gold_builder,
    graph_sync,
    ingest_gate,
    normalizer,
    silver_writer
);
