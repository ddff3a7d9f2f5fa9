//! Shows that one node is below another, where ranges alone cannot.
//!
//! The question becomes `sum <= 0` over the true integers, with each node read as signed or as unsigned. A term is then
//! replaced by a bound on it, from a guard or from how it is computed, until the ranges of what is left settle it.
//! Machine arithmetic becomes true arithmetic only where it is shown not to wrap in the direction that matters.

use smallvec::SmallVec;

use super::assume::Case;
use super::evaluate::MAX_INPUTS;
use super::facts::{Relation, Solver};
use crate::range::{Binary, Range, Span, Unary, gcd, modulo};
use crate::ssa::{Kind, Node};

/// How many replacements may follow each other.
const MAX_REPLACEMENTS: u32 = 9;

/// With these limits, no sum overflows.
const MAX_TERMS: usize = 6;
const MAX_FACTOR: i128 = 1 << 24;
const MAX_CONSTANT: i128 = 1 << 90;

/// A node, read as signed or not.
type Number = (Node, bool);

#[derive(Clone, Copy)]
struct Term {
    number: Number,
    factor: i128,
    span: Span,
    /// Whether replacing it has been tried.
    is_kept: bool,
}

#[derive(Clone, Default)]
struct Sum {
    constant: i128,
    terms: SmallVec<[Term; 3]>,
}

/// `(sum of factor * number + constant) / divisor`, with true division.
struct Bound {
    terms: SmallVec<[(i128, Number); 2]>,
    constant: i128,
    divisor: i128,
}

impl Bound {
    fn new(terms: &[(i128, Number)], constant: i128) -> Self {
        Self { terms: terms.into(), constant, divisor: 1 }
    }

    fn at(number: Number, constant: i128) -> Self {
        Self::new(&[(1, number)], constant)
    }
}

/// The term that is being replaced, and what is left of its sum.
struct Subject {
    rest: Sum,
    term: Term,
    width: u32,
    replacements: u32,
}

