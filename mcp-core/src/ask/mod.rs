//! Questions to the client, as handlers put them.

mod elicit;
mod identity;
mod question;
mod sampling;

pub use elicit::Answer;
pub(crate) use identity::free_key;
pub use question::Question;
pub use sampling::{Root, Sampled, Sampling};
