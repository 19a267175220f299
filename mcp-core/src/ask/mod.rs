//! Questions to the client, as handlers put them.

mod elicit;
mod question;
mod sampling;

pub use elicit::Answer;
pub use question::Question;
pub use sampling::{Root, Sampled, Sampling};
