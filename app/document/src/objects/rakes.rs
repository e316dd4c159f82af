//! Rakes, which are picked and resized as the shapes that they look like.

use compute::scene::Model;
use compute::seed::Rake;
use glam::DVec3;

use super::kind::{ObjectKind, Outline, UnitRatios, stored_in};
use super::shapes::Shapes;
use crate::document::Document;

pub struct Rakes;

impl ObjectKind for Rakes {
    stored_in!(seeding.rakes: Rake);

    fn noun(_: &Rake) -> &'static str {
        "Rake"
    }

    fn position(rake: &Rake) -> DVec3 {
        rake.at
    }

    fn set_position(rake: &mut Rake, to: DVec3) {
        rake.at = to;
    }

    fn convert(rake: &mut Rake, ratios: UnitRatios) {
        (rake.at, rake.radius) = (rake.at * ratios.length, rake.radius * ratios.length);
    }

    fn detail(rake: &Rake, _: &Document) -> String {
        format!("{} line{}", rake.lines, if rake.lines == 1 { "" } else { "s" })
    }

    fn outline(rake: &Rake, document: &Document) -> Outline {
        Shapes::outline(&rake.shape(), document)
    }

    fn handles(rake: &Rake, model: Model) -> Vec<DVec3> {
        Shapes::handles(&rake.shape(), model)
    }

    fn drag_handle(rake: &mut Rake, handle: usize, to: DVec3, model: Model) {
        let mut shape = rake.shape();
        Shapes::drag_handle(&mut shape, handle, to, model);
        (rake.axis, rake.radius) = (shape.axis, shape.form.half_size().max_element());
    }
}
