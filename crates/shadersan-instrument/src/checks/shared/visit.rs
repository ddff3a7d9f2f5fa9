//! One access, as it meets the shadow words of its cells in one plane.
//!
//! ```glsl
//! uint seen = atomicLoad(shadow[cell]);
//! while ((want = merge(seen, mine)) != seen && (old = atomicCompSwap(shadow[cell], seen, want)) != seen) seen = old;
//! races = same_epoch(seen, mine) && clash(seen, mine) && distance(seen, mine) >= reach;
//! ```
//!
//! The exchange puts the accesses of a cell in some order, and the word then says what has been done to the cell since
//! the last barrier, and by how many. So of two accesses that race the later one sees it, whichever that is.

use shadersan_abi::shadow::{ACTOR, CLASS, EPOCH, FAR, NEAR, SPREAD, WRITTEN};
use shadersan_analysis::Touch;
use shadersan_spirv::Id;
use shadersan_spirv::spirv::Op;

use super::shadow::{self, Shadow};
use super::{Code, with};
use crate::loops::do_while;

fn is_all_set(code: &mut Code<'_, '_>, word: Id, bits: u32) -> Id {
    let masked = with(code, Op::BitwiseAnd, word, bits);
    with(code, Op::IEqual, masked, bits)
}

/// The cells of an access.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    pub first: Id,
    /// How many lie in a row.
    pub count: u32,
    /// How many such rows there are, and the cells from one to the next.
    pub lines: Option<(u32, Id)>,
}

#[derive(Clone, Copy)]
pub(super) struct Visit<'s> {
    pub shadow: &'s Shadow<'s>,
    pub touch: Touch,
    /// The word that it leaves in a cell that is new to this epoch.
    pub mine: Id,
    /// Accesses from nearer than this may have been ordered before it.
    pub reach: Id,
    /// Whether it takes place.
    pub is_real: Id,
    pub is_recorded: bool,
}

