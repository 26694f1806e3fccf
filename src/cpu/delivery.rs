//! From the channels that generated code fills to the form that an output has.

use crate::compiler::ir::{Element, Output, Reduction};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// Whether the output's one channel is the output itself.
pub fn is_stored_in_place(output: &Output) -> bool {
    output.width == 1 && output.element.size() >= 4 && output.reduce.is_none()
}

/// The size of a cell in a channel.
pub fn lane_bytes(output: &Output) -> usize {
    output.element.size().max(4)
}

/// `channel` gives the bytes of each of the output's channels, for as many cells as `destination` has.
pub fn interleave<'a>(output: &Output, destination: &mut [u8], channel: impl Fn(usize) -> &'a [u8]) {
    // The baseline of x86-64 has no byte shuffles, so the same loops are also compiled for AVX2.
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<'a>(output: &Output, destination: &mut [u8], channel: impl Fn(usize) -> &'a [u8]) {
            by_element(output, destination, channel)
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(output, destination, channel) };
    }
    by_element(output, destination, channel)
}

#[inline(always)]
fn by_element<'a>(output: &Output, destination: &mut [u8], channel: impl Fn(usize) -> &'a [u8]) {
    match output.element.size() {
        1 => by_width(output.width, destination, channel, |word: u32| word as u8),
        2 => by_width(output.width, destination, channel, |word: u32| word as u16),
        4 => by_width(output.width, destination, channel, |word: u32| word),
        _ => by_width(output.width, destination, channel, |double: u64| double),
    }
}

#[inline(always)]
fn by_width<'a, Lane: Pod, Item: Pod>(
    width: usize,
    destination: &mut [u8],
    channel: impl Fn(usize) -> &'a [u8],
    convert: impl Fn(Lane) -> Item,
) {
    let (destination, channel) = (cast_slice_mut(destination), |index| cast_slice(channel(index)));
    match width {
        1 => weave::<_, _, 1>(destination, std::array::from_fn(channel), convert),
        2 => weave::<_, _, 2>(destination, std::array::from_fn(channel), convert),
        3 => weave::<_, _, 3>(destination, std::array::from_fn(channel), convert),
        4 => weave::<_, _, 4>(destination, std::array::from_fn(channel), convert),
        _ => {
            for position in 0..width {
                let items = destination[position..].iter_mut().step_by(width);
                items.zip(channel(position)).for_each(|(item, lane)| *item = convert(*lane));
            }
        }
    }
}

#[inline(always)]
fn weave<Lane: Copy, Item, const WIDTH: usize>(
    destination: &mut [Item],
    channels: [&[Lane]; WIDTH],
    convert: impl Fn(Lane) -> Item,
) {
    let cells = destination.as_chunks_mut::<WIDTH>().0;
    let channels = channels.map(|channel| &channel[..cells.len()]);
    for (index, cell) in cells.iter_mut().enumerate() {
        *cell = channels.map(|channel| convert(channel[index]));
    }
}

/// In doubles, and in an order that depends only on the count of cells.
pub fn reduce(reduction: Reduction, element: Element, channel: &[u8]) -> f64 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(reduction: Reduction, element: Element, channel: &[u8]) -> f64 {
            reduce_floats(reduction, element, channel)
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(reduction, element, channel) };
    }
    reduce_floats(reduction, element, channel)
}

#[inline(always)]
fn reduce_floats(reduction: Reduction, element: Element, channel: &[u8]) -> f64 {
    match element {
        Element::F64 => by_reduction::<f64>(reduction, cast_slice(channel)),
        _ => by_reduction::<f32>(reduction, cast_slice(channel)),
    }
}

/// Each arm has its operation as a constant, so that its loop is vectorised.
#[inline(always)]
fn by_reduction<Lane: Pod + Into<f64>>(reduction: Reduction, cells: &[Lane]) -> f64 {
    let identity = reduction.identity();
    match reduction {
        Reduction::Sum => fold(cells, identity, |a, b| Reduction::Sum.combine(a, b)),
        Reduction::Min => fold(cells, identity, |a, b| Reduction::Min.combine(a, b)),
        Reduction::Max => fold(cells, identity, |a, b| Reduction::Max.combine(a, b)),
    }
}

#[inline(always)]
fn fold<Lane: Copy + Into<f64>>(cells: &[Lane], identity: f64, combine: impl Fn(f64, f64) -> f64) -> f64 {
    /// Enough separate outcomes that no operation waits for the one before.
    const PARTS: usize = 32;
    let (chunks, rest) = cells.as_chunks::<PARTS>();
    let mut parts = [identity; PARTS];
    for chunk in chunks {
        for (part, cell) in parts.iter_mut().zip(chunk) {
            *part = combine(*part, (*cell).into());
        }
    }
    // If it saw the tree below, LLVM would make the loop above with vectors of two.
    let mut parts = std::hint::black_box(parts);
    for half in [16, 8, 4, 2, 1] {
        for index in 0..half {
            parts[index] = combine(parts[index], parts[index + half]);
        }
    }
    rest.iter().fold(parts[0], |all, cell| combine(all, (*cell).into()))
}
