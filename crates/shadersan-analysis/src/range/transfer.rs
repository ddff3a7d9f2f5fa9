//! From the ranges of operands to the range of a result.

use shadersan_spirv::mask;

use super::{Bits, Range, Span, gcd, modulo};

/// An operation on one integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    /// To another width, extending the sign or not.
    Convert {
        signed: bool,
    },
    Abs,
    Sign,
    BitCount,
    LowestBit,
    HighestBit {
        signed: bool,
    },
}

/// An operation on two integers. Those that compare give one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide {
        signed: bool,
    },
    /// Vulkan defines the signed one only where no operand is negative.
    Remainder {
        signed: bool,
    },
    /// The signed remainder that takes the divisor's sign, under the same condition.
    Modulo,
    ShiftLeft,
    ShiftRight {
        signed: bool,
    },
    And,
    Or,
    Xor,
    Min {
        signed: bool,
    },
    Max {
        signed: bool,
    },
    Equal,
    Less {
        signed: bool,
    },
}

impl Unary {
    /// `width` is that of the result.
    pub(crate) fn apply(self, operand: Range, width: u32) -> Range {
        let Bits { zeros, ones } = operand.known_bits();
        let possible = !zeros & mask(operand.width);
        let highest = |bits: i128| 127 - i128::from(bits.leading_zeros());
        let (signed, unsigned) = (operand.view(true), operand.view(false));
        match self {
            Self::Convert { .. } if width <= operand.width => {
                Range::wrapped(operand.arc(), width).with_bits(Bits { zeros, ones })
            }
            Self::Convert { signed } => Range { bits: operand.bits, ..Range::wrapped(operand.view(signed), width) },
            // The least number is its own negation, which wrapping gives.
            Self::Abs if signed.low >= 0 => Range::wrapped(signed, width),
            Self::Abs if signed.high <= 0 => Range::wrapped(signed.negated(), width),
            Self::Abs => Range::between(0, signed.high.max(-signed.low), width),
            Self::Sign => Range::between(signed.low.signum(), signed.high.signum(), width),
            Self::BitCount => Range::between(ones.count_ones(), possible.count_ones(), width),
            Self::LowestBit if possible == 0 => Range::between(-1, -1, width),
            Self::LowestBit => {
                let may_be_zero = unsigned.low == 0 && ones == 0;
                let low = if may_be_zero { -1 } else { possible.trailing_zeros().into() };
                Range::between(low, highest(possible.into()).min(ones.trailing_zeros().into()).max(low), width)
            }
            Self::HighestBit { signed: true } if signed.high < 0 => {
                Range::between(highest(!signed.high), highest(!signed.low), width)
            }
            Self::HighestBit { signed: true } if signed.low < 0 => {
                Range::between(-1, highest(signed.high.max(!signed.low)), width)
            }
            Self::HighestBit { .. } => Range::between(highest(unsigned.low), highest(unsigned.high), width),
        }
    }
}

impl Binary {
    pub(crate) fn compares(self) -> bool {
        matches!(self, Self::Equal | Self::Less { .. })
    }

    pub(crate) fn commutes(self) -> bool {
        use Binary::{Add, And, Equal, Max, Min, Multiply, Or, Xor};
        matches!(self, Add | Multiply | And | Or | Xor | Min { .. } | Max { .. } | Equal)
    }

    /// The operands have one width, except that a shift's amount may have any.
    pub(crate) fn apply(self, a: Range, b: Range) -> Range {
        let width = a.width;
        let wrapped = |span| Range::wrapped(span, width);
        let bounded = match self {
            Self::Add => Some(wrapped(a.arc().plus(b.arc()))),
            Self::Subtract => Some(wrapped(a.arc().plus(b.arc().negated()))),
            Self::Multiply => multiply(a, b),
            Self::Divide { signed } => divide(a, b, signed),
            Self::Remainder { signed: true } | Self::Modulo if !(a.is_non_negative() && b.is_non_negative()) => None,
            Self::Remainder { .. } | Self::Modulo => remainder(a.view(false), b.view(false)).map(wrapped),
            Self::ShiftLeft => powers(b, width).and_then(|powers| multiply(a, wrapped(powers))),
            Self::ShiftRight { signed: false } => powers(b, width).and_then(|powers| divide(a, wrapped(powers), false)),
            Self::ShiftRight { signed: true } => powers(b, width).map(|powers| wrapped(floored(a.view(true), powers))),
            Self::And | Self::Or | Self::Xor => Some(self.bitwise(a, b)),
            Self::Min { signed } => least(a.view(signed), b.view(signed)).map(wrapped),
            Self::Max { signed } => {
                least(a.view(signed).negated(), b.view(signed).negated()).map(|span| wrapped(span.negated()))
            }
            Self::Equal => return outcomes(a.meet(b).is_some(), a.value().is_none() || a.value() != b.value()),
            Self::Less { signed } => {
                let (a, b) = (a.view(signed), b.view(signed));
                return outcomes(a.low < b.high, a.high >= b.low);
            }
        };
        bounded.unwrap_or(Range::full(width))
    }

