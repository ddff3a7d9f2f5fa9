//! Sets of integers of 1 to 64 bits, and what each operation does to them.
//!
//! A [`Range`] is an arc on the circle of bit patterns, with a stride and with known bits. Signedness belongs to
//! operations and not to values: `-1..=62` is one arc, and so is `0..=0xffff_fffe`.
//!
//! Every function here returns a superset of the true results. Where Vulkan leaves a result undefined, that is every
//! bit pattern.

mod inverse;
mod span;
#[cfg(test)]
mod tests;
mod transfer;

use shadersan_spirv::mask;

pub(crate) use self::span::{Span, gcd, modulo};
pub(crate) use self::transfer::{Binary, Unary};

/// A set of bit patterns that is not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    /// The arc of its members, modulo `2^width`. It starts at a signed number, and goes less than once round.
    low: i64,
    extent: u64,
    stride: u64,
    /// Bits that are known, besides those that follow from the arc.
    bits: Bits,
    width: u32,
}

/// The bits that are 0 in every member, and those that are 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Bits {
    zeros: u64,
    ones: u64,
}

impl Range {
    pub(crate) fn full(width: u32) -> Self {
        Self { low: 0, extent: mask(width), stride: 1, bits: Bits::default(), width }
    }

    pub(crate) fn exact(value: u64, width: u32) -> Self {
        Self::wrapped(Span::exact(value.into()), width)
    }

    pub(crate) fn truth(value: bool) -> Self {
        Self::exact(value.into(), 1)
    }

    /// `low..=high`, where `low` is not above `high`.
    pub(crate) fn between(low: impl Into<i128>, high: impl Into<i128>, width: u32) -> Self {
        Self::wrapped(Span::new(low.into(), high.into(), 1), width)
    }

    /// The low bits of some integers.
    pub(crate) fn wrapped(span: Span, width: u32) -> Self {
        let (turn, half) = (1i128 << width, 1i128 << (width - 1));
        let arc = if span.extent() >= turn {
            circle(span, 0, width)
        } else {
            span.shifted(((span.low + half) & (turn - 1)) - half - span.low)
        };
        Self {
            low: arc.low as i64,
            extent: arc.extent() as u64,
            stride: arc.stride as u64,
            bits: Bits::default(),
            width,
        }
    }

    fn from_bits(bits: Bits, width: u32) -> Self {
        let bits = Bits { zeros: bits.zeros & mask(width), ones: bits.ones & mask(width) };
        let unknown = mask(width) & !(bits.zeros | bits.ones);
        let span = Span::new(bits.ones.into(), (bits.ones | unknown).into(), 1 << unknown.trailing_zeros());
        Self { bits, ..Self::wrapped(span, width) }
    }

    /// The least and the greatest number of a width.
    pub(crate) fn extremes(width: u32, signed: bool) -> (i128, i128) {
        let low = if signed { -(1 << (width - 1)) } else { 0 };
        (low, low + i128::from(mask(width)))
    }

    pub(crate) fn width(self) -> u32 {
        self.width
    }

    /// Integers that the members are congruent to.
    pub(crate) fn arc(self) -> Span {
        Span { low: self.low.into(), high: i128::from(self.low) + i128::from(self.extent), stride: self.stride.into() }
    }

    /// The only member.
    pub(crate) fn value(self) -> Option<u64> {
        (self.stride == 0).then_some(self.low as u64 & mask(self.width))
    }

    /// The members as signed or unsigned numbers, unless the arc passes from the greatest of those to the least.
    pub(crate) fn unbroken(self, signed: bool) -> Option<Span> {
        let (least, greatest) = Self::extremes(self.width, signed);
        let span = if self.arc().low < least { self.arc().shifted(1 << self.width) } else { self.arc() };
        (span.high <= greatest).then_some(span)
    }

    /// The members as signed or unsigned numbers.
    pub(crate) fn view(self, signed: bool) -> Span {
        self.unbroken(signed).unwrap_or_else(|| circle(self.arc(), Self::extremes(self.width, signed).0, self.width))
    }

    /// Whether the members read the same signed and unsigned.
    pub(crate) fn is_non_negative(self) -> bool {
        self.arc().low >= 0 && self.arc().high < 1 << (self.width - 1)
    }

