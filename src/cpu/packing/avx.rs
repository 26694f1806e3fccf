//! Packs a panel eight lanes at a time.

use super::{Ahead, Request};
use crate::compiler::ir::Element;
use std::arch::asm;
use std::arch::x86_64::*;

/// Gives how many iterations it has packed.
///
/// # Safety
/// Every element that `request` names must lie in `source`.
#[target_feature(enable = "avx2")]
pub unsafe fn copy(request: &Request, source: *const u8, element: Element, panel: &mut [u32], ahead: Ahead) -> usize {
    let panel = bytemuck::cast_slice_mut(panel);
    let first = source.wrapping_add(request.offset as usize * element.size());
    // SAFETY: passed on to the caller.
    unsafe {
        match (request.by_lane, request.by_iteration, element) {
            (1, _, _) if element.size() >= 4 => copy_rows(request, first, element.size(), panel),
            (_, 1, Element::I8) => transpose::<1, true>(request, first, panel, ahead),
            (_, 1, Element::U8) => transpose::<1, false>(request, first, panel, ahead),
            (_, 1, Element::I16) => transpose::<2, true>(request, first, panel, ahead),
            (_, 1, Element::U16) => transpose::<2, false>(request, first, panel, ahead),
            (_, 1, Element::F64) => transpose::<8, false>(request, first, panel, ahead),
            (_, 1, _) => transpose::<4, false>(request, first, panel, ahead),
            _ => 0,
        }
    }
}

// The loads are in assembly, since Rust has no vector load that allows for another thread's writes to a SharedArrayBuffer.

/// # Safety
/// 32 bytes must be readable.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn load_vector(from: *const u8) -> __m256 {
    let vector;
    // SAFETY: passed on to the caller.
    unsafe { asm!("vmovups {}, [{}]", out(ymm_reg) vector, in(reg) from, options(readonly, nostack, preserves_flags)) };
    vector
}

/// 16 bytes of each of eight rows, which are `pitch` bytes apart. Rows 0 to 3 are the lower halves, and 4 to 7 the upper.
///
/// # Safety
/// They must all be readable.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn load_rows(first: *const u8, pitch: isize) -> [__m256; 4] {
    let (a, b, c, d);
    // SAFETY: passed on to the caller.
    unsafe {
        asm!(
            "vmovups {a:x}, [{lower}]",
            "vmovups {b:x}, [{lower} + {pitch}]",
            "vmovups {c:x}, [{lower} + 2 * {pitch}]",
            "vmovups {d:x}, [{lower} + {three}]",
            "vinsertf128 {a}, {a}, [{upper}], 1",
            "vinsertf128 {b}, {b}, [{upper} + {pitch}], 1",
            "vinsertf128 {c}, {c}, [{upper} + 2 * {pitch}], 1",
            "vinsertf128 {d}, {d}, [{upper} + {three}], 1",
            a = out(ymm_reg) a,
            b = out(ymm_reg) b,
            c = out(ymm_reg) c,
            d = out(ymm_reg) d,
            lower = in(reg) first,
            upper = in(reg) first.wrapping_offset(4 * pitch),
            pitch = in(reg) pitch,
            three = in(reg) 3 * pitch,
            options(readonly, nostack, preserves_flags),
        );
    }
    [a, b, c, d]
}

/// # Safety
/// As for `copy`, with `first` at the request's offset.
#[target_feature(enable = "avx2")]
unsafe fn copy_rows(request: &Request, first: *const u8, size: usize, panel: &mut [__m256]) -> usize {
    /// The processor does not prefetch across pages, and each iteration may be in another.
    const ITERATIONS_AHEAD: isize = 12;
    let pitch = request.by_iteration as isize * size as isize;
    for (iteration, vectors) in panel.chunks_exact_mut(request.lanes as usize * size / 32).enumerate() {
        for (index, vector) in vectors.iter_mut().enumerate() {
            let from = first.wrapping_offset(iteration as isize * pitch).wrapping_add(32 * index);
            _mm_prefetch::<_MM_HINT_T1>(from.wrapping_offset(ITERATIONS_AHEAD * pitch + 31).cast());
            // SAFETY: these are lanes of the request.
            *vector = unsafe { load_vector(from) };
        }
    }
    request.iterations as usize
}

