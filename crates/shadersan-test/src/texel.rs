//! Scalars and texels as they lie in memory.

use ash::vk;
use half::f16;
use shadersan_reflect::ScalarKind;
use shadersan_spirv::{mask, sign_extend};

/// How a number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scalar {
    pub class: Class,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Uint,
    Sint,
    Float,
    Unorm,
    Snorm,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub(crate) fn as_float(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

impl From<shadersan_reflect::Scalar> for Scalar {
    fn from(scalar: shadersan_reflect::Scalar) -> Self {
        let class = match scalar.kind {
            ScalarKind::Bool | ScalarKind::Uint => Class::Uint,
            ScalarKind::Int => Class::Sint,
            ScalarKind::Float => Class::Float,
        };
        Self { class, bits: scalar.bits }
    }
}

impl Scalar {
    pub(crate) const U32: Self = Self { class: Class::Uint, bits: 32 };
    pub(crate) const ADDRESS: Self = Self { class: Class::Uint, bits: 64 };

    /// Those that have a [name](Self::name) in Rust or WGSL.
    pub(crate) fn plain() -> impl Iterator<Item = Self> + Clone {
        let widths = |class| [8, 16, 32, 64].map(|bits| Self { class, bits });
        let all = [Class::Uint, Class::Sint, Class::Float].into_iter().flat_map(widths);
        all.filter(|it| it.class != Class::Float || it.bits > 8)
    }

    pub(crate) fn name(self) -> String {
        let prefix = match self.class {
            Class::Uint => "u",
            Class::Sint => "i",
            Class::Float => "f",
            Class::Unorm => "unorm",
            Class::Snorm => "snorm",
        };
        format!("{prefix}{}", self.bits)
    }

    pub(crate) fn bytes(self) -> usize {
        self.bits as usize / 8
    }

    /// What a shader reads it as.
    pub(crate) fn read_as(self) -> Class {
        if matches!(self.class, Class::Unorm | Class::Snorm) { Class::Float } else { self.class }
    }

    /// The least and the greatest integer that it stores.
    fn range(self) -> (i128, i128) {
        let is_signed = matches!(self.class, Class::Sint | Class::Snorm);
        let greatest = i128::from(mask(self.bits - u32::from(is_signed)));
        (if is_signed { -greatest - 1 } else { 0 }, greatest)
    }

    /// The bytes of a number, which is rounded only if this is no integer.
    pub(crate) fn encode(self, number: Number) -> Result<Vec<u8>, String> {
        let ((least, greatest), value) = (self.range(), number.as_float());
        let bits = match (self.class, number) {
            (Class::Uint | Class::Sint, Number::Integer(value)) if (least..=greatest).contains(&value) => value as u64,
            (Class::Uint | Class::Sint, _) => {
                return Err(format!("{} takes a whole number from {least} to {greatest}", self.name()));
            }
            (Class::Float, _) => match self.bits {
                16 => f16::from_f64(value).to_bits().into(),
                32 => (value as f32).to_bits().into(),
                _ => value.to_bits(),
            },
            _ if (least.signum() as f64..=1.0).contains(&value) => (value * greatest as f64).round() as i64 as u64,
            _ => return Err(format!("{} takes a number from {} to 1", self.name(), least.signum())),
        };
        let bytes = bits.to_le_bytes()[..self.bytes()].to_vec();
        if value.is_finite() && !self.decode(&bytes).as_float().is_finite() {
            return Err(format!("{value:e} is too large for {}", self.name()));
        }
        Ok(bytes)
    }

    /// The number at the start of `bytes`.
    pub(crate) fn decode(self, bytes: &[u8]) -> Number {
        let bits = bytes[..self.bytes()].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match (self.class, self.bits) {
            (Class::Uint, _) => Number::Integer(bits.into()),
            (Class::Sint, _) => Number::Integer(sign_extend(bits, self.bits).into()),
            (Class::Float, 16) => Number::Float(f16::from_bits(bits as u16).into()),
            (Class::Float, 32) => Number::Float(f32::from_bits(bits as u32).into()),
            (Class::Float, _) => Number::Float(f64::from_bits(bits)),
            (Class::Unorm, _) => Number::Float(bits as f64 * self.step()),
            (Class::Snorm, _) => Number::Float((sign_extend(bits, self.bits) as f64 * self.step()).max(-1.0)),
        }
    }

    /// The distance between two normalized values. It is 0 for the other classes.
    pub(crate) fn step(self) -> f64 {
        if self.read_as() == self.class { 0.0 } else { 1.0 / self.range().1 as f64 }
    }
}

/// A format whose channels are all alike, and come in the order red, green, blue, alpha.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Texel {
    pub format: vk::Format,
    pub scalar: Scalar,
    pub channels: usize,
}