impl Solver<'_> {
    /// Whether a relation certainly holds.
    pub(super) fn is_related(&mut self, a: Node, relation: Relation, b: Node) -> bool {
        let Relation::Order { greater, strict, signed } = relation else { return false };
        let sign = if greater { -1 } else { 1 };
        self.refuel();
        let difference = Bound::new(&[(sign, (a, signed)), (-sign, (b, signed))], strict.into());
        self.sum(&Sum::default(), 1, &difference).is_some_and(|sum| self.is_at_most_zero(sum, MAX_REPLACEMENTS))
    }

    /// `rest + factor * bound` with its fraction cleared, unless that is too large.
    fn sum(&mut self, rest: &Sum, factor: i128, bound: &Bound) -> Option<Sum> {
        let is_small = |factor: i128| factor.abs() <= MAX_FACTOR;
        (is_small(bound.divisor) && bound.terms.iter().all(|&(factor, _)| is_small(factor))).then_some(())?;
        let mut sum = rest.clone();
        // The original sum is an integer, so it is enough that the new one is below the divisor.
        sum.constant = (sum.constant - 1) * bound.divisor + 1 + factor * bound.constant;
        sum.terms.iter_mut().for_each(|term| term.factor *= bound.divisor);
        for &(own, (node, signed)) in &bound.terms {
            let (range, factor) = (self.range(node)?, factor * own);
            let (number, span) = ((node, signed && !range.is_non_negative()), range.view(signed));
            match sum.terms.iter_mut().find(|term| term.number == number) {
                Some(term) => term.factor += factor,
                None if span.stride == 0 => sum.constant += factor * span.low,
                None => sum.terms.push(Term { number, factor, span, is_kept: false }),
            }
        }
        sum.terms.retain(|term| term.factor != 0);
        let fits = sum.terms.len() <= MAX_TERMS && sum.terms.iter().all(|term| is_small(term.factor));
        (fits && sum.constant.abs() <= MAX_CONSTANT).then_some(sum)
    }

    fn is_at_most_zero(&mut self, mut sum: Sum, replacements: u32) -> bool {
        let extreme = |is_greatest: bool| {
            let end = |term: &Term| if (term.factor > 0) == is_greatest { term.span.high } else { term.span.low };
            sum.constant + sum.terms.iter().map(|term| term.factor * end(term)).sum::<i128>()
        };
        if extreme(true) <= 0 {
            return true;
        }
        if extreme(false) > 0 || replacements == 0 {
            return false;
        }
        // A node is made after its operands, so going from the last to the first lets them meet and cancel.
        while let Some(at) =
            (0..sum.terms.len()).filter(|&at| !sum.terms[at].is_kept).max_by_key(|&at| sum.terms[at].number)
        {
            let mut rest = sum.clone();
            let term = rest.terms.remove(at);
            let subject =
                Subject { rest, term, width: self.graph.nodes[term.number.0].width, replacements: replacements - 1 };
            match self.descend(|this| this.by_relations(&subject) || this.by_definition(&subject)) {
                Some(false) => sum.terms[at].is_kept = true,
                result => return result == Some(true),
            }
        }
        false
    }

    /// Goes on with a bound in place of the subject: an upper one if its factor is positive, or else a lower one.
    fn by(&mut self, subject: &Subject, bound: &Bound) -> bool {
        let sum = self.sum(&subject.rest, subject.term.factor, bound);
        sum.is_some_and(|sum| self.is_at_most_zero(sum, subject.replacements))
    }

    fn by_relations(&mut self, subject: &Subject) -> bool {
        let (node, is_upper) = (subject.term.number.0, subject.term.factor > 0);
        self.relations(node).into_iter().any(|(relation, other)| {
            let Relation::Order { greater, strict, signed } = relation else { return false };
            if greater == is_upper || !subject.follows(signed) {
                return false;
            }
            let (Some(own), Some(its)) = (self.range(node), self.range(other)) else { return false };
            let (lesser, greater) = if is_upper { (own, its) } else { (its, own) };
            let gap = least_gap(lesser.view(signed), greater.view(signed), strict);
            self.by(subject, &Bound::at((other, signed), if is_upper { -gap } else { gap }))
        })
    }

    fn by_definition(&mut self, subject: &Subject) -> bool {
        let (node, signed) = subject.term.number;
        let kind = self.graph.nodes[node].kind;
        match kind {
            Kind::Unary(Unary::Convert { signed }, a) => self.by_wrapping(subject, &Bound::at((a, signed), 0)),
            Kind::Binary(op, a, b) => self.by_operation(subject, op, a, b).unwrap_or(false),
            Kind::Select(condition, a, b) => [(true, a), (false, b)].into_iter().all(|(holds, arm)| {
                self.by_case(subject, Case::Holds((condition, Range::truth(holds))), (arm, signed))
            }),
            Kind::Phi(block, inputs) if self.entrances(block).len() <= MAX_INPUTS => {
                self.entrances(block).all(|edge| {
                    let input = self.graph.inputs[self.slot(block, inputs, edge)];
                    !self.is_taken[edge] || self.by_case(subject, Case::Took(edge), (input, signed))
                })
            }
            Kind::Carried(at) => {
                self.progress[at as usize].is_wanted = true;
                false
            }
            _ => false,
        }
    }

    /// Whether the sum holds in a case where the subject equals `value`.
    fn by_case(&mut self, subject: &Subject, case: Case, value: Number) -> bool {
        let by_value = |this: &mut Self| {
            // The ranges of the other terms may be narrower now.
            let terms = subject.rest.terms.iter().map(|term| (term.factor, term.number));
            let terms = terms.chain([(subject.term.factor, value)]).collect();
            let sum = this.sum(&Sum::default(), 1, &Bound { terms, constant: subject.rest.constant, divisor: 1 });
            sum.is_some_and(|sum| this.is_at_most_zero(sum, subject.replacements))
        };
        match case {
            Case::Holds((node, range)) if let Some(known) = self.range(node).filter(|it| it.value().is_some()) => {
                known.meet(range).is_none() || by_value(self)
            }
            _ => self
                .supposing(|this| this.assume_case(case).is_none() || by_value(this))
                .unwrap_or_else(|| by_value(self)),
        }
    }

    /// For a subject that is congruent to `value`. It is at most a value that is not below its type's least number,
    /// and at least one that is not above the greatest.
    fn by_wrapping(&mut self, subject: &Subject, value: &Bound) -> bool {
        let is_within = |this: &mut Self, signed| {
            let (least, greatest) = Range::extremes(subject.width, signed);
            let (constant, sign) = if subject.term.factor > 0 { (least, -1) } else { (-greatest, 1) };
            let excess = this.sum(&Sum { constant, terms: SmallVec::new() }, sign, value);
            excess.is_some_and(|excess| this.is_at_most_zero(excess, subject.replacements.min(4)))
        };
        // Of two readings that agree, the signed one has the lower floor and the unsigned one the higher ceiling.
        let signed = if subject.is_non_negative() { subject.term.factor > 0 } else { subject.term.number.1 };
        is_within(self, signed) && self.by(subject, value)
    }

    /// `(tile + 1) * size` as `tile * size + size`, if the code has that product. They are congruent even if it wraps.
    fn distributed(&self, sum: Node, factor: Node) -> Option<Bound> {
        let nodes = &self.graph.nodes;
        let Kind::Binary(Binary::Add, tile, step) = nodes[sum].kind else { return None };
        let step = nodes.value(step).map(|_| self.base(step).view(true).low)?;
        let product = |(a, b)| nodes.find(Kind::Binary(Binary::Multiply, a, b), nodes[sum].width);
        let product = [(tile, factor), (factor, tile)].into_iter().find_map(product)?;
        Some(Bound::new(&[(1, (product, false)), (step, (factor, false))], 0))
    }

    fn by_operation(&mut self, subject: &Subject, op: Binary, a: Node, b: Node) -> Option<bool> {
        let (x, y, is_upper) = (self.range(a)?, self.range(b)?, subject.term.factor > 0);
        let is_plain = x.is_non_negative() && y.is_non_negative();
        let constant = y.value().map(|_| y.view(true).low);
        // Any reading is congruent. The best is one in which the operand's range is whole.
        let read = |node, range: Range| {
            let signed = subject.term.number.1;
            (
                node,
                range.value().is_some()
                    || (signed == (range.unbroken(signed).is_some() || range.unbroken(!signed).is_none())),
            )
        };
        let (unsigned_a, unsigned_b) = (Bound::at((a, false), 0), Bound::at((b, false), 0));
        Some(match op {
            Binary::Add | Binary::Subtract => {
                let sign = if op == Binary::Add { 1 } else { -1 };
                self.by_wrapping(subject, &Bound::new(&[(1, read(a, x)), (sign, read(b, y))], 0))
            }
            Binary::Multiply => {
                self.distributed(a, b).or(self.distributed(b, a)).is_some_and(|it| self.by_wrapping(subject, &it))
                    || self.by_wrapping(subject, &Bound::new(&[(constant?, read(a, x))], 0))
            }
            Binary::Min { signed } | Binary::Max { signed } if subject.follows(signed) => {
                let mut by = |side| self.by(subject, &Bound::at((side, signed), 0));
                if is_upper == matches!(op, Binary::Min { .. }) { by(a) || by(b) } else { by(a) && by(b) }
            }
            // The rest are unsigned operations, or signed ones on operands that read the same either way.
            _ if !subject.follows(false) => false,
            Binary::Divide { signed: true }
            | Binary::Remainder { signed: true }
            | Binary::ShiftRight { signed: true }
            | Binary::Modulo
                if !is_plain =>
            {
                false
            }
            Binary::Divide { .. } | Binary::ShiftRight { .. } => {
                let amount = y.view(false);
                let (least, greatest) = match op {
                    Binary::Divide { .. } => (amount.low > 0).then_some((amount.low, amount.high))?,
                    _ => (amount.high < x.width().into()).then(|| (1 << amount.low, 1 << amount.high))?,
                };
                let (constant, divisor) = if is_upper { (0, least) } else { (1 - greatest, greatest) };
                self.by(subject, &Bound { constant, divisor, ..unsigned_a })
            }
            Binary::Remainder { .. } | Binary::Modulo if is_upper && y.view(false).low > 0 => {
                self.by(subject, &Bound::at((b, false), -1)) || self.by(subject, &unsigned_a)
            }
            Binary::And if is_upper => self.by(subject, &unsigned_b) || self.by(subject, &unsigned_a),
            Binary::And => {
                self.by(subject, &Bound::at((a, false), y.view(false).low - Range::extremes(y.width(), false).1))
            }
            Binary::Or | Binary::Xor if is_upper => {
                self.by(subject, &Bound::new(&[(1, (a, false)), (1, (b, false))], 0))
            }
            Binary::Or => self.by(subject, &unsigned_a) || self.by(subject, &unsigned_b),
            _ => false,
        })
    }
}

impl Subject {
    fn is_non_negative(&self) -> bool {
        self.term.span.low >= 0 && self.term.span.high <= Range::extremes(self.width, true).1
    }

    /// Whether a bound on one reading of the node bounds the subject too. The signed reading is never the greater.
    fn follows(&self, signed: bool) -> bool {
        let own = self.term.number.1;
        own == signed || own == (self.term.factor > 0) || self.is_non_negative()
    }
}

/// The least that `greater - lesser` can be, given that it is not negative, or with `strict` positive.
fn least_gap(lesser: Span, greater: Span, strict: bool) -> i128 {
    let (stride, least) = (gcd(lesser.stride, greater.stride).max(1), i128::from(strict));
    least + modulo(greater.low - lesser.low - least, stride)
}