/// Goes along eight lanes' rows at a time, and meanwhile may fetch what will be packed later. Elements have `SIZE` bytes.
///
/// # Safety
/// As for `copy_rows`.
#[target_feature(enable = "avx2")]
unsafe fn transpose<const SIZE: usize, const IS_SIGNED: bool>(
    request: &Request,
    first: *const u8,
    panel: &mut [__m256],
    ahead: Ahead,
) -> usize {
    /// This many bytes of each row at a time, so that their part of the panel stays in the first cache.
    const RUN: usize = 128;
    let (groups, pitch) = (request.lanes as usize / 8, request.by_lane as isize * SIZE as isize);
    let per_group = SIZE.div_ceil(4);
    let (bytes, per_iteration) = (request.iterations as usize * SIZE / 16 * 16, groups * per_group);
    for run in (0..bytes).step_by(RUN) {
        for group in 0..groups {
            let mut from = first.wrapping_offset(8 * group as isize * pitch).wrapping_add(run);
            let (mut later, to_next_lines) = match ahead {
                Ahead::Nothing => (from, 0),
                Ahead::Shifted(distance) => (from.wrapping_offset(distance), pitch),
                Ahead::InOrder(distance) => {
                    let fetched = 8 * (run * groups + group * RUN.min(bytes - run));
                    (first.wrapping_offset(distance).wrapping_add(fetched), RUN as isize)
                }
            };
            let mut to = run / SIZE * per_iteration + group * per_group;
            for _ in 0..RUN.min(bytes - run) / 16 {
                // A piece is 16 bytes of each of eight rows, so it fetches two lines.
                _mm_prefetch::<_MM_HINT_T1>(later.cast());
                _mm_prefetch::<_MM_HINT_T1>(later.wrapping_add(RUN / 2).cast());
                later = later.wrapping_offset(to_next_lines);
                // SAFETY: these are some iterations of eight lanes of the request.
                let rows = unsafe { load_rows(from, pitch) };
                let piece = &mut panel[to..][..(16 / SIZE - 1) * per_iteration + per_group];
                if SIZE == 8 {
                    for (iteration, halves) in columns_of_doubles(rows).iter().enumerate() {
                        piece[iteration * per_iteration..][..2].copy_from_slice(halves);
                    }
                } else {
                    let (words, per_word) = (columns_of_words(rows), 4 / SIZE);
                    for iteration in 0..16 / SIZE {
                        piece[iteration * per_iteration] =
                            widen::<SIZE, IS_SIGNED>(words[iteration / per_word], iteration % per_word);
                    }
                }
                (from, to) = (from.wrapping_add(16), to + 16 / SIZE * per_iteration);
            }
        }
    }
    bytes / SIZE
}

/// From what `load_rows` gives to the first word of every row, the second, and so on.
#[inline]
#[target_feature(enable = "avx2")]
fn columns_of_words([a, b, c, d]: [__m256; 4]) -> [__m256; 4] {
    let (ab_early, ab_late) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
    let (cd_early, cd_late) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
    [
        _mm256_shuffle_ps::<0b01_00_01_00>(ab_early, cd_early),
        _mm256_shuffle_ps::<0b11_10_11_10>(ab_early, cd_early),
        _mm256_shuffle_ps::<0b01_00_01_00>(ab_late, cd_late),
        _mm256_shuffle_ps::<0b11_10_11_10>(ab_late, cd_late),
    ]
}

/// The same for doubles, of which a column takes two vectors.
#[inline]
#[target_feature(enable = "avx2")]
fn columns_of_doubles([a, b, c, d]: [__m256; 4]) -> [[__m256; 2]; 2] {
    let early = (_mm256_shuffle_ps::<0b01_00_01_00>(a, b), _mm256_shuffle_ps::<0b01_00_01_00>(c, d));
    let late = (_mm256_shuffle_ps::<0b11_10_11_10>(a, b), _mm256_shuffle_ps::<0b11_10_11_10>(c, d));
    let halves = |(ab, cd)| [_mm256_permute2f128_ps::<0x20>(ab, cd), _mm256_permute2f128_ps::<0x31>(ab, cd)];
    [halves(early), halves(late)]
}

/// The element at `position` in each word: it is shifted to the top, and down again to extend it.
#[inline]
#[target_feature(enable = "avx2")]
fn widen<const SIZE: usize, const IS_SIGNED: bool>(words: __m256, position: usize) -> __m256 {
    let bits_above = |elements: usize| _mm_cvtsi32_si128(32 - (8 * SIZE * elements) as i32);
    let at_top = _mm256_sll_epi32(_mm256_castps_si256(words), bits_above(position + 1));
    _mm256_castsi256_ps(if IS_SIGNED {
        _mm256_sra_epi32(at_top, bits_above(1))
    } else {
        _mm256_srl_epi32(at_top, bits_above(1))
    })
}
