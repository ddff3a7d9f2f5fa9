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
            if let ([check], &[reported]) = (checks, reported.as_slice()) {
                self.code.selection(reported, true, |code| reporter.call(code, first, check.facts.to_array()));
                continue;
            }
            self.code.selection(any, true, |code| {
                let (zero, one, uint) = (code.builder.uint(0), code.builder.uint(1), code.builder.uint_type(32));
                let bits: Vec<_> = (0..checks.len()).map(|at| code.builder.uint(1 << at)).collect();
                let mut mask = zero;
                for (&reported, &bit) in reported.iter().zip(&bits) {
                    let own = code.word(Op::Select, &[reported, bit, zero]);
                    mask = if mask == zero { own } else { code.word(Op::BitwiseOr, &[mask, own]) };
                }

                do_while(code, uint, mask, |code, failed| {
                    let negated = code.word(Op::SNegate, &[failed]);
                    let lowest = code.word(Op::BitwiseAnd, &[failed, negated]);
                    let mut facts = checks[0].facts.to_array();
                    for (check, &bit) in checks.iter().zip(&bits).skip(1) {
                        let is_this = code.test(Op::IEqual, &[lowest, bit]);
                        for (chosen, own) in facts.iter_mut().zip(check.facts.to_array()).filter(|(a, b)| **a != *b) {
                            *chosen = code.word(Op::Select, &[is_this, own, *chosen]);
                        }
                    }
                    let below = code.word(Op::ISub, &[lowest, one]);
                    let position = code.word(Op::BitCount, &[below]);
                    let site = code.word(Op::IAdd, &[first, position]);
                    reporter.call(code, site, facts);
                    let rest = code.word(Op::BitwiseXor, &[failed, lowest]);
                    (rest, code.test(Op::INotEqual, &[rest, zero]))
                });
            });
        }
    }
}