    fn bitwise(self, a: Range, b: Range) -> Range {
        let (p, q, width) = (a.known_bits(), b.known_bits(), a.width);
        let (x, y) = (a.view(false), b.view(false));
        let (same, different) = (p.zeros & q.zeros | p.ones & q.ones, p.zeros & q.ones | p.ones & q.zeros);
        let bits = match self {
            Self::And => Bits { zeros: p.zeros | q.zeros, ones: p.ones & q.ones },
            Self::Or => Bits { zeros: p.zeros & q.zeros, ones: p.ones | q.ones },
            _ => Bits { zeros: same, ones: different },
        };
        let span = match self {
            Self::And if y.stride == 0 && y.low & (y.low + 1) == 0 => remainder(x, y.shifted(1)),
            Self::And => Span::between(0, x.high.min(y.high)),
            // With no bit in common, both are a sum.
            _ if p.zeros | q.zeros == mask(width) => Some(x.plus(y)),
            Self::Or => Span::between(x.low.max(y.low), (x.high + y.high).min(mask(width).into())),
            _ => Span::between(0, x.high + y.high),
        };
        span.map_or(Range::full(width), |span| Range::wrapped(span, width)).with_bits(bits)
    }
}

impl Range {
    fn with_bits(self, bits: Bits) -> Self {
        self.meet(Self::from_bits(bits, self.width)).unwrap_or(self)
    }

    /// `n`, if the only member is `2^n`.
    fn exponent(self) -> Option<u32> {
        self.value().filter(|value| value.is_power_of_two()).map(u64::trailing_zeros)
    }
}

fn outcomes(may_hold: bool, may_fail: bool) -> Range {
    if may_hold && may_fail { Range::full(1) } else { Range::truth(may_hold) }
}

/// Two to the power of a shift's amounts, unless one may be too large.
fn powers(amount: Range, width: u32) -> Option<Span> {
    let Span { low, high, .. } = amount.view(false);
    (high < width.into()).then(|| Span::new(1 << low, 1 << high, 1 << low))
}

fn multiply(a: Range, b: Range) -> Option<Range> {
    if let (Some(x), Some(y)) = (a.value(), b.value()) {
        return Some(Range::exact(x.wrapping_mul(y), a.width));
    }
    let product = Range::wrapped(a.arc().times(b.arc())?, a.width);
    Some(match b.exponent() {
        Some(by) => Range { bits: Range::from_bits(a.bits.map(|bits| bits << by), a.width).bits, ..product },
        None => product,
    })
}

fn divide(a: Range, b: Range, signed: bool) -> Option<Range> {
    let (x, y) = (a.view(signed), b.view(signed));
    if x.low >= 0 && y.low > 0 {
        let quotient = Range::wrapped(floored(x, y), a.width);
        let bits = b.exponent().map(|by| a.bits.map(|bits| bits >> by));
        return Some(Range { bits: bits.unwrap_or_default(), ..quotient });
    }
    let overflows = x.low == Range::extremes(a.width, signed).0 && y.low < 0 && y.high == -1;
    if (y.low <= 0 && y.high >= 0) || overflows {
        return None;
    }
    let [p, q, r, s] = [x.low / y.low, x.low / y.high, x.high / y.low, x.high / y.high];
    Some(Range::between(p.min(q).min(r).min(s), p.max(q).max(r).max(s), a.width))
}

/// The quotients by positive numbers, rounded down.
fn floored(x: Span, y: Span) -> Span {
    if y.stride == 0 {
        return x.divided(y.low);
    }
    let (large, small) = (x.divided(y.low), x.divided(y.high));
    Span::new(large.low.min(small.low), large.high.max(small.high), 1)
}

fn remainder(x: Span, y: Span) -> Option<Span> {
    if y.low == 0 {
        None
    } else if x.high < y.low {
        Some(x)
    } else if y.stride == 0 && modulo(x.low, y.low) + x.extent() < y.low {
        Some(x.shifted(modulo(x.low, y.low) - x.low))
    } else {
        let stride = gcd(x.stride, gcd(y.low, y.stride));
        Some(Span::new(modulo(x.low, stride), x.high.min(y.high - 1), stride))
    }
}

fn least(x: Span, y: Span) -> Option<Span> {
    x.hull(y).clipped(x.low.min(y.low), x.high.min(y.high))
}

impl Bits {
    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self { zeros: change(self.zeros), ones: change(self.ones) }
    }
}
