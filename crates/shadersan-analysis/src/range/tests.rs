//! Every transfer function against plain arithmetic: for all ranges of 3 bits, and for samples of the real widths.

use proptest::prelude::*;
use shadersan_spirv::sign_extend;

use super::*;

const WIDTH: u32 = 3;

fn unary_operations() -> Vec<Unary> {
    let signed = [false, true].map(|signed| [Unary::Convert { signed }, Unary::HighestBit { signed }]);
    [signed.as_flattened(), &[Unary::Abs, Unary::Sign, Unary::BitCount, Unary::LowestBit]].concat()
}

fn binary_operations() -> Vec<Binary> {
    use Binary::*;
    let signed = [false, true].map(|signed| {
        [
            Divide { signed },
            Remainder { signed },
            ShiftRight { signed },
            Min { signed },
            Max { signed },
            Less { signed },
        ]
    });
    [signed.as_flattened(), &[Add, Subtract, Multiply, Modulo, ShiftLeft, And, Or, Xor, Equal]].concat()
}

fn number(bits: u64, width: u32, signed: bool) -> i128 {
    if signed { sign_extend(bits, width).into() } else { bits.into() }
}

fn unary(op: Unary, a: u64, width: u32) -> u64 {
    let highest = |value: i128| (0..64).rev().find(|bit| (value >> bit & 1 == 1) != (value < 0)).unwrap_or(-1);
    (match op {
        Unary::Convert { signed } => number(a, width, signed),
        Unary::Abs => number(a, width, true).abs(),
        Unary::Sign => number(a, width, true).signum(),
        Unary::BitCount => a.count_ones().into(),
        Unary::LowestBit => (0..64).find(|bit| a >> bit & 1 == 1).unwrap_or(-1),
        Unary::HighestBit { signed } => highest(number(a, width, signed)),
    }) as u64
}

/// `None` is undefined.
fn binary(op: Binary, a: u64, b: u64, width: u32) -> Option<u64> {
    let read = |signed| (number(a, width, signed), number(b, width, signed));
    let shift = (b < width.into()).then_some(b);
    let result = match op {
        Binary::Add => a.wrapping_add(b).into(),
        Binary::Subtract => a.wrapping_sub(b).into(),
        Binary::Multiply => a.wrapping_mul(b).into(),
        Binary::Divide { signed } => {
            read(signed).0.checked_div(read(signed).1).filter(|&it| it <= Range::extremes(width, signed).1)?
        }
        Binary::Remainder { signed } => Some(read(signed)).filter(|&(a, b)| a >= 0 && b > 0).map(|(a, b)| a % b)?,
        Binary::Modulo => binary(Binary::Remainder { signed: true }, a, b, width)?.into(),
        Binary::ShiftLeft => (a << shift?).into(),
        Binary::ShiftRight { signed } => read(signed).0 >> shift?,
        Binary::And => (a & b).into(),
        Binary::Or => (a | b).into(),
        Binary::Xor => (a ^ b).into(),
        Binary::Min { signed } => read(signed).0.min(read(signed).1),
        Binary::Max { signed } => read(signed).0.max(read(signed).1),
        Binary::Equal => (a == b).into(),
        Binary::Less { signed } => (read(signed).0 < read(signed).1).into(),
    };
    Some(result as u64 & mask(width))
}

/// The meaning of a range, written without its methods.
fn has(range: Range, value: u64) -> bool {
    let value = value & mask(range.width);
    let offset = (i128::from(value) - range.arc().low).rem_euclid(1 << range.width);
    let is_on_arc = offset <= range.arc().high - range.arc().low && offset % range.arc().stride.max(1) == 0;
    is_on_arc && value & range.bits.zeros == 0 && !value & range.bits.ones == 0
}

/// Every arc with every stride, and every set of known bits, each with its members.
fn all_ranges(width: u32) -> Vec<(Range, Vec<u64>)> {
    let turn = 1u64 << width;
    let mut ranges = Vec::new();
    for (a, b) in (0..turn).flat_map(|a| (0..turn).map(move |b| (a, b))) {
        let strides = (1..=b.max(1)).filter(|stride| b % stride == 0);
        ranges.extend(strides.map(|stride| Range::wrapped(Span::new(a.into(), (a + b).into(), stride.into()), width)));
        ranges.extend((a & b == 0).then(|| Range::from_bits(Bits { zeros: a, ones: b }, width)));
    }
    ranges.into_iter().map(|range| (range, (0..turn).filter(|&value| has(range, value)).collect())).collect()
}

fn check_binary(op: Binary, (a, xs): (Range, &[u64]), (b, ys): (Range, &[u64])) {
    let result = op.apply(a, b);
    for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
        match binary(op, x, y, a.width) {
            Some(value) => {
                assert!(has(result, value), "{op:?} of {x} in {a:?} and {y} in {b:?} is not in {result:?}");
                assert!(a.value().and(b.value()).is_none() || result.value().is_some(), "{op:?} of {x} and {y}");
            }
            None => assert_eq!(result, Range::full(a.width), "{op:?} of {x} in {a:?} and {y} in {b:?} is undefined"),
        }
    }
}