    fn known_bits(self) -> Bits {
        let Span { low, high, .. } = self.view(false);
        let leading = !u64::MAX.unbounded_shr(((low ^ high) as u64).leading_zeros());
        let trailing = !u64::MAX.unbounded_shl(self.arc().stride.trailing_zeros());
        let (known, low) = ((leading | trailing) & mask(self.width), low as u64);
        Bits { zeros: self.bits.zeros | (known & !low), ones: self.bits.ones | (known & low) }
    }

    /// At least the members of both.
    pub(crate) fn join(self, other: Self) -> Self {
        let turn = 1i128 << self.width;
        let (first, second) =
            if self.arc().low <= other.arc().low { (self.arc(), other.arc()) } else { (other.arc(), self.arc()) };
        let (direct, around) = (first.hull(second), second.hull(first.shifted(turn)));
        let mut joined = Self::wrapped(if around.extent() < direct.extent() { around } else { direct }, self.width);
        if self.bits != Bits::default() || other.bits != Bits::default() {
            let (a, b) = (self.known_bits(), other.known_bits());
            joined.bits = Bits { zeros: a.zeros & b.zeros, ones: a.ones & b.ones };
        }
        joined
    }

    /// At least the common members. `None` if there are none.
    #[inline(always)]
    pub(crate) fn meet(self, other: Self) -> Option<Self> {
        if other == Self::full(other.width) { Some(self) } else { self.meet_part(other) }
    }

    fn meet_part(self, other: Self) -> Option<Self> {
        let bits = Bits { zeros: self.bits.zeros | other.bits.zeros, ones: self.bits.ones | other.bits.ones };
        let turn = 1i128 << self.width;
        let is_full = |range: Self| range.stride == 1 && range.extent == mask(range.width);
        let common = if is_full(other)
            || (self.low, self.extent, self.stride) == (other.low, other.extent, other.stride)
        {
            self
        } else if is_full(self) {
            other
        } else {
            let pieces = [0, -turn, turn].into_iter().filter_map(|by| self.arc().intersection(other.arc().shifted(by)));
            pieces.map(|piece| Self::wrapped(piece, self.width)).reduce(Self::join)?
        };
        let clashes = common.value().is_some_and(|value| value & bits.zeros != 0 || !value & bits.ones != 0);
        (bits.zeros & bits.ones == 0 && !clashes).then_some(Self { bits, ..common })
    }

    /// Whether every member of `other` is certainly one of these.
    pub(crate) fn contains(self, other: Self) -> bool {
        let (turn, stride) = (1i128 << self.width, self.arc().stride);
        let offset = (other.arc().low - self.arc().low) & (turn - 1);
        let is_inside = offset + other.arc().extent() <= self.arc().extent() || self.arc().extent() + stride == turn;
        let is_aligned = stride <= 1 || (modulo(offset, stride) == 0 && modulo(other.arc().stride, stride) == 0);
        let bits = if self.bits == Bits::default() { self.bits } else { other.known_bits() };
        is_inside && is_aligned && self.bits.zeros & !bits.zeros == 0 && self.bits.ones & !bits.ones == 0
    }

    /// At least the members of both. An end that has to move goes on to the nearest natural limit: an end of `hint`,
    /// or of the signed or unsigned numbers. With `is_late`, a stride that has to change is given up.
    pub(crate) fn widen(self, other: Self, hint: Self, is_late: bool) -> Self {
        let (turn, joined) = (1i128 << self.width, self.join(other).arc());
        let stride = if is_late && joined.stride != self.arc().stride { 1 } else { joined.stride.max(1) };
        let reach = |old: i128, new: i128, direction: i128, limits: [i128; 3]| {
            let distances = limits.map(|limit| (direction * (limit - new)) & (turn - 1));
            let nearest = distances.into_iter().min().filter(|_| (old - new) & (turn - 1) != 0).unwrap_or(0);
            new + direction * (nearest - modulo(nearest, stride))
        };
        let low = reach(self.arc().low, joined.low, -1, [hint.arc().low, 0, turn / 2]);
        let high = reach(self.arc().high, joined.high, 1, [hint.arc().high, -1, turn / 2 - 1]);
        Self::wrapped(Span::new(low, high, stride), self.width)
    }
}

/// The integers of one turn from `start` that keep the low bits which all of `span` share.
fn circle(span: Span, start: i128, width: u32) -> Span {
    let stride = 1i128 << span.stride.trailing_zeros().min(width);
    let low = start + ((span.low - start) & (stride - 1));
    Span::new(low, low + (1 << width) - stride, stride)
}
