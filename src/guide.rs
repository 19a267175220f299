//! The manual. Its snippets are compiled as tests.

// A page ends with the targets of its links, as files. The first definition of a link wins, so
// `links.md` goes ahead of each page and points them at these modules instead. Tests go
// without it, so that they are named by their page and line.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/tools.md")]
pub mod tools {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/toolsets.md")]
pub mod toolsets {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/serving.md")]
pub mod serving {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/errors.md")]
pub mod errors {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/resources-and-prompts.md")]
pub mod resources_and_prompts {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/questions.md")]
pub mod questions {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/context.md")]
pub mod context {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/tasks.md")]
pub mod tasks {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/apps.md")]
pub mod apps {}

#[cfg(any(feature = "skills", not(doctest)))]
#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/skills.md")]
pub mod skills {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/extensions.md")]
pub mod extensions {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/testing.md")]
pub mod testing {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/callers.md")]
pub mod callers {}

#[cfg(any(feature = "http", not(doctest)))]
#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/http.md")]
pub mod http {}

#[cfg(any(all(feature = "http", feature = "redis"), not(doctest)))]
#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/replicas.md")]
pub mod replicas {}

#[cfg(any(feature = "jwt", not(doctest)))]
#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/authorization.md")]
pub mod authorization {}

#[cfg(any(feature = "client", not(doctest)))]
#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/client.md")]
pub mod client {}

#[cfg(any(feature = "client", not(doctest)))]
#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/many-servers.md")]
pub mod host {}

#[cfg(any(feature = "oauth", not(doctest)))]
#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/signing-in.md")]
pub mod signing_in {}

#[cfg(any(feature = "otel", not(doctest)))]
#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/telemetry.md")]
pub mod telemetry {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/command.md")]
pub mod command {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/shipping.md")]
pub mod shipping {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/compatibility.md")]
pub mod hosts {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/limits.md")]
pub mod limits {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/performance.md")]
pub mod performance {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/toughness.md")]
pub mod toughness {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/architecture.md")]
pub mod architecture {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/contributing.md")]
pub mod contributing {}

#[cfg_attr(not(doctest), doc = include_str!("links.md"))]
#[doc = include_str!("../docs/coming-from-rmcp.md")]
pub mod coming_from_rmcp {}
