//! Every integration test, in one binary.
//!
//! The build for Wine leaves out what is slow to compile and the same on every system.

#[cfg(not(wine))]
mod api;
mod binaries;
mod callers;
mod client;
mod command;
mod features;
mod host;
mod http;
#[cfg(not(wine))]
mod invariants;
#[cfg(not(wine))]
mod layers;
#[cfg(not(wine))]
mod macros;
#[cfg(not(wine))]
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
#[cfg(not(wine))]
mod zoo;