impl Visit<'_> {
    /// Whether a word is of this epoch, and how far its actor is from ours.
    fn compare(self, code: &mut Code<'_, '_>, seen: Id) -> (Id, Id) {
        let difference = code.word(Op::BitwiseXor, &[seen, self.mine]);
        (with(code, Op::ULessThan, difference, EPOCH), with(code, Op::BitwiseAnd, difference, ACTOR))
    }

    fn merge(self, code: &mut Code<'_, '_>, seen: Id) -> Id {
        let (is_current, distance) = self.compare(code, seen);
        if self.touch == Touch::Write {
            let is_stored = is_all_set(code, seen, SPREAD);
            let stays = code.test(Op::LogicalAnd, &[is_current, is_stored]);
            return code.word(Op::Select, &[stays, seen, self.mine]);
        }
        let [none, near, far] = [0, NEAR, FAR].map(|bits| code.builder.uint(bits));
        let subgroup = code.word(Op::Load, &[self.shadow.subgroup]);
        let (is_own, is_near) = (with(code, Op::IEqual, distance, 0), code.test(Op::ULessThan, &[distance, subgroup]));
        let spread = code.word(Op::Select, &[is_near, near, far]);
        let spread = code.word(Op::Select, &[is_own, none, spread]);
        let earlier = with(code, Op::BitwiseAnd, seen, SPREAD);
        let widens = code.test(Op::ULessThan, &[earlier, spread]);
        // The first to touch a cell is often the one that goes on to store to it, so a newcomer is the one to name.
        let history = with(code, Op::BitwiseAnd, seen, CLASS | WRITTEN);
        let widened =
            [self.mine, spread].into_iter().fold(history, |word, more| code.word(Op::BitwiseOr, &[word, more]));
        let own = with(code, Op::BitwiseAnd, self.mine, CLASS | WRITTEN);
        let kept = code.word(Op::BitwiseOr, &[seen, own]);
        let current = code.word(Op::Select, &[widens, widened, kept]);
        let written = with(code, Op::BitwiseAnd, seen, WRITTEN);
        let fresh = code.word(Op::BitwiseOr, &[self.mine, written]);
        code.word(Op::Select, &[is_current, current, fresh])
    }

    fn races(self, code: &mut Code<'_, '_>, seen: Id) -> Id {
        let (is_current, distance) = self.compare(code, seen);
        let both = code.word(Op::BitwiseOr, &[seen, self.mine]);
        let clashes =
            if self.touch == Touch::Peek { is_all_set(code, seen, SPREAD) } else { is_all_set(code, both, CLASS) };
        let (reach, subgroup) = (self.reach, code.word(Op::Load, &[self.shadow.subgroup]));
        let (spread, neighbour) = (with(code, Op::BitwiseAnd, seen, SPREAD), code.builder.uint(shadow::ONE_ACTOR));
        let mut is_apart = code.test(Op::UGreaterThanEqual, &[distance, reach]);
        for (bits, width) in [(NEAR, neighbour), (FAR, subgroup)] {
            let holds = [with(code, Op::IEqual, spread, bits), code.test(Op::UGreaterThanEqual, &[width, reach])];
            let is_too_wide = code.test(Op::LogicalAnd, &holds);
            is_apart = code.test(Op::LogicalOr, &[is_apart, is_too_wide]);
        }
        [clashes, is_apart, self.is_real]
            .into_iter()
            .fold(is_current, |all, more| code.test(Op::LogicalAnd, &[all, more]))
    }

    /// Gives the cell's word as it was just before.
    fn cell(self, code: &mut Code<'_, '_>, cell: Id) -> Id {
        let (uint, pointer) = (code.builder.uint_type(32), self.shadow.pointer(code, cell));
        let (scope, relaxed) = (self.shadow.scope, code.builder.uint(0));
        let first = code.word(Op::AtomicLoad, &[pointer, scope, relaxed]);
        if !self.is_recorded {
            return first;
        }
        do_while(code, uint, first, |code, seen| {
            let want = self.merge(code, seen);
            let differs = code.test(Op::INotEqual, &[want, seen]);
            let changes = code.test(Op::LogicalAnd, &[differs, self.is_real]);
            let exchange = [pointer, scope, relaxed, relaxed, want, seen];
            let (old, [inside, around]) =
                code.selection(changes, true, |code| code.word(Op::AtomicCompareExchange, &exchange));
            let old = code.word(Op::Phi, &[old, inside, seen, around]);
            (old, code.test(Op::INotEqual, &[old, seen]))
        })
    }

    /// Gives a word that races, or else 0, and all the words or-ed together.
    pub(super) fn cells(self, code: &mut Code<'_, '_>, Cells { first, count, lines }: Cells) -> [Id; 2] {
        let zero = code.builder.uint(0);
        let step = |code: &mut Code<'_, '_>, cell, [racing, all]: [Id; 2]| {
            let seen = self.cell(code, cell);
            let races = self.races(code, seen);
            [code.word(Op::Select, &[races, seen, racing]), code.word(Op::BitwiseOr, &[all, seen])]
        };
        if count == 1 && lines.is_none() {
            return step(code, first, [zero; 2]);
        }
        let (uint, triple) = (code.builder.uint_type(32), code.builder.words_type(3));
        let (start, mut found) = (code.builder.null(triple), [zero; 2]);
        do_while(code, triple, start, |code, state| {
            let [done, so_far @ ..] = [0, 1, 2].map(|lane| code.value(Op::CompositeExtract, uint, &[state.0, lane]));
            let offset = lines.map_or(done, |(_, stride)| {
                let [line, within] = [Op::UDiv, Op::UMod].map(|op| with(code, op, done, count));
                let before = code.word(Op::IMul, &[line, stride]);
                code.word(Op::IAdd, &[before, within])
            });
            let cell = code.word(Op::IAdd, &[first, offset]);
            found = step(code, cell, so_far);
            let done = with(code, Op::IAdd, done, 1);
            let has_more = with(code, Op::ULessThan, done, count * lines.map_or(1, |(lines, _)| lines));
            (
                code.value(Op::CompositeConstruct, triple, &[done.0, found[0].0, found[1].0]),
                code.test(Op::LogicalAnd, &[has_more, self.is_real]),
            )
        });
        found
    }
}