fn check_inverse(op: Binary, result: Range, (a, xs): (Range, &[u64]), (b, ys): (Range, &[u64])) {
    let narrowed = op.operands(result, a, b);
    for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
        if binary(op, x, y, a.width).is_none_or(|value| has(result, value)) {
            let is_kept = narrowed.is_some_and(|(a, b)| has(a, x) && has(b, y));
            assert!(is_kept, "{op:?} = {result:?} loses {x} of {a:?} or {y} of {b:?}: {narrowed:?}");
        }
    }
}

fn check_sets((a, xs): (Range, &[u64]), (b, ys): (Range, &[u64])) {
    let (join, meet) = (a.join(b), a.meet(b));
    let widened = [a.widen(b, b, false), a.widen(b, Range::full(a.width), true)];
    for &value in xs.iter().chain(ys) {
        assert!(has(join, value) && widened.iter().all(|&range| has(range, value)), "{a:?} or {b:?} loses {value}");
        assert!(!(has(a, value) && has(b, value)) || meet.is_some_and(|it| has(it, value)), "{a:?} and {b:?}");
        assert!(!a.contains(b) || has(a, value), "{a:?} does not contain {b:?}");
    }
}

fn check_unary(op: Unary, (a, xs): (Range, &[u64]), width: u32) {
    let result = op.apply(a, width);
    for &x in xs {
        let value = unary(op, x, a.width);
        assert!(has(result, value), "{op:?} of {x} in {a:?} is not in {result:?}");
        for result in [result, Range::exact(value, width)] {
            assert!(op.operand(result, a).is_some_and(|a| has(a, x)), "{op:?} = {result:?} loses {x} of {a:?}");
        }
    }
}

#[test]
fn unary_operations_keep_every_result() {
    for (a, xs) in all_ranges(4) {
        for op in unary_operations() {
            let widths: &[u32] = if matches!(op, Unary::Convert { .. }) { &[2, 4, 6] } else { &[4] };
            widths.iter().for_each(|&width| check_unary(op, (a, &xs), width));
        }
    }
}

#[test]
fn binary_and_set_operations_keep_every_result() {
    for ranges in [1, WIDTH].map(all_ranges) {
        for ((a, xs), (b, ys)) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            check_sets((*a, xs), (*b, ys));
            binary_operations().into_iter().for_each(|op| check_binary(op, (*a, xs), (*b, ys)));
        }
    }
}

#[test]
fn inverses_keep_every_operand() {
    let (ranges, truths) = (all_ranges(WIDTH), all_ranges(1));
    for op in binary_operations() {
        let results = if op.compares() { &truths } else { &ranges };
        // Each pair of operands meets each truth value, but of wider results only one in 61, by turns.
        let mut results = results.iter().cycle().step_by(61);
        for ((a, xs), (b, ys)) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            let count = if op.compares() { truths.len() } else { 2 };
            results.by_ref().take(count).for_each(|&(result, _)| check_inverse(op, result, (*a, xs), (*b, ys)));
        }
    }
}

#[test]
fn repeated_steps_keep_every_sum() {
    let steps = Span::new(-2, 4, 3);
    for count in [Span::exact(2), Span::new(0, 2, 2), Span::new(1, 2, 1)] {
        let sums = Range::wrapped(steps.repeated(count).unwrap(), 8);
        for (first, second) in [-2i64, 1, 4].into_iter().flat_map(|first| [-2, 1, 4].map(|second| (first, second))) {
            assert!(has(sums, (first + second) as u64), "{count:?}");
        }
    }
}

/// A range near a power of two, perhaps with known bits, and some of its members.
fn sample(width: u32) -> impl Strategy<Value = (Range, Vec<u64>)> {
    let magnitude = move || (0..=width, -3i128..4).prop_map(|(bit, near)| (1i128 << bit) + near);
    (magnitude(), any::<bool>(), magnitude(), 1i128..13, any::<[u64; 3]>()).prop_map(
        move |(low, negate, extent, stride, [pick, known, choice])| {
            let low = if negate { -low } else { low };
            let span = Span::new(low, low + extent.max(0), stride);
            let middle = low + i128::from(pick) % (span.extent() / stride + 1) * stride;
            let members = [low, middle, span.high].map(|value| value as u64 & mask(width));
            let known = if choice % 3 == 0 { known & mask(width) } else { 0 };
            let bits = Bits { zeros: known & !members[1], ones: known & members[1] };
            let range = Range { bits, ..Range::wrapped(span, width) };
            (range, members.into_iter().filter(|&value| has(range, value)).collect())
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(4000))]
    #[test]
    fn the_real_widths_keep_every_result(
        ((a, xs), (b, ys), (result, _)) in
            prop::sample::select(vec![8, 16, 32, 64]).prop_flat_map(|it| (sample(it), sample(it), sample(it))),
    ) {
        check_sets((a, &xs), (b, &ys));
        for op in binary_operations() {
            check_binary(op, (a, &xs), (b, &ys));
            check_inverse(op, if op.compares() { Range::truth(xs[0] % 2 == 0) } else { result }, (a, &xs), (b, &ys));
        }
        for op in unary_operations() {
            let widths = if matches!(op, Unary::Convert { .. }) { [8, 64] } else { [a.width; 2] };
            widths.into_iter().for_each(|width| check_unary(op, (a, &xs), width));
        }
    }
}
