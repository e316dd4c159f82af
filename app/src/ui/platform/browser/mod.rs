//! The window as a web page. Its other half is the JavaScript in `app/web/page`.

mod entry;
mod host;
mod kept;
mod page;
