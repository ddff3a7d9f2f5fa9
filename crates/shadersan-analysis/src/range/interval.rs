//! Intervals of unsigned bit patterns, and what each operation makes of them.
//!
//! Arithmetic wraps. An operation that is undefined for some of its inputs gives the full interval. Signed operations
//! are followed only as far as their operands are not negative.

use shadersan_spirv::mask;

/// The values `low..=high` of an integer with `width` bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub low: u64,
    pub high: u64,
    pub width: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Min,
    Max,
}

/// How a value stands to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    GreaterOrEqual,
    Greater,
}

impl Relation {
    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::GreaterOrEqual => Self::Less,
            Self::Greater => Self::LessOrEqual,
        }
    }

    /// The relation with its two sides exchanged.
    pub(crate) fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Greater => Self::Less,
            same => same,
        }
    }
}

impl Interval {
    pub(crate) fn full(width: u32) -> Self {
        Self { low: 0, high: mask(width), width }
    }

    pub(crate) fn non_negative(width: u32) -> Self {
        Self { low: 0, high: mask(width) >> 1, width }
    }

    pub(crate) fn exact(value: u64, width: u32) -> Self {
        Self::wrapped(value.into(), value.into(), width)
    }

    /// The low bits of the numbers `low..=high`.
    pub(crate) fn wrapped(low: u128, high: u128, width: u32) -> Self {
        if low >> width != high >> width {
            return Self::full(width);
        }
        Self { low: low as u64 & mask(width), high: high as u64 & mask(width), width }
    }

    pub(crate) fn is_non_negative(self) -> bool {
        self.high <= mask(self.width) >> 1
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high), ..self }
    }

    pub(crate) fn convert(self, width: u32, signed: bool) -> Self {
        if signed && width > self.width && !self.is_non_negative() {
            return Self::full(width);
        }
        Self::wrapped(self.low.into(), self.high.into(), width)
    }

    pub(crate) fn binary(self, op: Binary, signed: bool, other: Self) -> Self {
        let full = Self::full(self.width);
        if signed && !(self.is_non_negative() && other.is_non_negative()) {
            // One side that is not negative is enough to keep a maximum so.
            let floor = [self, other].into_iter().find(|side| side.is_non_negative() && matches!(op, Binary::Max));
            return floor.map_or(full, |floor| Self { low: floor.low, ..Self::non_negative(self.width) });
        }
        let [a, b, c, d] = [self.low, self.high, other.low, other.high].map(u128::from);
        let modulus = 1 << self.width;
        let all_bits = (b.max(d) + 1).next_power_of_two() - 1;
        let (low, high) = match op {
            Binary::Divide | Binary::Remainder if c == 0 => return full,
            Binary::ShiftLeft | Binary::ShiftRight if d >= self.width.into() => return full,
            Binary::Subtract if d > modulus => return full,
            Binary::Add => (a + c, b + d),
            Binary::Subtract => (modulus + a - d, modulus + b - c),
            Binary::Multiply => (a * c, b * d),
            Binary::Divide => (a / d, b / c),
            Binary::Remainder => (0, b.min(d - 1)),
            Binary::ShiftLeft => (a << c, b << d),
            Binary::ShiftRight => (a >> d, b >> c),
            Binary::And => (0, b.min(d)),
            Binary::Or => (a.max(c), all_bits.min(b + d)),
            Binary::Xor => (0, all_bits.min(b + d)),
            Binary::Min => (a.min(c), b.min(d)),
            Binary::Max => (a.max(c), b.max(d)),
        };
        Self::wrapped(low, high, self.width)
    }

    /// What is left of this interval where it stands in `relation` to some value of `other`.
    pub(crate) fn given(self, relation: Relation, signed: bool, other: Self) -> Self {
        let all = if signed { Self::non_negative(self.width) } else { Self::full(self.width) };
        let (low, high) = match relation {
            Relation::Equal => (other.low, other.high),
            Relation::NotEqual if other.low == other.high && other.low == self.low => {
                (self.low.saturating_add(1), self.high)
            }
            // A negative value is less than any that is not, though its bit pattern is greater.
            Relation::Less | Relation::LessOrEqual if !all.contains(self) => return self,
            Relation::Less => (0, other.high.min(all.high).saturating_sub(1)),
            Relation::LessOrEqual => (0, other.high),
            Relation::GreaterOrEqual if all.contains(other) => (other.low, all.high),
            Relation::Greater if all.contains(other) => (other.low.saturating_add(1), all.high),
            _ => return self,
        };
        let narrowed = Self { low: low.max(self.low), high: high.min(self.high), ..self };
        if narrowed.low <= narrowed.high { narrowed } else { self }
    }
}

