//! Images: reading a pixel of any layout as RGBA from 0 to 1, and packing the colour that a cell gives.

use super::Emitter;
use super::faults::Outcome;
use super::results::from_element;
use super::values::Val;
use crate::compiler::ColorDepth;
use crate::compiler::front::problems::Problem;
use crate::compiler::ir::{BufferId, Element, Op, Term};

const ALPHA: i32 = 3;

impl<'a> Emitter<'a> {
    /// `indices` end with the row, the column and one of RGBA's channels. The image stores `channels`
    /// of them: 1 is grey, 2 is grey and alpha, and 3 is RGB.
    pub(super) fn load_channel(&self, buffer: BufferId, channels: usize, indices: &[Term<'a>]) -> Term<'a> {
        let b = self.b;
        let image = b.interface().buffer(buffer).clone();
        let (row_axis, channel_axis) = (indices.len() - 3, indices.len() - 1);
        let is_alpha = indices[channel_axis].eq(ALPHA);

        let mut stored_at = indices.to_vec();
        // Row 0 is the bottom in a kernel, and the top in memory.
        stored_at[row_axis] = b.extent(image.extents[row_axis]) - 1 - indices[row_axis];
        if channels < 3 {
            let is_colour = indices[channel_axis].below(ALPHA);
            stored_at[channel_axis] = is_colour.select(b.constant(0), is_alpha.select(b.constant(1), -1));
        }
        let stored = b.apply(Op::Load(buffer), &stored_at.iter().map(|index| index.value).collect::<Vec<_>>());
        let number = match image.element {
            Element::U8 => from_element(stored, image.element) / 255.0,
            Element::U16 => from_element(stored, image.element) / 65535.0,
            _ => from_element(stored, image.element),
        };
        if channels.is_multiple_of(2) {
            return number;
        }
        // An image with no alpha is opaque. Outside it, every channel still reads 0.
        let pixel_axes = indices[..channel_axis].iter().zip(&image.extents);
        let is_inside = pixel_axes.fold(b.constant(true), |all, (index, extent)| all & index.below(b.extent(*extent)));
        number.unless(is_alpha, is_inside.select(b.constant(1.0), 0.0))
    }

    /// `this.color`.
    pub(super) fn color(&mut self, arguments: &[Val<'a>]) -> Outcome<()> {
        let options = self.shapes.options;
        if !options.graphical {
            let fix = "Set `graphical: true`, or return the values.";
            return Err(Problem::new("`this.color` needs a graphical kernel", fix).into());
        }
        let mut channels = match arguments {
            [pixel] if !pixel.shape.things().is_empty() => {
                let text = format!("`this.color` cannot take {}", self.shapes.describe_shape(&pixel.shape));
                self.short_array(pixel, 3..=4, &Problem::new(text, "Pass 3 or 4 numbers, or one array of them."))?
            }
            _ => self.numbers(arguments)?,
        };
        channels.resize(channels.len().max(3), self.b.constant(0.0));
        channels.push(self.b.constant(1.0));

        let bits = options.color_depth as i32;
        let rounds_down = options.round_colors_down && options.color_depth == ColorDepth::Eight;
        let level = |channel: Term<'a>| {
            let clamped = channel.binary(Op::Greater, 0.0).binary(Op::Lesser, 1.0);
            (clamped * f64::from((1 << bits) - 1) + if rounds_down { 0.0 } else { 0.5 }).unary(Op::Truncate)
        };
        for (word, channels) in self.pixel.iter().zip(channels[..4].chunks(32 / bits as usize)) {
            let shifted = channels.iter().zip(0..).map(|(channel, position)| level(*channel) << (position * bits));
            self.b.set(*word, shifted.fold(self.b.constant(0), |word, channel| word | channel));
        }
        Ok(())
    }
}
