//! Where cities and their weather come from.

use toolwright::{Error, Result};

use crate::open_meteo::{self, OpenMeteo};
use crate::{abbreviations, sample};

/// Where the server gets its data.
pub enum Source {
    /// The bundled sample.
    Sample,
    /// Open-Meteo's geocoding and forecast APIs.
    Live(OpenMeteo),
}

#[toolwright::data(input)]
pub struct City {
    pub name: String,
    #[serde(rename = "admin1")]
    pub region: Option<String>,
    pub country: Option<String>,
    pub country_code: Option<String>,
    // Open-Meteo leaves out a number that is zero.
    #[serde(default)]
    pub latitude: f64,
    #[serde(default)]
    pub longitude: f64,
}

#[toolwright::data(output)]
pub struct Weather {
    /// 0 is today, by the city's own clock.
    pub days_ahead: usize,
    /// As YYYY-MM-DD. The sample has none.
    pub date: Option<String>,
    /// A WMO weather code.
    pub code: u8,
    pub low: f64,
    pub high: f64,
}

impl Source {
    /// The cities that match `name[, region][, country]`, best first.
    pub(crate) async fn cities(&self, query: &str) -> Result<Vec<City>> {
        let mut parts = query.split([',', '，']).map(str::trim);
        let name = parts.next().unwrap_or_default();
        let mut cities = match self {
            Self::Sample => sample::cities(name),
            Self::Live(api) => api.cities(name).await?,
        };
        for area in parts {
            cities.retain(|city| city.is_in(area));
        }
        Ok(cities)
    }

    /// The first of [`cities`](Self::cities), or an error that tells the model what to try.
    pub(crate) async fn best_match(&self, query: &str) -> Result<City> {
        let best = self.cities(query).await?.into_iter().next();
        best.ok_or_else(|| Error::tool(format!("No city matches {query:?}. {}", self.hint())))
    }

    /// Those of the first `count` days that have a forecast.
    pub(crate) async fn days(&self, city: &City, count: usize) -> Result<Vec<Weather>> {
        match self {
            Self::Sample => sample::days(city, count),
            Self::Live(api) => api.days(city, count).await,
        }
    }

    pub(crate) fn credit(&self) -> &'static str {
        match self {
            Self::Sample => sample::CREDIT,
            Self::Live(_) => open_meteo::CREDIT,
        }
    }

    fn hint(&self) -> &'static str {
        match self {
            Self::Sample => sample::HINT,
            Self::Live(_) => "Try its name alone, or another spelling.",
        }
    }
}

impl City {
    pub fn full_name(&self) -> String {
        let parts: Vec<&str> = [&*self.name].into_iter().chain(self.areas()).collect();
        parts.join(", ")
    }

    /// `area` is an abbreviation, a country's code, or the start of a region's or a country's name.
    fn is_in(&self, area: &str) -> bool {
        let short = area.replace('.', "");
        let meanings: Vec<&str> = abbreviations::meanings(&short).collect();
        let has_code =
            |code: &str| (self.country_code.iter()).any(|its| its.eq_ignore_ascii_case(code));
        let is_meant =
            |meaning: &&str| has_code(meaning) || self.region.as_deref() == Some(meaning);
        has_code(&short)
            || meanings.iter().any(is_meant)
            || (meanings.is_empty() && self.areas().any(|its| starts_with(its, area)))
    }

    fn areas(&self) -> impl Iterator<Item = &str> {
        self.region.iter().chain(&self.country).map(String::as_str)
    }
}

pub fn is_chinese(text: &str) -> bool {
    text.contains(|character| matches!(character, '\u{4e00}'..='\u{9fff}'))
}

/// Whether `text` starts with `start`, in any letter case.
pub fn starts_with(text: &str, start: &str) -> bool {
    text.to_lowercase().starts_with(&start.to_lowercase())
}