#[cfg(test)]
mod tests {
    use shadersan_spirv::sign_extend;

    use super::*;

    const WIDTH: u32 = 4;

    /// Every interval, with each of its values.
    fn samples() -> Vec<(Interval, u64)> {
        let intervals = (0..16).flat_map(|low| (low..16).map(move |high| Interval { low, high, width: WIDTH }));
        intervals.flat_map(|interval| (interval.low..=interval.high).map(move |value| (interval, value))).collect()
    }

    fn number(bits: u64, signed: bool) -> i64 {
        if signed { sign_extend(bits, WIDTH) } else { bits as i64 }
    }

    fn for_all_pairs(check: impl Fn(bool, (Interval, u64), (Interval, u64))) {
        let samples = samples();
        for signed in [false, true] {
            samples.iter().for_each(|&a| samples.iter().for_each(|&b| check(signed, a, b)));
        }
    }

    #[test]
    fn operations_hold_every_result() {
        type Reference = fn(i64, i64) -> Option<i64>;
        let operations: [(Binary, Reference); 12] = [
            (Binary::Add, |a, b| Some(a + b)),
            (Binary::Subtract, |a, b| Some(a - b)),
            (Binary::Multiply, |a, b| Some(a * b)),
            (Binary::Divide, i64::checked_div),
            (Binary::Remainder, i64::checked_rem),
            (Binary::ShiftLeft, |a, b| (0..4).contains(&b).then(|| a << b)),
            (Binary::ShiftRight, |a, b| (0..4).contains(&b).then(|| a >> b)),
            (Binary::And, |a, b| Some(a & b)),
            (Binary::Or, |a, b| Some(a | b)),
            (Binary::Xor, |a, b| Some(a ^ b)),
            (Binary::Min, |a, b| Some(a.min(b))),
            (Binary::Max, |a, b| Some(a.max(b))),
        ];
        for_all_pairs(|signed, (left, a), (right, b)| {
            for (op, reference) in operations {
                let result = reference(number(a, signed), number(b, signed));
                let needed = result.map_or(Interval::full(WIDTH), |result| Interval::exact(result as u64, WIDTH));
                assert!(left.binary(op, signed, right).contains(needed), "{op:?} {signed} {left:?} {right:?}");
            }
        });
    }

    #[test]
    fn guards_keep_every_value_that_passes() {
        for_all_pairs(|signed, (left, a), (right, b)| {
            let (x, y) = (number(a, signed), number(b, signed));
            for (relation, holds) in
                [(Relation::Less, x < y), (Relation::LessOrEqual, x <= y), (Relation::Equal, x == y)]
            {
                let relation = if holds { relation } else { relation.negated() };
                assert!(left.given(relation, signed, right).contains(Interval::exact(a, WIDTH)));
                assert!(right.given(relation.mirrored(), signed, left).contains(Interval::exact(b, WIDTH)));
            }
        });
    }

    #[test]
    fn conversions_hold_every_result() {
        for (interval, value) in samples() {
            for (width, signed) in [(2, false), (2, true), (64, false), (64, true)] {
                let result = Interval::exact(number(value, signed) as u64, width);
                assert!(interval.convert(width, signed).contains(result));
            }
        }
    }
}
