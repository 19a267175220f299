//! Three cities, with weather that is made up.

use toolwright::Result;

use crate::source::{City, Weather, starts_with};

pub const CREDIT: &str = "A sample made up for this example, not a real forecast.";
pub const HINT: &str = "The sample has only 杭州 (Hangzhou), 上海 (Shanghai) and 北京 (Beijing).";

struct Entry {
    /// The name, region and country, in each language.
    names: [[&'static str; 3]; 2],
    position: (f64, f64),
    /// The weather code, low and high, from today on.
    days: [(u8, f64, f64); 7],
}

const SAMPLE: [Entry; 3] = [
    Entry {
        names: [["杭州", "浙江", "中国"], ["Hangzhou", "Zhejiang", "China"]],
        position: (30.3, 120.2),
        days: [
            (2, 18.0, 26.0),
            (61, 17.0, 23.0),
            (0, 16.0, 25.0),
            (1, 18.0, 28.0),
            (95, 20.0, 27.0),
            (63, 16.0, 21.0),
            (3, 15.0, 22.0),
        ],
    },
    Entry {
        names: [["上海", "上海", "中国"], ["Shanghai", "Shanghai", "China"]],
        position: (31.2, 121.5),
        days: [
            (3, 18.0, 24.0),
            (2, 17.0, 24.0),
            (63, 16.0, 20.0),
            (80, 17.0, 22.0),
            (45, 16.0, 21.0),
            (1, 17.0, 25.0),
            (0, 18.0, 27.0),
        ],
    },
    Entry {
        names: [["北京", "北京", "中国"], ["Beijing", "Beijing", "China"]],
        position: (39.9, 116.4),
        days: [
            (0, 9.0, 22.0),
            (0, 10.0, 24.0),
            (2, 11.0, 21.0),
            (3, 8.0, 16.0),
            (61, 3.0, 10.0),
            (71, -2.0, 4.0),
            (0, -1.0, 9.0),
        ],
    },
];

pub fn cities(typed: &str) -> Vec<City> {
    let typed = typed.trim_end_matches('市');
    let matching = |entry: &Entry| {
        let mut names = entry.names.into_iter();
        let [name, region, country] =
            names.find(|[name, ..]| !typed.is_empty() && starts_with(name, typed))?;
        Some(City {
            name: name.into(),
            region: Some(region.into()),
            country: Some(country.into()),
            country_code: Some("CN".into()),
            latitude: entry.position.0,
            longitude: entry.position.1,
        })
    };
    SAMPLE.iter().filter_map(matching).collect()
}

pub fn days(city: &City, count: usize) -> Result<Vec<Weather>> {
    let position = (city.latitude, city.longitude);
    let entry = SAMPLE.iter().find(|entry| entry.position == position);
    let days = entry.ok_or("the city is not in the sample")?.days;
    let weather = |(days_ahead, (code, low, high))| Weather {
        days_ahead,
        date: None,
        code,
        low,
        high,
    };
    Ok((0..count).zip(days).map(weather).collect())
}
