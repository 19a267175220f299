//! Finds places, and records bookings once the user has confirmed them.

mod bookings;
mod json_file;
mod places;

use chrono::NaiveDate;
use toolwright::prelude::*;
use toolwright::{App, Skill};

use bookings::Booking;
pub use bookings::Bookings;
pub use places::Places;
use places::{Filter, Place};

/// The server.
pub fn server(places: Places, bookings: Bookings) -> ServerBuilder {
    Server::builder("trave-poi", env!("CARGO_PKG_VERSION"))
        .state(places)
        .state(bookings)
        .tool(search)
        .tool(reserve)
        .app(App::new("ui://poi/places", include_str!("../places.html")).prefers_border(true))
        .skill(plan_a_meal())
}

/// Its files are inside the program, so that nothing has to be installed beside it.
fn plan_a_meal() -> Skill {
    let main = include_str!("../skills/plan-a-meal/SKILL.md");
    let filters = include_str!("../skills/plan-a-meal/references/filters.md");
    Skill::from_files([("SKILL.md", main), ("references/filters.md", filters)])
        .expect("the skill is valid")
}

#[toolwright::data(output)]
struct Found {
    places: Vec<Place>,
    /// How many places match, including those past the limit.
    total: usize,
    source: String,
}

#[toolwright::data(output)]
struct Reserved {
    booking: Booking,
    /// False if this booking had been recorded already.
    new: bool,
    notice: &'static str,
}

/// Find places, best rated first. Every filter is optional, and takes Chinese or English.
#[tool(read_only, closed_world, app = "ui://poi/places")]
fn search(
    places: State<Places>,
    #[arg(flatten)] filter: Filter,
    /// The most places to return.
    #[arg(default = 10, range = 1..=50)]
    limit: usize,
) -> Found {
    let matching: Vec<&Place> = places.matching(&filter).collect();
    Found {
        total: matching.len(),
        places: matching.into_iter().take(limit).cloned().collect(),
        source: places.source().into(),
    }
}

/// Record a table booking on this computer. The same request twice is one booking.
#[tool(
    additive,
    idempotent,
    closed_world,
    confirm = "Book {restaurant} for {people} on {date} at {time}?"
)]
fn reserve(
    places: State<Places>,
    bookings: State<Bookings>,
    /// The restaurant's whole name, as `search` gives it.
    #[arg(length = 1..=200)]
    restaurant: String,
    /// Needed only if several cities have a restaurant of that name.
    city: Option<String>,
    /// As YYYY-MM-DD.
    #[schemars(with = "String")]
    date: NaiveDate,
    /// As HH:MM, on a 24-hour clock.
    #[arg(pattern = "^([01][0-9]|2[0-3]):[0-5][0-9]$")]
    time: String,
    /// How many will come.
    #[arg(range = 1..=20)]
    people: u8,
) -> Result<Reserved> {
    let place = places.restaurant(&restaurant, city.as_deref())?;
    let booking = Booking {
        restaurant: place.name.clone(),
        city: place.city.clone(),
        date: date.to_string(),
        time,
        people,
    };
    Ok(Reserved {
        new: bookings.record(&booking)?,
        booking,
        notice: "Recorded on this computer only. The restaurant has not been told.",
    })
}
