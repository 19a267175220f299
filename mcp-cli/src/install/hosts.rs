//! Where each host keeps its list of servers, and in what form.

use std::env;
use std::path::PathBuf;

use serde_json::Value;

use super::Entry;

/// A program that starts MCP servers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum HostApp {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[value(name = "vscode", alias = "vs-code")]
    VsCode,
    Codex,
    #[value(alias = "gemini")]
    GeminiCli,
    Windsurf,
}

impl HostApp {
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Codex => "Codex",
            Self::GeminiCli => "Gemini CLI",
            Self::Windsurf => "Windsurf",
        }
    }

    /// The member of the file's root that holds the servers.
    pub fn section(self) -> &'static str {
        match self {
            Self::VsCode => "servers",
            Self::Codex => "mcp_servers",
            _ => "mcpServers",
        }
    }

    /// Whether its documented entries have `"type": "stdio"`.
    pub fn names_the_transport(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Cursor | Self::VsCode)
    }

    /// The entry for a server on Streamable HTTP, if the host's file can hold one.
    pub fn remote_entry(self, url: &str, headers: Option<Value>) -> Option<Entry> {
        let (is_typed, url_key, headers_key) = match self {
            Self::ClaudeDesktop => return None,
            Self::ClaudeCode | Self::VsCode | Self::GeminiCli => (true, "url", "headers"),
            Self::Cursor => (false, "url", "headers"),
            Self::Codex => (false, "url", "http_headers"),
            Self::Windsurf => (false, "serverUrl", "headers"),
        };
        let mut entry = Entry::from_iter(is_typed.then(|| ("type", "http".into())));
        entry.push((url_key, url.into()));
        entry.extend(headers.map(|headers| (headers_key, headers)));
        Some(entry)
    }

    /// Whether a comment or a trailing comma makes it ignore the file.
    pub fn needs_strict_json(self) -> bool {
        matches!(self, Self::ClaudeDesktop | Self::ClaudeCode)
    }

    /// The file that applies to all of the user's projects.
    pub fn user_file(self) -> Option<PathBuf> {
        Some(self.file_on(&Machine::this()?))
    }

    fn file_on(self, machine: &Machine<'_>) -> PathBuf {
        match self {
            Self::ClaudeDesktop => {
                let file = PathBuf::from_iter(["Claude", "claude_desktop_config.json"]);
                // Windows gives the packaged app a private copy, which hides the documented file.
                let private = machine.folder("LOCALAPPDATA").map(|local| {
                    let package = ["Packages", "Claude_pzs8sxrjxfjjc", "LocalCache", "Roaming"];
                    local.join(PathBuf::from_iter(package)).join(&file)
                });
                private
                    .filter(|private| machine.system == "windows" && private.exists())
                    .unwrap_or_else(|| machine.settings().join(file))
            }
            Self::ClaudeCode => {
                let moved = machine.folder("CLAUDE_CONFIG_DIR");
                moved.as_ref().unwrap_or(&machine.home).join(".claude.json")
            }
            Self::Cursor => machine.home.join(".cursor").join("mcp.json"),
            Self::VsCode => machine
                .settings()
                .join("Code")
                .join("User")
                .join("mcp.json"),
            Self::Codex => (machine.folder("CODEX_HOME"))
                .unwrap_or_else(|| machine.home.join(".codex"))
                .join("config.toml"),
            Self::GeminiCli => {
                let moved = machine.folder("GEMINI_CLI_HOME");
                let home = moved.as_ref().unwrap_or(&machine.home);
                home.join(".gemini").join("settings.json")
            }
            Self::Windsurf => {
                let file = PathBuf::from_iter([".codeium", "windsurf", "mcp_config.json"]);
                machine.home.join(file)
            }
        }
    }
}

/// What decides the places, apart from the process so that every system's rules are tested.
struct Machine<'a> {
    system: &'a str,
    home: PathBuf,
    variable: &'a dyn Fn(&str) -> Option<PathBuf>,
}

/// Where this user's applications keep their settings.
pub fn settings_folder() -> Option<PathBuf> {
    Some(Machine::this()?.settings())
}

impl Machine<'_> {
    fn this() -> Option<Self> {
        Some(Self {
            system: env::consts::OS,
            home: env::home_dir()?,
            variable: &|name| env::var_os(name).map(PathBuf::from),
        })
    }

    fn folder(&self, variable: &str) -> Option<PathBuf> {
        (self.variable)(variable).filter(|folder| !folder.as_os_str().is_empty())
    }

    /// Where desktop applications keep their settings.
    fn settings(&self) -> PathBuf {
        let (chosen, usual) = match self.system {
            "macos" => (None, "Library/Application Support"),
            "windows" => (self.folder("APPDATA"), "AppData/Roaming"),
            _ => (self.folder("XDG_CONFIG_HOME"), ".config"),
        };
        chosen.unwrap_or_else(|| self.home.join(usual))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::HostApp::{ClaudeCode, ClaudeDesktop, Codex, Cursor, GeminiCli, VsCode};
    use super::*;

    fn file(host: HostApp, system: &str, variables: &[(&str, &str)]) -> PathBuf {
        let variable = |name: &str| {
            let found = variables.iter().find(|(key, _)| *key == name);
            found.map(|(_, value)| PathBuf::from(value))
        };
        host.file_on(&Machine {
            system,
            home: "/u".into(),
            variable: &variable,
        })
    }

    #[test]
    fn each_host_has_its_place_on_each_system() {
        let all = [("APPDATA", "/roaming"), ("XDG_CONFIG_HOME", "/xdg")];
        for (system, variables, settings) in [
            ("linux", &[][..], "/u/.config"),
            ("linux", &[("XDG_CONFIG_HOME", "")], "/u/.config"),
            ("linux", &all, "/xdg"),
            ("macos", &all, "/u/Library/Application Support"),
            ("windows", &all, "/roaming"),
        ] {
            let settings = Path::new(settings);
            let desktop = settings.join("Claude/claude_desktop_config.json");
            assert_eq!(file(ClaudeDesktop, system, variables), desktop);
            assert_eq!(
                file(VsCode, system, variables),
                settings.join("Code/User/mcp.json")
            );
            assert_eq!(
                file(Cursor, system, variables),
                Path::new("/u/.cursor/mcp.json")
            );
            assert_eq!(
                file(ClaudeCode, system, variables),
                Path::new("/u/.claude.json")
            );
        }
        for (host, variable, moved) in [
            (ClaudeCode, "CLAUDE_CONFIG_DIR", "/to/.claude.json"),
            (Codex, "CODEX_HOME", "/to/config.toml"),
            (GeminiCli, "GEMINI_CLI_HOME", "/to/.gemini/settings.json"),
        ] {
            assert_eq!(file(host, "linux", &[(variable, "/to")]), Path::new(moved));
        }
    }

    #[test]
    fn the_packaged_claude_desktop_reads_its_private_copy_once_there_is_one() {
        let local = tempfile::tempdir().unwrap();
        let variables = [
            ("APPDATA", "/roaming"),
            ("LOCALAPPDATA", local.path().to_str().unwrap()),
        ];
        assert!(file(ClaudeDesktop, "windows", &variables).starts_with("/roaming"));

        let folder = local
            .path()
            .join("Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude");
        let private = folder.join("claude_desktop_config.json");
        fs::create_dir_all(folder).unwrap();
        fs::write(&private, "{}").unwrap();
        assert_eq!(file(ClaudeDesktop, "windows", &variables), private);
    }
}
