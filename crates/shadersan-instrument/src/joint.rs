//! Reports a small region with no loop, by a record for each combination of failures.
//!
//! ```glsl
//! if (f0 || f1) report(FIRST + uint(f0) + 2 * uint(f1) - 1, index0, bound0, index1, bound1);
//! ```
//!
//! A loop in a report keeps drivers from unrolling the program's loop around it, and takes them long to compile. Here
//! each access is one digit of a number, whose value says which of its checks failed. The record holds the facts of
//! all, and the host shares it out among the sites.
//!
//! A loop that asks to be unrolled keeps the report with a loop. Drivers would copy this one without limit, which
//! trebled the time that lavapipe takes over a tensor library's kernels.

use shadersan_abi::Record;
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Builder, FunctionWriter, Id};
use smallvec::SmallVec;

use crate::record::Facts;
use crate::region::Pending;

/// The most records that one region may have.
const MOST: u32 = 63;

/// Where a fact of a site is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fact {
    Constant(u32),
    /// This word of the joint record's facts.
    Word(u8),
}

/// One site of a joint.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Part {
    site: u32,
    /// It has failed if the digit with this weight and radix has this value.
    weight: u32,
    radix: u32,
    value: u32,
    facts: [Fact; Facts::WORDS],
}

/// The records of one region.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Joint {
    /// The number of its first record, counted from the first of all joints.
    first: u32,
    parts: Vec<Part>,
}

/// The records that follow those of the sites, with [`Options::joint_records`](crate::Options::joint_records).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Joints {
    all: Vec<Joint>,
    pub records: u32,
}

/// How a region finds its record, and what it writes there.
pub(crate) struct Combination {
    first: u32,
    /// What each failure adds to the number.
    terms: SmallVec<[(Id, u32); 8]>,
    pub facts: [Id; Facts::WORDS],
}

impl Joints {
    /// Gives a region its records, unless it has too many combinations or facts. `reported` says when each check is.
    pub(crate) fn add(
        &mut self,
        builder: &mut Builder<'_>,
        checks: &[Pending],
        reported: &[Id],
    ) -> Option<Combination> {
        // Accesses with the same tests share a digit.
        let mut digits = SmallVec::<[(&[Id], u32); 6]>::new();
        let (mut words, mut parts, mut numbers, mut rest) = (SmallVec::<[Id; 8]>::new(), Vec::new(), 1, reported);
        for access in checks.chunk_by(|_, next| next.hidden_by.is_some()) {
            let (tests, radix) = (rest.split_off(..access.len())?, access.len() as u32 + 1);
            let weight = digits.iter().find(|(other, _)| *other == tests).map(|&(_, weight)| weight);
            let weight = weight.unwrap_or_else(|| {
                digits.push((tests, numbers));
                numbers *= radix;
                numbers / radix
            });
            for (check, value) in access.iter().zip(1..) {
                let mut place = |id| {
                    words.extend((!words.contains(&id)).then_some(id));
                    Fact::Word(words.iter().take_while(|&&word| word != id).count() as u8)
                };
                let facts =
                    check.facts.to_array().map(|id| builder.uint_value(id).map_or_else(|| place(id), Fact::Constant));
                parts.push(Part { site: check.site, weight, radix, value, facts });
            }
            if numbers - 1 > MOST || words.len() > Facts::WORDS {
                return None;
            }
        }
        let (first, zero) = (self.records, builder.uint(0));
        self.records += numbers - 1;
        self.all.push(Joint { first, parts });
        let terms = digits
            .iter()
            .flat_map(|&(tests, weight)| tests.iter().zip(1..).map(move |(&it, value)| (it, weight * value)));
        let facts = std::array::from_fn(|word| words.get(word).copied().unwrap_or(zero));
        Some(Combination { first, terms: terms.collect(), facts })
    }

    /// The sites that failed together in a record, each with a record of its own.
    pub(crate) fn share_out(&self, number: u32, record: Record) -> impl Iterator<Item = (usize, Record)> {
        let joint = self.all[..self.all.partition_point(|joint| joint.first <= number)].last();
        let words = Facts::read(&record);
        joint.filter(|_| number < self.records).into_iter().flat_map(move |joint| {
            let digits = number - joint.first + 1;
            joint.parts.iter().filter(move |part| digits / part.weight % part.radix == part.value).map(move |part| {
                let facts = part.facts.map(|fact| match fact {
                    Fact::Constant(value) => value,
                    Fact::Word(word) => words[usize::from(word)],
                });
                (part.site as usize, Facts::replace(record, facts))
            })
        })
    }
}

impl Combination {
    /// The number of the record, given that of the first of all joints.
    pub(crate) fn record(&self, code: &mut FunctionWriter<'_, '_>, first_joint: Id) -> Id {
        let (zero, before) = (code.builder.uint(0), code.builder.uint(self.first.wrapping_sub(1)));
        let start = code.word(Op::IAdd, &[first_joint, before]);
        self.terms.iter().fold(start, |sum, &(failed, value)| {
            let value = code.builder.uint(value);
            let term = code.word(Op::Select, &[failed, value, zero]);
            code.word(Op::IAdd, &[sum, term])
        })
    }
}
