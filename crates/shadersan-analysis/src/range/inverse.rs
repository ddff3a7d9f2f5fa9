//! From the range of a result back to its operands. This is how a branch on `i / 4 + 1 < 8` bounds `i`.

use super::{Binary, Bits, Range, Span, Unary};

impl Unary {
    /// The members of `operand` that can give a member of `result`. `None` if there are none.
    pub(crate) fn operand(self, result: Range, operand: Range) -> Option<Range> {
        let span = match self {
            Self::Convert { signed } if result.width > operand.width => {
                result.view(signed).intersection(operand.view(signed))?
            }
            Self::Abs if result.is_non_negative() => Span::new(-result.arc().high, result.arc().high, 1),
            _ => return Some(operand),
        };
        operand.meet(Range::wrapped(span, operand.width))
    }
}

impl Binary {
    /// The members of `a` and of `b` that can give a member of `result`. `None` if there are none.
    pub(crate) fn operands(self, result: Range, a: Range, b: Range) -> Option<(Range, Range)> {
        let width = a.width;
        let clipped = Range::clipped;
        let both = |signed, low, high| clipped(a, signed, low, high).zip(clipped(b, signed, low, high));
        let factor = b.value().map(i128::from).filter(|&factor| factor > 0 && factor < 1 << 32 && b.is_non_negative());
        match (self, result.value(), factor) {
            (Self::Equal, Some(1), _) => a.meet(b).map(|common| (common, common)),
            (Self::Equal, Some(_), _) => a.without(b).zip(b.without(a)),
            (Self::Less { signed }, Some(holds), _) => {
                let (x, y) = (a.view(signed), b.view(signed));
                if holds == 1 {
                    clipped(a, signed, i128::MIN, y.high - 1).zip(clipped(b, signed, x.low + 1, i128::MAX))
                } else {
                    clipped(a, signed, y.low, i128::MAX).zip(clipped(b, signed, i128::MIN, x.high))
                }
            }
            (Self::Add, ..) => a.meet(Self::Subtract.apply(result, b)).zip(b.meet(Self::Subtract.apply(result, a))),
            (Self::Subtract, ..) => a.meet(Self::Add.apply(result, b)).zip(b.meet(Self::Subtract.apply(a, result))),
            (Self::Xor, ..) => a.meet(Self::Xor.apply(result, b)).zip(b.meet(Self::Xor.apply(result, a))),
            (Self::Multiply, _, Some(factor)) => {
                let signed = a.arc().low < 0;
                let (x, product, (least, greatest)) =
                    (a.view(signed), result.view(signed), Range::extremes(width, signed));
                if x.low * factor < least || x.high * factor > greatest {
                    return Some((a, b));
                }
                Some((clipped(a, signed, -(-product.low).div_euclid(factor), product.high.div_euclid(factor))?, b))
            }
            (Self::Divide { signed }, _, Some(factor)) => {
                let Span { low, high, .. } = result.view(signed);
                let low = if low > 0 { low * factor } else { (low - 1) * factor + 1 };
                Some((clipped(a, signed, low, (high + 1) * factor - 1)?, b))
            }
            (Self::Remainder { signed: false }, Some(rest), Some(factor)) => {
                let all = Span::new(rest.into(), Range::extremes(width, false).1, factor);
                Some((a.meet(Range::wrapped(all, width))?, b))
            }
            (Self::And, ..) => {
                let Bits { zeros, ones } = result.known_bits();
                let given = |own: Range, other: Range| {
                    own.meet(Range::from_bits(Bits { zeros: zeros & other.known_bits().ones & !ones, ones }, width))
                };
                given(a, b).zip(given(b, a))
            }
            (Self::Or, ..) => both(false, 0, result.view(false).high),
            (Self::Max { signed }, ..) => both(signed, i128::MIN, result.view(signed).high),
            (Self::Min { signed }, ..) => both(signed, result.view(signed).low, i128::MAX),
            _ => Some((a, b)),
        }
    }
}

impl Range {
    /// The members that read as `low..=high`.
    #[inline]
    pub(crate) fn clipped(self, signed: bool, low: i128, high: i128) -> Option<Self> {
        let (own, (least, greatest)) = (self.view(signed), Self::extremes(self.width, signed));
        if low <= own.low && own.high <= high {
            return Some(self);
        }
        self.meet(Self::wrapped(Span::between(low.max(least), high.min(greatest))?, self.width))
    }

    /// The members that can differ from one of `other`.
    pub(crate) fn without(self, other: Self) -> Option<Self> {
        let Some(value) = other.value().map(i128::from) else { return Some(self) };
        self.meet(Self::between(value + 1, value + (1 << self.width) - 1, self.width))
    }
}
