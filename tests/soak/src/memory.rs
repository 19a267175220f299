//! Reading a process's resident memory, and judging whether it is flat.

use std::fmt;

use anyhow::{Context as _, Result, ensure};

const SAMPLES: u64 = 100;
/// What the allocator and idle threads may add between the second tenth of a run and the last.
const TOLERANCE: Size = Size::mebibytes(1);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    kibibytes: u64,
}

impl Size {
    pub const fn mebibytes(count: u64) -> Self {
        Self {
            kibibytes: count * 1024,
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.1} MiB", self.kibibytes as f64 / 1024.0)
    }
}

pub fn peak(process: u32) -> Result<Size> {
    read(process, "VmHWM:")
}

pub fn resident(process: u32) -> Result<Size> {
    read(process, "VmRSS:")
}

/// Compares the median of the second `part` of the samples with that of the last. The first is the warm-up.
pub fn expect_flat(samples: &mut [Size], part: usize, tolerance: Size) -> Result<String> {
    let last = samples.len() - part;
    let (early, late) = (
        median(&mut samples[part..2 * part]),
        median(&mut samples[last..]),
    );
    let is_flat = late.kibibytes <= early.kibibytes + tolerance.kibibytes;
    ensure!(is_flat, "memory grew from {early} to {late}");
    Ok(format!("{early} after warm-up, {late} at the end"))
}

fn read(process: u32, field: &str) -> Result<Size> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status"))?;
    let value = status.lines().find_map(|line| line.strip_prefix(field));
    let value = value.context("the server has exited")?;
    let kibibytes = value.trim_end_matches("kB").trim().parse()?;
    Ok(Size { kibibytes })
}

/// Resident memory over a run, sampled by requests so that the machine's speed does not matter.
pub struct Curve {
    process: u32,
    interval: u64,
    requests: u64,
    samples: Vec<Size>,
}

impl Curve {
    pub fn new(process: u32, planned_requests: u64) -> Self {
        Self {
            process,
            interval: planned_requests / SAMPLES,
            requests: 0,
            samples: Vec::new(),
        }
    }

    pub fn count_request(&mut self) -> Result<()> {
        self.requests += 1;
        if self.requests.is_multiple_of(self.interval) {
            self.samples.push(resident(self.process)?);
        }
        Ok(())
    }

    pub fn expect_flat(mut self) -> Result<String> {
        ensure!(self.samples.len() as u64 == SAMPLES, "samples are missing");
        expect_flat(&mut self.samples, SAMPLES as usize / 10, TOLERANCE)
    }
}

fn median(samples: &mut [Size]) -> Size {
    *samples.select_nth_unstable(samples.len() / 2).1
}
