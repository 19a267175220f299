//! The `envFile` of VS Code and Cursor. Unlike most readers of such files, they expand no `$`.

/// The variables, in order. A line that sets none is skipped.
pub(super) fn parse(text: &str) -> Vec<(String, String)> {
    text.split(['\r', '\n']).filter_map(variable).collect()
}

fn variable(line: &str) -> Option<(String, String)> {
    let line = line.trim();
    let (name, value) = line
        .strip_prefix("export ")
        .unwrap_or(line)
        .split_once(['=', ':'])?;
    if name.is_empty() || name.starts_with('#') {
        return None;
    }
    let value = without_comment(value).trim();
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    let value = match inside('"') {
        Some(text) => text.replace("\\n", "\n").replace("\\r", "\r"),
        None => inside('\'').or(inside('`')).unwrap_or(value).into(),
    };
    Some((name.trim().into(), value))
}

fn without_comment(value: &str) -> &str {
    let mut open = None;
    for (at, letter) in value.char_indices() {
        match (open, letter) {
            (None, '#') => return &value[..at],
            (None, '"' | '\'' | '`') => open = Some(letter),
            (Some(quote), _) if quote == letter && !value[..at].ends_with('\\') => open = None,
            _ => {}
        }
    }
    value
}
