//! Builds the contestants, measures them in alternating rounds, and prints Markdown tables.

mod calls;
mod cargo;
mod contestants;
mod exchange;
mod http;
mod machine;
mod process;
mod report;
mod scenarios;
mod stdio;

use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use scenarios::{Bench, Scenario};

/// Measures Toolwright beside its peers. Tables go to stdout, and progress to stderr.
#[derive(Parser)]
#[command(name = "bench/run", bin_name = "bench/run")]
struct Options {
    /// What to measure [default: everything]
    scenarios: Vec<Scenario>,
    /// Leave a scenario out
    #[arg(long, value_name = "SCENARIO", hide_possible_values = true)]
    skip: Vec<Scenario>,
    /// How often each contestant is measured [default: 5]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: Option<u8>,
    /// One short round, and no timed build unless it is named: shows that everything works
    #[arg(long)]
    quick: bool,
}

fn main() -> Result<()> {
    let mut options = Options::parse();
    if options.scenarios.is_empty() {
        options.scenarios = Scenario::value_variants().to_vec();
        if std::env::var_os("FASTMCP_PYTHON").is_none() {
            eprintln!("leaving out valkey: FASTMCP_PYTHON is not set");
            options.skip.push(Scenario::Valkey);
        }
        if options.quick {
            options
                .skip
                .extend([Scenario::BuildTime, Scenario::Rebuild]);
        }
    }
    options
        .scenarios
        .retain(|scenario| !options.skip.contains(scenario));
    let (rounds, milliseconds) = if options.quick { (1, 100) } else { (5, 400) };
    let bench = Bench {
        rounds: options.rounds.unwrap_or(rounds).into(),
        time: Duration::from_millis(milliseconds),
    };

    // Before any build, so that the load average shows other work and not ours.
    let machine = machine::describe()?;
    // All builds come first, so that no compiler runs during a measurement.
    let lineups = contestants::prepare(options.scenarios.iter().map(|each| each.lineup()))?;
    if options.scenarios.contains(&Scenario::Hub) {
        cargo::build_command()?;
    }

    println!("{machine}");
    println!(
        "Rounds: {}. A spread runs from the lowest round to the highest.\n",
        bench.rounds
    );
    let mut verdicts = Vec::new();
    for (scenario, lineup) in options.scenarios.iter().zip(lineups) {
        eprintln!("measuring {scenario}");
        let tables = scenario
            .run(&bench, &lineup)
            .with_context(|| format!("in {scenario}"))?;
        println!("### {scenario}\n");
        report::print_tables(&tables);
        verdicts.extend(tables.iter().flat_map(report::Table::verdicts));
    }
    report::print_verdicts(&verdicts);
    Ok(())
}
