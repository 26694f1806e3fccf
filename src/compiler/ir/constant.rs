use super::{Element, Scalar};
use std::fmt;

/// A value of any scalar type. It is kept as bits, so that NaN payloads and -0 stay distinct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Constant {
    pub scalar: Scalar,
    pub bits: u64,
}

impl Constant {
    /// `number` converted to `scalar` as JavaScript's typed arrays would convert it.
    #[inline]
    pub fn of(scalar: Scalar, number: f64) -> Self {
        let bits = match scalar {
            Scalar::Bool => u64::from(number != 0.0),
            Scalar::I32 if number.abs() < 9e18 => u64::from(number as i64 as u32),
            Scalar::I32 => u64::from((number % 4294967296.0) as i64 as u32),
            Scalar::F32 => u64::from((number as f32).to_bits()),
            Scalar::F64 => number.to_bits(),
        };
        Constant { scalar, bits }
    }

    /// Element `index` of a buffer.
    pub fn read(element: Element, bytes: &[u8], index: usize) -> Self {
        let mut word = [0; 8];
        word[..element.size()].copy_from_slice(&bytes[index * element.size()..][..element.size()]);
        let bits = u64::from_le_bytes(word);
        match element {
            Element::I8 => i32::from(bits as i8).into(),
            Element::I16 => i32::from(bits as i16).into(),
            _ => Constant { scalar: element.scalar(), bits },
        }
    }

    pub fn int(self) -> i32 {
        self.bits as i32
    }

    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    /// Whether this is a power of two, of either sign, whose reciprocal is a normal float32.
    pub fn is_power_of_two(self) -> bool {
        self.number().to_bits() << 12 == 0 && (1e-30..1e30).contains(&self.number().abs())
    }

    pub fn number(self) -> f64 {
        match self.scalar {
            Scalar::Bool | Scalar::I32 => f64::from(self.int()),
            Scalar::F32 => f64::from(f32::from_bits(self.bits as u32)),
            Scalar::F64 => f64::from_bits(self.bits),
        }
    }
}

impl From<bool> for Constant {
    fn from(value: bool) -> Self {
        Constant { scalar: Scalar::Bool, bits: u64::from(value) }
    }
}

impl From<i32> for Constant {
    fn from(value: i32) -> Self {
        Constant { scalar: Scalar::I32, bits: u64::from(value as u32) }
    }
}

impl From<f64> for Constant {
    fn from(value: f64) -> Self {
        Constant::of(Scalar::F64, value)
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Bool => write!(f, "{}", self.is_true()),
            Scalar::I32 => write!(f, "{}", self.int()),
            // The math library has bit masks that are NaNs, and differ.
            _ if self.number().is_nan() => {
                write!(f, "{:#x}{}", self.bits, if self.scalar == Scalar::F32 { "_f" } else { "" })
            }
            Scalar::F32 => write!(f, "{:?}f", self.number() as f32),
            Scalar::F64 => write!(f, "{:?}", self.number()),
        }
    }
}
