//! Every integration test, in one binary.

mod api;
mod binaries;
mod callers;
mod client;
mod command;
mod features;
mod host;
mod http;
mod invariants;
mod layers;
mod macros;
mod manual;
mod outside_clients;
mod process;
#[cfg(unix)]
mod replicas;
#[cfg(target_os = "linux")]
mod runaway;
mod showcase;
mod sign_in;
mod stdio;
mod tasks;
#[cfg(windows)]
mod windows;
mod zoo;
