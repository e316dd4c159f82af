//! The broker's accounts for the device.

use std::io;
use std::time::Duration;

use compute::device::Device;
use compute::memory::broker::{Accounts, Broker, Entry};
use compute::platform::Instant;
use egui::{Color32, Ui};

use super::bars::{self, Part};
use super::table;
use crate::diagnostics::size;
use crate::editor::Severity;
use crate::ui::theme::Palette;
use crate::ui::widgets;

/// Other processes can't wake this window, so it looks again for as long as the tab is open.
const REFRESH: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Queue {
    latest: Option<(Instant, io::Result<Accounts>)>,
}

impl Queue {
    pub fn show(&mut self, ui: &mut Ui, device: &Device) {
        self.latest.take_if(|(read, _)| read.elapsed() >= REFRESH);
        let read = || (Instant::now(), Broker::common().accounts(&device.uuid));
        match &self.latest.get_or_insert_with(read).1 {
            Ok(accounts) => show_accounts(ui, device, accounts),
            Err(error) => {
                widgets::note(ui, Severity::Warning, &format!("The leases can't be read: {error}."))
            }
        }
        ui.ctx().request_repaint_after(REFRESH);
        let text = format!(
            "Every run leases its whole plan before it allocates, so that no two hold half each and \
             wait for ever. This window gives its lease back when idle. To watch a queue form, run \
             this in two terminals:\nfluxline reserve --device {} --memory 60% -- sleep 30",
            device.id
        );
        ui.add_space(4.0);
        widgets::small_print(ui, &text);
    }
}

fn show_accounts(ui: &mut Ui, device: &Device, accounts: &Accounts) {
    let palette = Palette::of(ui);
    let holding = |(index, entry): (usize, &Entry)| match index % 2 {
        _ if is_ours(entry) => palette.accent,
        0 => palette.muted,
        _ => palette.muted.lerp_to_gamma(palette.panel, 0.4),
    };
    let colours: Vec<Color32> = accounts.holders.iter().enumerate().map(holding).collect();
    let holders = || accounts.holders.iter().zip(colours.iter().copied());
    let parts: Vec<Part> =
        holders().map(|(entry, colour)| Part::bytes(&name(entry), entry.bytes, colour)).collect();
    let leased = accounts.holders.iter().map(|entry| entry.bytes).fold(0, u64::saturating_add);
    widgets::readout(ui, "Leased", &format!("{} of {}", size(leased), size(device.total_bytes)));
    bars::stacked(ui, 16.0, device.total_bytes as f64, &parts);
    list(ui, "Holding", holders());
    list(ui, "Waiting, in order", accounts.waiters.iter().map(|entry| (entry, palette.warning)));
}

fn list<'a>(
    ui: &mut Ui,
    title: &str,
    entries: impl ExactSizeIterator<Item = (&'a Entry, Color32)>,
) {
    table::header(ui, title, &["Priority", "For", "Memory"]);
    if entries.len() == 0 {
        table::row(ui, None, "Nobody", &[]);
    }
    for (entry, colour) in entries {
        let (priority, age) = (entry.priority.to_string(), format!("{:.0} s", entry.seconds));
        table::row(ui, Some(colour), &name(entry), &[&priority, &age, &size(entry.bytes)]);
    }
}

fn is_ours(entry: &Entry) -> bool {
    entry.pid == std::process::id()
}

fn name(entry: &Entry) -> String {
    if is_ours(entry) { "This window".into() } else { format!("{} ({})", entry.name, entry.pid) }
}
