//! Stored pages, and how far the canvas has got through them.

use std::time::Duration;

use compute::platform::Instant;
use compute::scene::Frame;
use glam::UVec2;
use shaders::layout::Uniforms;

use super::page::Page;
use super::rasteriser::{PageId, Rasteriser};
use super::settings::RenderSettings;

/// At least this many items are drawn in every frame, however slow the device.
const MIN_ITEMS: usize = 512;

/// The pages of lines, or those of charges.
#[derive(Default)]
pub struct PageList {
    pages: Vec<StoredPage>,
    /// Items drawn in a second, as last measured.
    rate: f64,
}

struct StoredPage {
    id: PageId,
    frame: Frame,
    items: u32,
    drawn: u32,
    bytes: u64,
    /// Past the display budget, and so dropped once drawn.
    is_transient: bool,
}

impl PageList {
    pub fn add(
        &mut self,
        rasteriser: &mut dyn Rasteriser,
        page: &Page<'_>,
        frame: Frame,
        is_transient: bool,
    ) {
        let (id, items, bytes) = (rasteriser.store(page), page.items(), page.bytes());
        self.pages.push(StoredPage { id, frame, items, drawn: 0, bytes, is_transient });
    }

    pub fn clear(&mut self, rasteriser: &mut dyn Rasteriser) {
        self.pages.drain(..).for_each(|page| rasteriser.free(page.id));
    }

    /// Starts again for a cleared canvas, dropping the transient pages.
    pub fn rewind(&mut self, rasteriser: &mut dyn Rasteriser) {
        self.pages.iter_mut().for_each(|page| page.drawn = 0);
        self.drop_transient(rasteriser, |_| true);
    }

    fn drop_transient(
        &mut self,
        rasteriser: &mut dyn Rasteriser,
        when: impl Fn(&StoredPage) -> bool,
    ) {
        for page in self.pages.extract_if(.., |page| page.is_transient && when(page)) {
            rasteriser.free(page.id);
        }
    }

    pub fn id(&self, page: usize) -> PageId {
        self.pages[page].id
    }

    pub fn items(&self) -> usize {
        self.pages.iter().map(|page| page.items as usize).sum()
    }

    pub fn undrawn(&self) -> usize {
        self.pages.iter().map(|page| (page.items - page.drawn) as usize).sum()
    }

    /// How many items can be drawn in this time, going by the last that were.
    pub fn items_in(&self, time: Duration) -> usize {
        (self.rate * time.as_secs_f64()) as usize
    }

    pub fn bytes(&self) -> u64 {
        self.pages.iter().map(|page| page.bytes).sum()
    }

    pub fn transient_bytes(&self) -> u64 {
        self.pages.iter().filter(|page| page.is_transient).map(|page| page.bytes).sum()
    }

    /// Draws in order for about `time`, or everything if there is no limit. Seeds are ordered so
    /// that the first lines are a fair sample of them all.
    pub fn draw(
        &mut self,
        rasteriser: &mut dyn Rasteriser,
        settings: &RenderSettings,
        u: &Uniforms,
        time: Option<Duration>,
    ) {
        match time.filter(|_| self.undrawn() > MIN_ITEMS) {
            None => drop(self.start_drawing(rasteriser, settings, u, usize::MAX)),
            Some(time) => self.draw_for(rasteriser, settings, u, time.as_secs_f64()),
        }
        self.drop_transient(rasteriser, |page| page.drawn == page.items);
    }

    fn draw_for(
        &mut self,
        rasteriser: &mut dyn Rasteriser,
        settings: &RenderSettings,
        u: &Uniforms,
        seconds: f64,
    ) {
        // Earlier work must not count against these lines.
        rasteriser.wait();
        let mut left = seconds;
        while left > seconds / 4.0 && self.undrawn() > 0 {
            let started = Instant::now();
            let count = ((self.rate * left) as usize).max(MIN_ITEMS);
            let drawn = self.start_drawing(rasteriser, settings, u, count);
            rasteriser.wait();
            let took = started.elapsed().as_secs_f64().max(1e-6);
            // A last few lines take mostly the fixed cost of a launch, and say little of the rate.
            if drawn == count || took > left {
                self.rate = drawn as f64 / took;
            }
            left -= took;
        }
    }

    /// Returns how many items it started, which is `max_items` unless they ran out.
    fn start_drawing(
        &mut self,
        rasteriser: &mut dyn Rasteriser,
        settings: &RenderSettings,
        u: &Uniforms,
        max_items: usize,
    ) -> usize {
        let mut started = 0;
        for page in &mut self.pages {
            let count = ((page.items - page.drawn) as usize).min(max_items - started) as u32;
            if count > 0 {
                let pixel_from_local = settings.pixel_from_local(page.frame, UVec2::ZERO);
                rasteriser
                    .draw(&Uniforms { pixel_from_local, first: page.drawn, count, ..*u }, page.id);
                page.drawn += count;
                started += count as usize;
            }
        }
        started
    }
}
