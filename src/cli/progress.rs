//! Shows long work as a bar on stderr, when that is a terminal.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use crate::call::{Cancel, Link, Progress, Result};

/// Work that ends sooner shows no bar, which would only flicker.
const DELAY: Duration = Duration::from_millis(150);

pub struct Bar {
    bar: ProgressBar,
    start: Instant,
    /// Host functions are still asked through this.
    host: Arc<dyn Link>,
}

impl Bar {
    pub fn new(host: Arc<dyn Link>) -> Self {
        Self { bar: ProgressBar::no_length(), start: Instant::now(), host }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Link for Bar {
    fn progress(&self, progress: &Progress<'_>) {
        if self.bar.is_hidden() || self.start.elapsed() < DELAY {
            return;
        }
        let total = progress.total.map(|total| total as u64);
        if self.bar.prefix() != progress.phase || self.bar.length() != total {
            let template = match total {
                Some(_) => "{prefix} {bar:30.cyan} {pos}/{len} {wide_msg}",
                None => "{prefix} {spinner:.cyan} {pos} {wide_msg}",
            };
            self.bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
            self.bar.set_prefix(progress.phase.to_owned());
            total.map_or_else(|| self.bar.unset_length(), |total| self.bar.set_length(total));
            self.bar.enable_steady_tick(Duration::from_millis(100));
        }
        self.bar.set_message(progress.message.unwrap_or_default().to_owned());
        self.bar.set_position(progress.done as u64);
    }

    fn ask(&self, function: &str, arguments: Value, cancel: &Cancel) -> Result<Value> {
        self.host.ask(function, arguments, cancel)
    }
}
