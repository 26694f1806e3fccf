//! Polynomials are derived from Taylor series, so there are no tables of coefficients to trust.

/// Chebyshev economization: drops the highest terms, folding each into the lower ones, for as
/// long as the polynomial changes by less than `tolerance` on `lo..=hi`.
pub fn economize(mut coefficients: Vec<f64>, [lo, hi]: [f64; 2], tolerance: f64) -> Vec<f64> {
    let (slope, offset) = (2.0 / (hi - lo), -(hi + lo) / (hi - lo));
    let mut chebyshev = vec![vec![1.0], vec![offset, slope]];
    for degree in 2..coefficients.len() {
        let at = |row: usize, power: usize| chebyshev[row].get(power).copied().unwrap_or(0.0);
        let next = (0..=degree)
            .map(|power| {
                2.0 * (offset * at(degree - 1, power) + slope * at(degree - 1, power.wrapping_sub(1)))
                    - at(degree - 2, power)
            })
            .collect();
        chebyshev.push(next);
    }
    let mut error = 0.0;
    while let degree @ 1.. = coefficients.len() - 1 {
        let weight = coefficients[degree] / chebyshev[degree][degree];
        error += weight.abs();
        if error > tolerance {
            break;
        }
        coefficients.pop();
        coefficients.iter_mut().zip(&chebyshev[degree]).for_each(|(coefficient, term)| *coefficient -= weight * term);
    }
    coefficients
}

pub fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}

/// 1, -1, 1, ...
pub fn alternating(n: i32) -> f64 {
    if n % 2 == 0 { 1.0 } else { -1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stays_within_the_tolerance_with_fewer_terms_than_taylor() {
        let coefficients = economize((0..20).map(|n| 1.0 / factorial(n)).collect(), [-1.0, 1.0], 1e-6);
        assert_eq!(coefficients.len(), 8);
        for x in (-100..=100).map(|step| f64::from(step) / 100.0) {
            let value = coefficients.iter().rev().fold(0.0, |sum, coefficient| sum * x + coefficient);
            assert!((value - x.exp()).abs() < 1e-6, "at {x}");
        }
    }
}
