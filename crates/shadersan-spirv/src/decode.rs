//! Cuts words into instructions, and checks each by itself.

use crate::grammar::Grammar;
use crate::module::HEADER_WORDS;
use crate::{IdTable, Inst, InstId, ReadError};

/// Goes through a module's instructions once, and notes the ids that they define.
pub(crate) struct Decoder<'w> {
    rest: &'w [u32],
    pub at: InstId,
    grammar: Grammar,
    bound: u32,
    /// The offset of the instruction that defines each id.
    pub definitions: IdTable,
}

impl<'w> Decoder<'w> {
    /// The words must hold a header, which gives this bound.
    pub(crate) fn new(words: &'w [u32], bound: u32) -> Self {
        let (rest, definitions) = (&words[HEADER_WORDS as usize..], IdTable::sized(bound, words.len()));
        Self { rest, at: InstId(HEADER_WORDS), grammar: Grammar::default(), bound, definitions }
    }

    /// The next instruction, unless the module ends here.
    #[inline(always)]
    pub(crate) fn next(&mut self) -> Result<Option<Inst<'w>>, ReadError> {
        let Some(&first) = self.rest.first() else { return Ok(None) };
        let Some((words, rest)) = self.rest.split_at_checked((first >> 16) as usize) else {
            return Err(ReadError::CutShort("inside an instruction"));
        };
        let inst = Inst { at: self.at, words, shape: self.grammar.shape(first) };
        if words.len() < inst.shape.map_or(1, |shape| shape.min_words.into()) {
            return Err(ReadError::at(inst, if words.is_empty() { "has a length of zero" } else { "lacks operands" }));
        }
        if let Some(id) = inst.result() {
            if !(1..self.bound).contains(&id.0) {
                return Err(ReadError::at(inst, "defines an id outside the module's bound"));
            } else if self.definitions.replace(id, inst.at.0) != 0 {
                return Err(ReadError::at(inst, "defines an id a second time"));
            }
        }
        (self.rest, self.at) = (rest, inst.end());
        Ok(Some(inst))
    }
}
