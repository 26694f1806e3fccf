//! What the blocks need of each kind of element.

use bytemuck::Pod;
use std::ops::{BitAnd, BitOr, Not};

/// An unsigned integer that orders as some number does.
pub trait Key:
    Pod + Ord + Send + Sync + Into<u64> + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self>
{
}

impl Key for u32 {}
impl Key for u64 {}

pub trait Number: Pod + PartialOrd + Send + Sync {
    type Key: Key;

    /// In the order of a typed array's `sort`: -0 before 0, and NaN last.
    fn key(self) -> Self::Key;

    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    fn is_truthy(self) -> bool {
        (self != Self::zeroed()) & !self.is_nan()
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Number for $integer {
            type Key = u32;

            fn key(self) -> u32 {
                (i64::from(self) - i64::from(<$integer>::MIN)) as u32
            }
        }
    )*};
}
integers!(i8, u8, i16, u16, i32, u32);

macro_rules! floats {
    ($($float:ty: $signed:ty, $key:ty);*) => {$(
        impl Number for $float {
            type Key = $key;

            /// A float's bits order as its size does. So all bits of a negative one flip, and the sign of any other.
            fn key(self) -> $key {
                let bits = self.to_bits() as $signed;
                let flips = (bits >> (<$signed>::BITS - 1)) | <$signed>::MIN;
                if self.is_nan() { <$key>::MAX } else { (bits ^ flips) as $key }
            }
        }
    )*};
}
floats!(f32: i32, u32; f64: i64, u64);

/// Calls a generic function with the Rust type of an `Element`.
macro_rules! by_element {
    ($element:expr, $function:ident($($argument:expr),*)) => {
        match $element {
            Element::I8 => $function::<i8>($($argument),*),
            Element::U8 => $function::<u8>($($argument),*),
            Element::I16 => $function::<i16>($($argument),*),
            Element::U16 => $function::<u16>($($argument),*),
            Element::I32 => $function::<i32>($($argument),*),
            Element::U32 => $function::<u32>($($argument),*),
            Element::F32 => $function::<f32>($($argument),*),
            Element::F64 => $function::<f64>($($argument),*),
        }
    };
}
pub(super) use by_element;
