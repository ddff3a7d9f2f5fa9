//! Finds the parameters, blocks and calls of a function as it is read.

use spirv::Op;

use crate::decode::Decoder;
use crate::grammar::Family;
use crate::nesting::OpenMerges;
use crate::{Block, Function, Id, IdTable, Inst, InstId, ReadError};

/// The parts of the function that is being read. The lists keep their room from one function to the next.
#[derive(Default)]
pub(crate) struct FunctionReader {
    parameters: Vec<Id>,
    blocks: Vec<Block>,
    callees: Vec<Id>,
    pointer_users: Vec<InstId>,
    merges: OpenMerges,
}

impl FunctionReader {
    pub(crate) fn with_capacity(room: usize) -> Self {
        Self { blocks: Vec::with_capacity(room), pointer_users: Vec::with_capacity(2 * room), ..Self::default() }
    }

    /// Reads on from an `OpFunction` to its end.
    #[inline(never)]
    pub(crate) fn read(&mut self, head: Inst<'_>, decoder: &mut Decoder<'_>) -> Result<Function, ReadError> {
        // Where the last instruction that is no line starts and ends.
        let mut last = (head.at, head.end());
        loop {
            let Some(inst) = decoder.next()? else { return Err(ReadError::CutShort("inside a function")) };
            match inst.shape.map_or(Family::Other, |shape| shape.family) {
                Family::Plain => {}
                Family::Other => self.pointer_users.push(inst.at),
                _ if inst.is(Op::Label) => {
                    self.end_block(last, inst)?;
                    self.start_block(inst)?;
                }
                _ if inst.is_line() => continue,
                _ if inst.is(Op::FunctionEnd) => {
                    self.end_block(last, inst)?;
                    return Ok(self.finish(head, inst.end()));
                }
                Family::Type => return Err(ReadError::at(inst, "defines a type inside a function")),
                _ => self.structure(inst, &decoder.definitions)?,
            }
            last = (inst.at, inst.end());
        }
    }

    #[inline]
    fn structure(&mut self, inst: Inst<'_>, definitions: &IdTable) -> Result<(), ReadError> {
        match (inst.op(), self.blocks.last_mut()) {
            (Some(Op::SelectionMerge | Op::LoopMerge), Some(block)) => {
                block.merge = Some(inst.at);
                if definitions.get(inst.id(1)) == 0 {
                    self.merges.open(inst.id(1))?;
                }
            }
            (Some(Op::FunctionCall), Some(_)) => {
                self.callees.push(inst.id(3));
                self.pointer_users.push(inst.at);
            }
            (Some(Op::FunctionParameter), None) => self.parameters.push(inst.id(2)),
            (Some(Op::Function), _) => return Err(ReadError::at(inst, "starts a function inside another")),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn start_block(&mut self, label: Inst<'_>) -> Result<(), ReadError> {
        if label.words.len() != 2 {
            return Err(ReadError::at(label, "has too many operands"));
        }
        self.merges.close(label.id(1));
        let body = label.end()..label.end();
        self.blocks.push(Block { label: label.id(1), body, merge: None, terminator: label.at });
        Ok(())
    }

    #[inline]
    fn end_block(&mut self, last: (InstId, InstId), next: Inst<'_>) -> Result<(), ReadError> {
        let Some(block) = self.blocks.last_mut() else { return Ok(()) };
        (block.terminator, block.body.end) = last;
        if block.body.is_empty() { Err(ReadError::at(next, "follows an empty block")) } else { Ok(()) }
    }

    fn finish(&mut self, head: Inst<'_>, end: InstId) -> Function {
        Function {
            id: head.id(2),
            span: head.at..end,
            parameters: self.parameters.drain(..).collect(),
            blocks: self.blocks.drain(..).collect(),
            callees: self.callees.drain(..).collect(),
            pointer_users: self.pointer_users.drain(..).collect(),
        }
    }
}
