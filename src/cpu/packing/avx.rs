//! Packs a panel eight lanes at a time.

use super::Request;
use std::arch::asm;
use std::arch::x86_64::*;

/// Gives how many iterations it has packed.
///
/// # Safety
/// Every element that `request` names must lie in `source`.
#[target_feature(enable = "avx")]
pub unsafe fn copy(request: &Request, source: *const u32, panel: &mut [u32]) -> usize {
    let panel = bytemuck::cast_slice_mut(panel);
    let first = source.wrapping_add(request.offset as usize);
    // SAFETY: passed on to the caller.
    unsafe {
        match (request.by_lane, request.by_iteration) {
            (1, _) => copy_rows(request, first, panel),
            (_, 1) => transpose(request, first, panel),
            _ => 0,
        }
    }
}

// The loads are in assembly, since Rust has no vector load that allows for another thread's writes to a SharedArrayBuffer.

/// # Safety
/// Eight elements must be readable.
#[inline]
#[target_feature(enable = "avx")]
unsafe fn load_eight(from: *const u32) -> __m256 {
    let eight;
    // SAFETY: passed on to the caller.
    unsafe { asm!("vmovups {}, [{}]", out(ymm_reg) eight, in(reg) from, options(readonly, nostack, preserves_flags)) };
    eight
}

/// Four elements of each of eight rows. Rows 0 to 3 are the lower halves, and 4 to 7 the upper.
///
/// # Safety
/// They must all be readable.
#[inline]
#[target_feature(enable = "avx")]
unsafe fn load_rows(first: *const u32, pitch: isize) -> [__m256; 4] {
    let (a, b, c, d);
    // SAFETY: passed on to the caller.
    unsafe {
        asm!(
            "vmovups {a:x}, [{lower}]",
            "vmovups {b:x}, [{lower} + 4 * {pitch}]",
            "vmovups {c:x}, [{lower} + 8 * {pitch}]",
            "vmovups {d:x}, [{lower} + 4 * {three}]",
            "vinsertf128 {a}, {a}, [{upper}], 1",
            "vinsertf128 {b}, {b}, [{upper} + 4 * {pitch}], 1",
            "vinsertf128 {c}, {c}, [{upper} + 8 * {pitch}], 1",
            "vinsertf128 {d}, {d}, [{upper} + 4 * {three}], 1",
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
#[target_feature(enable = "avx")]
unsafe fn copy_rows(request: &Request, first: *const u32, panel: &mut [__m256]) -> usize {
    /// The processor does not prefetch across pages, and each iteration may be in another.
    const ITERATIONS_AHEAD: isize = 12;
    let pitch = request.by_iteration as isize;
    for (iteration, eights) in panel.chunks_exact_mut(request.lanes as usize / 8).enumerate() {
        for (index, eight) in eights.iter_mut().enumerate() {
            let from = first.wrapping_offset(iteration as isize * pitch).wrapping_add(8 * index);
            _mm_prefetch::<_MM_HINT_T1>(from.wrapping_offset(ITERATIONS_AHEAD * pitch + 7).cast());
            // SAFETY: these are eight lanes of the request.
            *eight = unsafe { load_eight(from) };
        }
    }
    request.iterations as usize
}

/// Goes along eight lanes' rows at a time, and meanwhile fetches what will be packed later.
///
/// # Safety
/// As for `copy_rows`.
#[target_feature(enable = "avx")]
unsafe fn transpose(request: &Request, first: *const u32, panel: &mut [__m256]) -> usize {
    /// This many iterations at a time, so that their part of the panel stays in the first cache.
    const RUN: usize = 32;
    /// In elements. What is fetched further ahead would leave the second cache again before its use.
    const FURTHEST: usize = 64 << 10;
    let (groups, pitch) = (request.lanes as usize / 8, request.by_lane as isize);
    let next_step = request.lanes as isize * pitch;
    let ahead = if next_step.unsigned_abs() <= FURTHEST { next_step } else { 4 * RUN as isize };
    let iterations = request.iterations as usize / 4 * 4;
    for run in (0..iterations).step_by(RUN) {
        for group in 0..groups {
            let mut from = first.wrapping_offset(8 * group as isize * pitch).wrapping_add(run);
            let mut later = from.wrapping_offset(ahead);
            let mut to = run * groups + group;
            for _ in 0..RUN.min(iterations - run) / 4 {
                // A run has two lines in each of eight rows, and each piece of it fetches for one row.
                _mm_prefetch::<_MM_HINT_T1>(later.cast());
                _mm_prefetch::<_MM_HINT_T1>(later.wrapping_add(RUN / 2).cast());
                later = later.wrapping_offset(pitch);
                // SAFETY: these are four iterations of eight lanes of the request.
                let [a, b, c, d] = unsafe { load_rows(from, pitch) };
                let (ab_early, ab_late) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
                let (cd_early, cd_late) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
                let four = &mut panel[to..][..3 * groups + 1];
                four[0] = _mm256_shuffle_ps::<0b01_00_01_00>(ab_early, cd_early);
                four[groups] = _mm256_shuffle_ps::<0b11_10_11_10>(ab_early, cd_early);
                four[2 * groups] = _mm256_shuffle_ps::<0b01_00_01_00>(ab_late, cd_late);
                four[3 * groups] = _mm256_shuffle_ps::<0b11_10_11_10>(ab_late, cd_late);
                (from, to) = (from.wrapping_add(4), to + 4 * groups);
            }
        }
    }
    iterations
}
