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
//! Only one check of an access is ever reported, so a region with one access needs no mask and no loop. With joint
//! records, most regions with a few need none either: see `joint`.
//!
//! Drivers inline every call, so a report at each site would multiply compile times. State kept until the shader
//! ends would cost registers instead. A region ends with its block, before anything that may end the invocation, and
//! when its mask is full. The last one of a function may go on in its caller: see `handover`.

use rustc_hash::FxHashMap;
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{FunctionWriter, Id};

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
        for checks in std::mem::take(&mut self.region).chunks(CAPACITY) {
            let reported: Vec<_> = checks.iter().map(|check| self.unless(check.failed, check.hidden_by)).collect();
            let is_one_access = checks[0].hidden_by.is_none() && checks[1..].iter().all(|it| it.hidden_by.is_some());
            // A failure is reported here, unless what hides it lay in the chunk before.
            let any = match checks[0].hidden_by {
                None => self.any(checks.iter().filter(|check| !check.is_covered(checks)).map(|check| check.failed)),
                Some(_) => self.any(reported.iter().copied()),
            };
            let Some(any) = any else { continue };
            let may_join = self.options.joint_records && !is_one_access && !self.is_unrolled;
            let joint = may_join.then(|| self.collected.joints.add(self.code.builder, checks, &reported)).flatten();
            let (destination, reporters) = (self.destination(), &mut *self.reporters);
            let mut report =
                |code: &mut FunctionWriter<'_, '_>, site, facts| reporters.call(code, destination, site, facts);
            self.code.selection(any, true, |code| {
                if let Some(joint) = joint {
                    let record = joint.record(code, self.channel.first_joint);
                    report(code, record, joint.facts);
                } else if is_one_access {
                    report_only(code, checks, &reported, report);
                } else {
                    report_each(code, checks, &reported, report);
                }
            });
        }
    }
}

/// The value of the check that is being reported. `is_among` tests whether that is one of some checks, given as bits.
fn choose<'b, 'm>(
    code: &mut FunctionWriter<'b, 'm>,
    values: impl Iterator<Item = Id>,
    is_among: &mut impl FnMut(&mut FunctionWriter<'b, 'm>, u32) -> Id,
) -> Id {
    // The commonest value needs no test.
    let mut values = groups(values);
    values.sort_by_key(|&(_, bits)| std::cmp::Reverse(bits.count_ones()));
    values[1..].iter().fold(values[0].0, |chosen, &(value, bits)| {
        let is_this = is_among(code, bits);
        code.word(Op::Select, &[is_this, value, chosen])
    })
}

fn choose_facts<'b, 'm>(
    code: &mut FunctionWriter<'b, 'm>,
    checks: &[Pending],
    is_among: &mut impl FnMut(&mut FunctionWriter<'b, 'm>, u32) -> Id,
) -> [Id; Facts::WORDS] {
    std::array::from_fn(|word| choose(code, checks.iter().map(|check| check.facts.to_array()[word]), is_among))
}

/// Reports the one check for which `reported` holds.
fn report_only(
    code: &mut FunctionWriter<'_, '_>,
    checks: &[Pending],
    reported: &[Id],
    report: impl FnOnce(&mut FunctionWriter<'_, '_>, Id, [Id; Facts::WORDS]),
) {
    let mut is_among = |code: &mut FunctionWriter<'_, '_>, bits: u32| {
        let among = reported.iter().enumerate().filter_map(|(position, &it)| (bits >> position & 1 != 0).then_some(it));
        among.reduce(|a, b| code.test(Op::LogicalOr, &[a, b])).unwrap_or(reported[0])
    };
    let sites: Vec<_> = checks.iter().map(|check| code.builder.uint(check.site)).collect();
    let (site, facts) = (choose(code, sites.into_iter(), &mut is_among), choose_facts(code, checks, &mut is_among));
    report(code, site, facts);
}

/// Reports each check for which `reported` holds, in a loop over a mask.
fn report_each(
    code: &mut FunctionWriter<'_, '_>,
    checks: &[Pending],
    reported: &[Id],
    report: impl FnOnce(&mut FunctionWriter<'_, '_>, Id, [Id; Facts::WORDS]),
) {
    let [zero, one, first] = [0, 1, checks[0].site].map(|value| code.builder.uint(value));
    let (uint, mut mask) = (code.builder.uint_type(32), zero);
    for (reported, bits) in groups(reported.iter().copied()) {
        let bits = code.builder.uint(bits);
        let own = code.word(Op::Select, &[reported, bits, zero]);
        mask = if mask == zero { own } else { code.word(Op::BitwiseOr, &[mask, own]) };
    }
    do_while(code, uint, mask, |code, failed| {
        let negated = code.word(Op::SNegate, &[failed]);
        let lowest = code.word(Op::BitwiseAnd, &[failed, negated]);
        let mut tests = FxHashMap::default();
        let facts = choose_facts(code, checks, &mut |code, bits| {
            *tests.entry(bits).or_insert_with(|| {
                let wanted = code.builder.uint(bits);
                if bits.is_power_of_two() {
                    return code.test(Op::IEqual, &[lowest, wanted]);
                }
                let common = code.word(Op::BitwiseAnd, &[lowest, wanted]);
                code.test(Op::INotEqual, &[common, zero])
            })
        });
        let below = code.word(Op::ISub, &[lowest, one]);
        let position = code.word(Op::BitCount, &[below]);
        let site = code.word(Op::IAdd, &[first, position]);
        report(code, site, facts);
        let rest = code.word(Op::BitwiseXor, &[failed, lowest]);
        (rest, code.test(Op::INotEqual, &[rest, zero]))
    });
}
