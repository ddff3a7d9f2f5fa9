//! Evenly spaced integers, with no wrapping.

/// The integers `low, low + stride, ..., high`. The stride of a single number is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub low: i128,
    pub high: i128,
    pub stride: i128,
}

/// The greatest common divisor of two magnitudes.
pub(crate) fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.abs(), b.abs());
    while b > 1 && a != 1 {
        (a, b) = (b, modulo(a, b));
    }
    if b == 0 { a } else { 1 }
}

/// The remainder in `0..divisor`. Dividing 128 bits is slow, and nearly every stride is a power of two.
pub(crate) fn modulo(value: i128, divisor: i128) -> i128 {
    if divisor & (divisor - 1) == 0 { value & (divisor - 1) } else { value.rem_euclid(divisor) }
}

impl Span {
    /// `high` is lowered onto the stride. It must not be below `low`.
    pub(crate) fn new(low: i128, high: i128, stride: i128) -> Self {
        let high = if stride > 1 { high - modulo(high - low, stride) } else { high };
        Self { low, high, stride: if low == high { 0 } else { stride.max(1) } }
    }

    pub(crate) fn exact(value: i128) -> Self {
        Self { low: value, high: value, stride: 0 }
    }

    /// Every integer from `low` to `high`, if there is one.
    pub(crate) fn between(low: i128, high: i128) -> Option<Self> {
        (low <= high).then(|| Self::new(low, high, 1))
    }

    pub(crate) fn extent(self) -> i128 {
        self.high - self.low
    }

    pub(crate) fn shifted(self, by: i128) -> Self {
        Self { low: self.low + by, high: self.high + by, ..self }
    }

    pub(crate) fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high, stride: gcd(self.stride, other.stride) }
    }

    /// `None` if the products are too large to compute with.
    pub(crate) fn times(self, other: Self) -> Option<Self> {
        let (low, high) = self.corners(other)?;
        let terms = [self.stride * other.stride, self.stride * other.low, self.low * other.stride];
        Some(Self::new(low, high, terms.into_iter().fold(0, gcd)))
    }

    /// The sums of `count` members, which need not be the same one.
    pub(crate) fn repeated(self, count: Self) -> Option<Self> {
        let (low, high) = self.corners(count)?;
        Some(Self::new(low, high, gcd(self.stride, self.low * count.stride)))
    }

    fn corners(self, other: Self) -> Option<(i128, i128)> {
        let bits = |span: Self| 128 - (span.low.abs() | span.high.abs()).leading_zeros();
        if bits(self) + bits(other) > 120 {
            return None;
        }
        let [a, b, c, d] = [self.low * other.low, self.low * other.high, self.high * other.low, self.high * other.high];
        Some((a.min(b).min(c).min(d), a.max(b).max(c).max(d)))
    }

    /// The quotients by a positive number, rounded down.
    pub(crate) fn divided(self, divisor: i128) -> Self {
        let stride = if modulo(self.stride, divisor) == 0 { self.stride / divisor } else { 1 };
        Self::new(self.low.div_euclid(divisor), self.high.div_euclid(divisor), stride)
    }

    pub(crate) fn hull(self, other: Self) -> Self {
        let stride = gcd(gcd(self.stride, other.stride), self.low - other.low);
        Self { low: self.low.min(other.low), high: self.high.max(other.high), stride }
    }

    /// The members from `low` to `high`.
    pub(crate) fn clipped(self, low: i128, high: i128) -> Option<Self> {
        let (mut low, high) = (low.max(self.low), high.min(self.high));
        if self.stride > 1 {
            low += modulo(self.low - low, self.stride);
        }
        (low <= high).then(|| Self::new(low, high, self.stride))
    }

    /// At least the common members.
    pub(crate) fn intersection(self, other: Self) -> Option<Self> {
        if self.low > other.high || other.low > self.high {
            return None;
        }
        let common = gcd(self.stride, other.stride);
        if common > 1 && modulo(self.low - other.low, common) != 0 {
            return None;
        }
        let (sparse, dense) = if self.stride >= other.stride { (self, other) } else { (other, self) };
        sparse.clipped(dense.low, dense.high)
    }
}
