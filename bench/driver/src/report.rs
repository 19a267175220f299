//! Medians, spreads and verdicts, as Markdown.

use crate::contestants::Side;

/// One sample for each round.
pub struct Series {
    pub label: String,
    pub side: Side,
    pub samples: Vec<f64>,
}

impl Series {
    pub fn new(label: String, side: Side) -> Self {
        Self {
            label,
            side,
            samples: Vec::new(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Unit {
    /// More is better.
    Rate(&'static str),
    /// Less is better.
    Cost(&'static str),
}

/// What the first row of a table is compared with: the best of the rows that match.
#[derive(Clone, Copy)]
pub enum Against {
    BestPeer,
    Rmcp,
    RmcpDefaults,
    Floor,
    /// Toolwright's other row, with a smaller load.
    Itself,
    Direct,
}

/// A ratio that Toolwright's rate should reach, or its cost should stay within.
pub type Goal = (Against, f64);

pub struct Table {
    pub title: String,
    pub unit: Unit,
    pub rows: Vec<Series>,
    pub goals: Vec<Goal>,
}

impl Table {
    /// One line of the table of goals for each goal.
    pub fn verdicts(&self) -> impl Iterator<Item = String> {
        self.goals.iter().map(|&(against, bound)| {
            let (Unit::Rate(unit) | Unit::Cost(unit)) = self.unit;
            let sign = if matches!(self.unit, Unit::Rate(_)) {
                '≥'
            } else {
                '≤'
            };
            let outcome = self.outcome(against, bound);
            let outcome = outcome.as_deref().unwrap_or("| | not measured");
            let whose = match against {
                Against::BestPeer => "the best peer",
                Against::Rmcp => "rmcp at its best",
                Against::RmcpDefaults => "rmcp as it comes",
                Against::Floor => "the floor",
                Against::Itself => "the smaller",
                Against::Direct => "a direct call",
            };
            format!(
                "| {} ({unit}) | {sign} {bound} × {whose} | {outcome} |",
                self.title
            )
        })
    }

    fn outcome(&self, against: Against, bound: f64) -> Option<String> {
        let (ours, others) = self
            .rows
            .split_first()
            .filter(|(first, _)| first.side == Side::Toolwright)?;
        let other = others
            .iter()
            .filter(|row| match against {
                Against::BestPeer => {
                    matches!(row.side, Side::Rmcp | Side::TowerMcp | Side::FastMcp)
                }
                Against::Rmcp => row.side == Side::Rmcp,
                Against::RmcpDefaults => row.side == Side::RmcpDefaults,
                Against::Floor => row.side == Side::Floor,
                Against::Itself => row.side == Side::Toolwright,
                Against::Direct => row.side == Side::Direct,
            })
            .max_by(|a, b| {
                self.merit(median(&a.samples))
                    .total_cmp(&self.merit(median(&b.samples)))
            })?;
        let meets = |ratio| self.merit(ratio) >= self.merit(bound);
        let ratio = median(&ours.samples) / median(&other.samples);
        let rounds: Vec<_> = ours
            .samples
            .iter()
            .zip(&other.samples)
            .map(|(a, b)| a / b)
            .collect();
        let verdict = if meets(ratio) { "met" } else { "**missed**" };
        let agreed = rounds.iter().all(|&round| meets(round) == meets(ratio));
        let doubt = if agreed { "" } else { ", not in every round" };
        Some(format!(
            "{} | {} ({}) | {verdict}{doubt}",
            other.label,
            figure(ratio),
            spread(&rounds)
        ))
    }

    /// Orders values so that higher is better.
    fn merit(&self, value: f64) -> f64 {
        match self.unit {
            Unit::Rate(_) => value,
            Unit::Cost(_) => -value,
        }
    }
}

pub fn print_tables(tables: &[Table]) {
    println!("| Work | Server | Median | Spread |\n| --- | --- | ---: | ---: |");
    for table in tables {
        let (Unit::Rate(unit) | Unit::Cost(unit)) = table.unit;
        for (index, Series { label, samples, .. }) in table.rows.iter().enumerate() {
            let work = if index == 0 { &table.title } else { "" };
            println!(
                "| {work} | {label} | {} {unit} | {} |",
                figure(median(samples)),
                spread(samples)
            );
        }
    }
    println!();
}

pub fn print_verdicts(verdicts: &[String]) {
    if verdicts.is_empty() {
        return;
    }
    println!("### Goals\n");
    println!("| Work | Goal | Against | Ratio of medians (spread) | Verdict |");
    println!("| --- | --- | --- | ---: | --- |");
    for verdict in verdicts {
        println!("{verdict}");
    }
}

pub fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

fn spread(samples: &[f64]) -> String {
    let lowest = samples.iter().copied().fold(f64::INFINITY, f64::min);
    let highest = samples.iter().copied().fold(0.0, f64::max);
    format!("{}–{}", figure(lowest), figure(highest))
}

/// At least three significant digits, with thousands set apart.
fn figure(value: f64) -> String {
    let whole = value.round() as u64;
    match whole {
        1000.. => {
            let thousands = whole / 1000;
            let head = if thousands < 1000 {
                thousands.to_string()
            } else {
                figure(thousands as f64)
            };
            format!("{head},{:03}", whole % 1000)
        }
        _ if value.fract() == 0.0 => whole.to_string(),
        _ => format!("{value:.*}", (2.0 - value.log10().floor()) as usize),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(unit: Unit, ours: &[f64], bound: f64) -> String {
        let row = |label: &str, side, samples: &[f64]| Series {
            label: label.into(),
            side,
            samples: samples.into(),
        };
        let rows = vec![
            row("ours", Side::Toolwright, ours),
            row("high", Side::Rmcp, &[20.0; 3]),
            row("low", Side::TowerMcp, &[10.0; 3]),
            row("floor", Side::Floor, &[1000.0, 1.0, 1.0]),
        ];
        let table = Table {
            title: "work".into(),
            unit,
            rows,
            goals: vec![(Against::BestPeer, bound)],
        };
        table.verdicts().collect()
    }

    #[test]
    fn a_rate_is_held_against_the_highest_peer() {
        let line = verdict(Unit::Rate("calls/s"), &[100.0, 60.0, 80.0], 4.0);
        assert!(
            line.ends_with("| high | 4 (3–5) | met, not in every round |"),
            "{line}"
        );
    }

    #[test]
    fn a_cost_is_held_against_the_lowest_peer() {
        let line = verdict(Unit::Cost("ms"), &[15.0; 3], 1.0);
        assert!(
            line.ends_with("| low | 1.50 (1.50–1.50) | **missed** |"),
            "{line}"
        );
    }

    #[test]
    fn figures_are_short() {
        let figures = [0.04567, 3.456, 73.0, 456.7, 91_004.2, 1_020_003.0].map(figure);
        assert_eq!(
            figures,
            ["0.0457", "3.46", "73", "457", "91,004", "1,020,003"]
        );
    }
}
