//! Messages for the user, queued until the window shows them.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub severity: Severity,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Info,
    Warning,
    Error,
}

#[derive(Default)]
pub struct Notices(Vec<Notice>);

impl Notices {
    pub fn info(&mut self, text: impl Into<String>) {
        self.0.push(Notice { severity: Severity::Info, text: text.into() });
    }

    pub fn warn(&mut self, texts: impl IntoIterator<Item = String>) {
        self.0.extend(texts.into_iter().map(|text| Notice { severity: Severity::Warning, text }));
    }

    /// Queues an error, with its causes.
    pub fn error(&mut self, error: impl std::fmt::Display) {
        self.0.push(Notice { severity: Severity::Error, text: format!("{error:#}") });
    }

    pub fn take(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.0)
    }
}