impl Texel {
    /// Vulkan numbers the formats of each width by channels, and then by class.
    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        use {Class::*, vk::Format as F};
        const NORMALIZED: &[(Class, i32)] = &[(Unorm, 0), (Snorm, 1), (Uint, 4), (Sint, 5)];
        const HALF: &[(Class, i32)] = &[(Unorm, 0), (Snorm, 1), (Uint, 4), (Sint, 5), (Float, 6)];
        const WIDE: &[(Class, i32)] = &[(Uint, 0), (Sint, 1), (Float, 2)];
        let widths = [
            (8, NORMALIZED, [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8_UNORM, F::R8G8B8A8_UNORM]),
            (16, HALF, [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16_UNORM, F::R16G16B16A16_UNORM]),
            (32, WIDE, [F::R32_UINT, F::R32G32_UINT, F::R32G32B32_UINT, F::R32G32B32A32_UINT]),
            (64, WIDE, [F::R64_UINT, F::R64G64_UINT, F::R64G64B64_UINT, F::R64G64B64A64_UINT]),
        ];
        widths.into_iter().flat_map(|(bits, classes, firsts)| {
            (1..).zip(firsts).flat_map(move |(channels, first)| {
                classes.iter().map(move |&(class, offset)| Self {
                    format: F::from_raw(first.as_raw() + offset),
                    scalar: Scalar { class, bits },
                    channels,
                })
            })
        })
    }

    pub(crate) fn of(format: vk::Format) -> Result<Self, String> {
        let refusal = || format!("{format:?} is not supported: channels must be alike, linear and in RGBA order");
        Self::all().find(|texel| texel.format == format).ok_or_else(refusal)
    }

    pub(crate) fn bytes(self) -> usize {
        self.channels * self.scalar.bytes()
    }

    /// Its name among SPIR-V's image formats.
    pub(crate) fn spirv_name(self) -> String {
        let suffix = match self.scalar.class {
            Class::Uint => "ui",
            Class::Sint => "i",
            Class::Float => "f",
            Class::Unorm => "",
            Class::Snorm => "Snorm",
        };
        format!("{}{}{suffix}", &"Rgba"[..self.channels], self.scalar.bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_is_what_its_name_says() {
        for Texel { format, scalar, channels } in Texel::all() {
            let layout: String = "RGBA"[..channels].chars().map(|it| format!("{it}{}", scalar.bits)).collect();
            let class = format!("{:?}", scalar.class).to_uppercase().replace("FLOAT", "SFLOAT");
            assert_eq!(format!("{format:?}"), format!("{layout}_{class}"));
        }
    }

    #[test]
    fn integers_keep_their_extremes_and_refuse_what_lies_beyond() {
        for scalar in Scalar::plain().filter(|it| it.class != Class::Float) {
            let (least, greatest) = scalar.range();
            assert_eq!(greatest - least + 1, 1 << scalar.bits);
            for number in [least, greatest].map(Number::Integer) {
                assert_eq!(scalar.decode(&scalar.encode(number).unwrap()), number);
            }
            assert!([least - 1, greatest + 1].iter().all(|&it| scalar.encode(Number::Integer(it)).is_err()));
        }
    }
}
