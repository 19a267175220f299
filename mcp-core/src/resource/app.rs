//! The page of an app, which is a resource.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Resource, ResourceBuilder};
use crate::annotated::IntoResource;
use crate::apps::{MIME_TYPE, SCHEME};
use crate::definition::NoArguments;
use crate::sealed::Sealed;
use crate::values::ResourceContents;

/// An HTML page that a host shows with the result of a tool, as MCP Apps defines it.
///
/// The host runs the page in a sandbox, where it reaches only the origins that are named here.
///
/// ```
/// # use toolwright::{prelude::*, testing::TestClient, tokio};
/// # #[tokio::main] async fn main() -> Result<()> {
/// use toolwright::{App, AppPermission};
///
/// /// Find a place on the map.
/// #[tool(read_only, app = "ui://atlas/map")]
/// async fn find(place: String) -> [f64; 2] {
///     [30.25, 120.15]
/// }
///
/// let map = App::new("ui://atlas/map", "<!doctype html><title>Map</title>")
///     .resource_domains(["https://*.tiles.example.com"])
///     .permission(AppPermission::Geolocation)
///     .prefers_border(false);
///
/// let client = TestClient::new(server!().tool(find).app(map));
/// assert_eq!(client.tools().await?[0]["_meta"]["ui"]["resourceUri"], "ui://atlas/map");
/// assert_eq!(client.read("ui://atlas/map").await?[0].mime_type(), Some("text/html;profile=mcp-app"));
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "an app does nothing until it is added to a server"]
pub struct App {
    resource: ResourceBuilder,
    html: Arc<str>,
    /// Its `_meta.ui`.
    settings: Value,
}

/// Something of the browser's that a page asks for. A host may still refuse it.
///
/// ```
/// use toolwright::{App, AppPermission};
///
/// let scanner = App::new("ui://shop/scanner", "<!doctype html>").permission(AppPermission::Camera);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AppPermission {
    /// The camera.
    Camera,
    /// The microphone.
    Microphone,
    /// The user's position.
    Geolocation,
    /// Writing to the clipboard.
    ClipboardWrite,
}

impl App {
    /// A page at a `ui://` URI. `html` is the whole document, often from `include_str!`.
    pub fn new(uri: impl Into<String>, html: impl Into<String>) -> Self {
        let (uri, html) = (uri.into(), html.into());
        let name = uri.strip_prefix(SCHEME).unwrap_or_default();
        let mut resource = Resource::builder(&uri, name).mime_type(MIME_TYPE);
        let problems = &mut resource.definition.problems;
        if name.is_empty() {
            problems.push("an app's URI starts with `ui://`, as in `ui://weather/forecast`".into());
        }
        if html.trim().is_empty() {
            problems.push("its page is empty".into());
        }
        Self {
            resource,
            html: html.into(),
            settings: Value::Null,
        }
    }

    /// Sets the name that people see.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.resource = self.resource.title(title);
        self
    }

    /// Says what the page shows.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.resource = self.resource.description(description);
        self
    }

    /// Lets the page use `fetch` and WebSockets with these origins, such as `https://example.com`.
    pub fn connect_domains(self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allow("connectDomains", origins)
    }

    /// Lets the page load scripts, styles, images, fonts and media from these origins.
    pub fn resource_domains(self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allow("resourceDomains", origins)
    }

    /// Lets the page show frames from these origins.
    pub fn frame_domains(self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allow("frameDomains", origins)
    }

    /// Lets the page's `<base>` name these origins.
    pub fn base_uri_domains(self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allow("baseUriDomains", origins)
    }

    /// Asks the host for a permission.
    pub fn permission(mut self, permission: AppPermission) -> Self {
        let key = match permission {
            AppPermission::Camera => "camera",
            AppPermission::Microphone => "microphone",
            AppPermission::Geolocation => "geolocation",
            AppPermission::ClipboardWrite => "clipboardWrite",
        };
        self.settings["permissions"][key] = json!({});
        self
    }

    /// Asks for an origin of the page's own. Each host says what form it must have.
    pub fn domain(mut self, domain: impl Into<String>) -> Self {
        self.settings["domain"] = domain.into().into();
        self
    }

    /// Says whether the host should draw a border and a background. Otherwise it chooses.
    pub fn prefers_border(mut self, has_border: bool) -> Self {
        self.settings["prefersBorder"] = has_border.into();
        self
    }

    fn allow(mut self, key: &str, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        for origin in origins.into_iter().map(Into::<String>::into) {
            // A host writes it into its policy, where these characters would start another rule.
            let is_legal = |byte: u8| byte.is_ascii_graphic() && !b";,'\"".contains(&byte);
            if !origin.contains("://") || !origin.bytes().all(is_legal) {
                let problem =
                    format!("{origin:?} is not one origin, such as `https://example.com`");
                self.resource.definition.problems.push(problem);
            }
            match &mut self.settings["csp"][key] {
                Value::Array(allowed) => allowed.push(origin.into()),
                none => *none = json!([origin]),
            }
        }
        self
    }
}

impl Sealed<(Resource, Self)> for App {}

#[diagnostic::do_not_recommend]
impl IntoResource<Self> for App {
    fn into_resource(self) -> Resource {
        let (mut resource, html) = (self.resource, self.html);
        // Some hosts look for the settings in the list, and others in what they read.
        let settings = Some(self.settings).filter(Value::is_object);
        if let Some(settings) = &settings {
            resource.definition.listing["_meta"]["ui"] = settings.clone();
        }
        resource.handler(move |ctx, _: NoArguments| {
            let mut page = ResourceContents::text(ctx.target(), &*html);
            if let Some(settings) = &settings {
                page = page.with_meta("ui", settings.clone());
            }
            std::future::ready(Ok(page))
        })
    }
}
