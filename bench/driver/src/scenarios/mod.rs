//! What is measured, and the goal that each measurement is held against.

mod callers;
mod cost;
mod footprint;
mod hub;
mod rebuild;
mod scaling;
mod speed;
mod tasks;

use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::contestants::{self, Contestant};
use crate::exchange::Load;
use crate::report::{Series, Table};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Scenario {
    Add,
    Stateless,
    Nested,
    Latency,
    Echo,
    List,
    FilteredList,
    ManyTools,
    Start,
    Memory,
    Http,
    Fairness,
    Hub,
    AddCost,
    StatelessCost,
    NestedCost,
    HttpCost,
    File,
    Tasks,
    Valkey,
    Scaling,
    Footprint,
    BuildTime,
    Rebuild,
}

impl Scenario {
    pub fn lineup(self) -> Vec<Contestant> {
        match self {
            Self::Add | Self::Nested | Self::Latency | Self::Echo | Self::List => {
                contestants::stdio(false)
            }
            Self::ManyTools | Self::Scaling | Self::Hub => contestants::toolwright_alone(),
            Self::Stateless | Self::StatelessCost => contestants::stdio(true),
            Self::Start | Self::Memory => contestants::minimal(),
            Self::Http | Self::HttpCost => contestants::http(),
            Self::AddCost | Self::NestedCost => contestants::stdio(false),
            Self::File => contestants::with_the_floor(),
            Self::Tasks => contestants::tasks(),
            Self::Valkey => vec![contestants::OURS_TASKS],
            Self::Footprint | Self::BuildTime => contestants::footprint(),
            Self::FilteredList => contestants::filtered_list(),
            Self::Fairness => vec![contestants::OURS_TEAM],
            Self::Rebuild => Vec::new(),
        }
    }

    pub fn run(self, bench: &Bench, lineup: &[Contestant]) -> Result<Vec<Table>> {
        let single = match self {
            Self::Add => speed::add,
            Self::Stateless => speed::stateless,
            Self::Nested => speed::nested,
            Self::Latency => speed::latency,
            Self::Echo => speed::echo,
            Self::List => speed::list,
            Self::FilteredList => callers::filtered_list,
            Self::Fairness => return Ok(vec![callers::fairness(bench)?]),
            Self::Hub => return hub::relaying(bench),
            Self::Start => speed::start,
            Self::Http => speed::http,
            Self::Memory => footprint::memory,
            Self::BuildTime => footprint::build_time,
            Self::Footprint => return footprint::size(bench, lineup),
            Self::AddCost => return cost::add(bench, lineup),
            Self::StatelessCost => return cost::stateless(bench, lineup),
            Self::NestedCost => return cost::nested(bench, lineup),
            Self::HttpCost => return cost::http(bench, lineup),
            Self::File => cost::from_a_file,
            Self::Tasks => return tasks::in_memory(bench, lineup),
            Self::Valkey => return Ok(vec![tasks::on_valkey(bench)?]),
            Self::Rebuild => return rebuild::after_one_edit(bench),
            Self::ManyTools => {
                return lineup
                    .iter()
                    .map(|ours| scaling::many_tools(bench, ours))
                    .collect();
            }
            Self::Scaling => {
                return lineup
                    .iter()
                    .flat_map(|ours| scaling::tenfold(bench, ours))
                    .collect();
            }
        };
        Ok(vec![single(bench, lineup)?])
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

#[derive(Clone)]
pub struct Bench {
    pub rounds: usize,
    /// How long one contestant is measured in one round.
    pub time: Duration,
}

impl Bench {
    fn load(&self) -> Load {
        Load::lasting(self.time)
    }

    fn at_most(&self, rounds: usize) -> Self {
        Self {
            rounds: self.rounds.min(rounds),
            ..self.clone()
        }
    }

    fn compare(
        &self,
        lineup: &[Contestant],
        measure: impl Fn(&Contestant) -> Result<f64>,
    ) -> Result<Vec<Series>> {
        let rows = lineup
            .iter()
            .map(|each| Series::new(each.label(), each.side));
        self.alternate(rows.collect(), |index| measure(&lineup[index]))
    }

    /// Measures every row once a round, and begins each round one row further on, so that
    /// neither a busy spell nor a place in the order falls on one contestant.
    fn alternate(
        &self,
        mut rows: Vec<Series>,
        measure: impl Fn(usize) -> Result<f64>,
    ) -> Result<Vec<Series>> {
        for round in 0..self.rounds {
            for turn in 0..rows.len() {
                let index = (round + turn) % rows.len();
                let row = &mut rows[index];
                row.samples
                    .push(measure(index).with_context(|| format!("measuring {}", row.label))?);
            }
        }
        Ok(rows)
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
