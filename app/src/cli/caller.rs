//! What a command takes from whoever runs it: the terminal, or a program such as the Python package.

use std::fmt::Display;
use std::sync::Arc;

use compute::field::Field;
use compute::run::{Cancel, Runner};
use crossbeam_channel::Sender;
use document::Document;
use glam::DVec3;

use super::print;

/// The default is the terminal's.
#[derive(Default)]
pub struct Caller {
    pub runner: Runner,
    pub cancel: Cancel,
    pub messages: Messages,
    /// Takes the place of the input.
    pub document: Option<Document>,
    /// Takes the place of the file that `--seeds` names.
    pub seeds: Option<Arc<[DVec3]>>,
    /// A solved scene, which a command uses if it is the one that it needs.
    pub field: Option<Arc<Field>>,
}

/// Where a command's warnings go.
#[derive(Clone, Default)]
pub enum Messages {
    /// To standard error, with progress bars.
    #[default]
    Terminal,
    Channel(Sender<String>),
}

impl Messages {
    pub fn warn(&self, message: impl Display) {
        match self {
            Self::Terminal => print::warning(message),
            Self::Channel(sender) => drop(sender.send(message.to_string())),
        }
    }

    pub fn warn_all(&self, messages: impl IntoIterator<Item = impl Display>) {
        messages.into_iter().for_each(|message| self.warn(message));
    }

    pub(super) fn waiting(&self, ahead: usize) {
        let message = format!("waiting for memory: number {} in the queue", ahead + 1);
        match self {
            Self::Terminal => print::aside(message),
            Self::Channel(_) => self.warn(message),
        }
    }
}
