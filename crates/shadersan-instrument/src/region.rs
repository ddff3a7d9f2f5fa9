//! Reports the failures of a stretch of straight-line code behind one cold branch.
//!
//! ```glsl
//! if (f0 || f1) {
//!     uint failed = uint(f0) | uint(f1) << 1;
//!     do {
//!         uint bit = failed & -failed;
//!         report(FIRST + bitCount(bit - 1), bit == 1 ? index0 : index1, bit == 1 ? bound0 : bound1);
//!     } while ((failed ^= bit) != 0);
//! }
//! ```
//!
//! Drivers inline every call, so a report at each site would multiply compile times. State kept until the shader
//! ends would cost registers instead. A region ends with its block, before anything that may end the invocation, and
//! when its mask is full. The last one of a function may go on in its caller: see `handover`.

use rustc_hash::FxHashMap;
use shadersan_spirv::Id;
use shadersan_spirv::spirv::Op;

use crate::emitter::Emitter;
use crate::loops::do_while;
use crate::record::Facts;

/// The bits of the mask.
const CAPACITY: usize = 32;

/// A check that has been computed and not yet reported.
#[derive(Clone, Copy)]
pub(crate) struct Pending {
    pub site: u32,
    pub failed: Id,
    pub facts: Facts,
    /// Whether an earlier check of the same access has failed, in which case that one is the fault.
    pub hidden_by: Option<Id>,
    pub member: Option<Member>,
}

/// A part of one element of a buffer's array. If a part lies outside the range, so do all that end later, and the
/// last one's test speaks for the element.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    /// The values of the range and of the index, then the array's offset and stride.
    pub element: [u32; 4],
    /// The byte of the element at which the part ends.
    pub end: u32,
}

impl Pending {
    /// Whether this can fail only if another check of the region does.
    fn is_covered(&self, region: &[Self]) -> bool {
        let mut others = region.iter().filter_map(|check| check.member);
        self.member.is_some_and(|own| others.any(|other| other.element == own.element && other.end > own.end))
    }
}

/// Each distinct value, with a bit for every position that has it.
fn groups(values: impl Iterator<Item = Id>) -> Vec<(Id, u32)> {
    let mut groups: Vec<(Id, u32)> = Vec::new();
    for (position, value) in values.enumerate() {
        match groups.iter_mut().find(|(other, _)| *other == value) {
            Some((_, bits)) => *bits |= 1 << position,
            None => groups.push((value, 1 << position)),
        }
    }
    groups
}

/// Checks with consecutive site numbers.
pub(crate) type Region = Vec<Pending>;

impl Emitter<'_, '_, '_> {
    /// Ends the region if it has no room for a few more checks.
    pub(crate) fn limit_region(&mut self) {
        if self.region.len() > CAPACITY - 4 {
            self.end_region();
        }
    }

    pub(crate) fn end_region(&mut self) {
        let region = std::mem::take(&mut self.region);
        let Some(reporter) = self.reporter else { return };
        for checks in region.chunks(CAPACITY) {
            let reported: Vec<_> = checks.iter().map(|check| self.unless(check.failed, check.hidden_by)).collect();
            let Some(any) = self.any(checks.iter().filter(|check| !check.is_covered(checks)).map(|check| check.failed))
            else {
                continue;
            };
            let first = self.uint(checks[0].site);
            let destination = self.destination();
            if let ([check], &[reported]) = (checks, reported.as_slice()) {
                self.code
                    .selection(reported, true, |code| reporter.call(code, destination, first, check.facts.to_array()));
                continue;
            }
            self.code.selection(any, true, |code| {
                let (zero, one, uint) = (code.builder.uint(0), code.builder.uint(1), code.builder.uint_type(32));
                let mut mask = zero;
                for (reported, bits) in groups(reported.iter().copied()) {
                    let bits = code.builder.uint(bits);
                    let own = code.word(Op::Select, &[reported, bits, zero]);
                    mask = if mask == zero { own } else { code.word(Op::BitwiseOr, &[mask, own]) };
                }
                do_while(code, uint, mask, |code, failed| {
                    let negated = code.word(Op::SNegate, &[failed]);
                    let lowest = code.word(Op::BitwiseAnd, &[failed, negated]);
                    let mut tests = FxHashMap::default();
                    let facts = std::array::from_fn(|word| {
                        // The commonest value needs no test.
                        let mut values = groups(checks.iter().map(|check| check.facts.to_array()[word]));
                        values.sort_by_key(|&(_, bits)| std::cmp::Reverse(bits.count_ones()));
                        values[1..].iter().fold(values[0].0, |chosen, &(value, bits)| {
                            let is_this = *tests.entry(bits).or_insert_with(|| {
                                let wanted = code.builder.uint(bits);
                                if bits.is_power_of_two() {
                                    return code.test(Op::IEqual, &[lowest, wanted]);
                                }
                                let common = code.word(Op::BitwiseAnd, &[lowest, wanted]);
                                code.test(Op::INotEqual, &[common, zero])
                            });
                            code.word(Op::Select, &[is_this, value, chosen])
                        })
                    });
                    let below = code.word(Op::ISub, &[lowest, one]);
                    let position = code.word(Op::BitCount, &[below]);
                    let site = code.word(Op::IAdd, &[first, position]);
                    reporter.call(code, destination, site, facts);
                    let rest = code.word(Op::BitwiseXor, &[failed, lowest]);
                    (rest, code.test(Op::INotEqual, &[rest, zero]))
                });
            });
        }
    }
}
