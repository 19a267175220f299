//! Weather forecasts, from a bundled sample or from Open-Meteo.

mod abbreviations;
mod open_meteo;
mod sample;
mod sky;
mod source;

use toolwright::App;
use toolwright::prelude::*;

pub use open_meteo::OpenMeteo;
pub use source::Source;
use source::{Weather, is_chinese};

const PAGE: &str = include_str!("../forecast.html");

/// The server.
pub fn server(source: Source) -> ServerBuilder {
    Server::builder("trave-weather", env!("CARGO_PKG_VERSION"))
        .instructions("Show each result's `source` wherever you show its data.")
        .state(source)
        .tool(search)
        .tool(forecast)
        .tool(outlook)
        .app(App::new("ui://weather/forecast", PAGE).prefers_border(true))
}

#[toolwright::data(input)]
#[derive(Clone, Copy)]
#[serde(rename_all = "snake_case")]
enum Day {
    #[serde(alias = "今天")]
    Today,
    #[serde(alias = "明天")]
    Tomorrow,
    #[serde(rename = "day_after_tomorrow", alias = "后天")]
    AfterTomorrow,
}

#[toolwright::data(output)]
struct Cities {
    /// Full names, best match first. `forecast` takes any of them.
    cities: Vec<String>,
    source: &'static str,
}

#[toolwright::data(output)]
struct Forecast {
    /// The full name of the city that was found.
    city: String,
    weather: &'static str,
    /// Whether rain or snow is expected.
    wet: bool,
    /// In °C.
    low: f64,
    /// In °C.
    high: f64,
    source: &'static str,
}

#[toolwright::data(output)]
struct Outlook {
    /// A day without a forecast is left out.
    days: Vec<OutlookDay>,
}

#[toolwright::data(output)]
struct OutlookDay {
    #[serde(flatten)]
    weather: Weather,
    en: &'static str,
    zh: &'static str,
}

/// Find the cities that match a name.
#[tool(read_only)]
async fn search(
    source: State<Source>,
    /// A city's name or the start of one, in Chinese or English.
    #[arg(length = 1..=200)]
    city: String,
) -> Result<Cities> {
    let found = source.cities(&city).await?;
    Ok(Cities {
        cities: found.iter().take(10).map(|city| city.full_name()).collect(),
        source: source.credit(),
    })
}

/// Get a city's weather for one day.
#[tool(read_only, app = "ui://weather/forecast")]
async fn forecast(
    source: State<Source>,
    /// In Chinese or English. A region or country may follow a comma: "Paris, Texas".
    #[arg(length = 1..=200)]
    city: String,
    /// By the city's own clock.
    day: Day,
) -> Result<Forecast> {
    let found = source.best_match(&city).await?;
    let days = source.days(&found, day as usize + 1).await?;
    let weather = days.iter().find(|it| it.days_ahead == day as usize);
    let weather = weather.ok_or("Open-Meteo has no forecast for that day")?;
    let (english, chinese) = sky::words(weather.code);
    Ok(Forecast {
        city: found.full_name(),
        weather: if is_chinese(&city) { chinese } else { english },
        wet: sky::is_wet(weather.code),
        low: weather.low,
        high: weather.high,
        source: source.credit(),
    })
}

/// Get a city's weather for the coming week, for the chart that `forecast` shows.
#[tool(read_only, app_only)]
async fn outlook(
    source: State<Source>,
    /// As `forecast` takes it.
    #[arg(length = 1..=200)]
    city: String,
) -> Result<Outlook> {
    let days = source.days(&source.best_match(&city).await?, 7).await?;
    let in_words = |weather: Weather| {
        let (en, zh) = sky::words(weather.code);
        OutlookDay { weather, en, zh }
    };
    Ok(Outlook {
        days: days.into_iter().map(in_words).collect(),
    })
}
