//! Open-Meteo's APIs: <https://open-meteo.com/en/docs/geocoding-api> and
//! <https://open-meteo.com/en/docs>.

use reqwest::{Client, Url};
use toolwright::Result;
use toolwright::serde::de::DeserializeOwned;
use toolwright::serde_json::{self, Value};

use crate::source::{City, Weather, is_chinese};

/// The licence asks for this beside the data, wherever they are shown.
pub const CREDIT: &str = "Adapted from weather data by Open-Meteo.com (https://open-meteo.com/) \
    and places by GeoNames (https://www.geonames.org/), \
    under CC BY 4.0 (https://creativecommons.org/licenses/by/4.0/).";

const MAX_REPLY_BYTES: usize = 1 << 20;

/// A client of Open-Meteo.
pub struct OpenMeteo {
    http: Client,
    search_url: String,
    forecast_url: String,
}

#[toolwright::data(input)]
struct SearchReply {
    /// Left out when nothing matches.
    #[serde(default)]
    results: Vec<City>,
}

#[toolwright::data(input)]
struct ForecastReply {
    daily: Daily,
}

/// One entry a day, which is `null` where the service has no value.
#[toolwright::data(input)]
struct Daily {
    #[serde(default)]
    time: Vec<String>,
    weather_code: Vec<Option<u8>>,
    temperature_2m_min: Vec<Option<f64>>,
    temperature_2m_max: Vec<Option<f64>>,
}

impl OpenMeteo {
    /// Asks Open-Meteo's own hosts, or else `base_url`. Give `http` a timeout.
    pub fn new(http: Client, base_url: Option<Url>) -> Result<Self> {
        let base = base_url
            .as_ref()
            .map(|url| url.as_str().trim_end_matches('/'));
        if let Some(base) = base
            && !(base.starts_with("http://") || base.starts_with("https://"))
        {
            return Err(format!("{base} must start with http:// or https://").into());
        }
        let url = |host, path| format!("{}/v1/{path}", base.unwrap_or(host));
        Ok(Self {
            http,
            search_url: url("https://geocoding-api.open-meteo.com", "search"),
            forecast_url: url("https://api.open-meteo.com", "forecast"),
        })
    }

    pub(crate) async fn cities(&self, name: &str) -> Result<Vec<City>> {
        let language = if is_chinese(name) { "zh" } else { "en" };
        // As many as it gives, since the caller may want a small one in some region.
        let query = [("name", name), ("language", language), ("count", "100")];
        let reply: SearchReply = self.get(&self.search_url, &query).await?;
        Ok(reply.results)
    }

    pub(crate) async fn days(&self, city: &City, count: usize) -> Result<Vec<Weather>> {
        let query = [
            ("latitude", &*city.latitude.to_string()),
            ("longitude", &city.longitude.to_string()),
            (
                "daily",
                "weather_code,temperature_2m_min,temperature_2m_max",
            ),
            ("timezone", "auto"),
            ("forecast_days", &count.to_string()),
        ];
        let ForecastReply { daily } = self.get(&self.forecast_url, &query).await?;
        Ok((0..count).filter_map(|index| daily.day(index)).collect())
    }

    /// The model cannot mend any failure here, so each is an internal error: -32603.
    async fn get<T: DeserializeOwned>(&self, url: &str, query: &[(&str, &str)]) -> Result<T> {
        let url = Url::parse_with_params(url, query)?;
        let mut response = self.http.get(url).send().await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend(chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err("Open-Meteo's reply is over 1 MiB".into());
            }
        }
        let status = response.status();
        if !status.is_success() {
            let error: Value = serde_json::from_slice(&body).unwrap_or_default();
            let reason = error["reason"].as_str().unwrap_or("no reason given");
            return Err(format!("Open-Meteo answered {status}: {reason}").into());
        }
        serde_json::from_slice(&body)
            .map_err(|error| format!("cannot read Open-Meteo's reply: {error}").into())
    }
}

impl Daily {
    fn day(&self, index: usize) -> Option<Weather> {
        Some(Weather {
            days_ahead: index,
            date: self.time.get(index).cloned(),
            code: (*self.weather_code.get(index)?)?,
            low: (*self.temperature_2m_min.get(index)?)?,
            high: (*self.temperature_2m_max.get(index)?)?,
        })
    }
}
