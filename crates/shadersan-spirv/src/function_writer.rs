//! Writing a function whose blocks may be split.
//!
//! A split leaves the old label on the first piece and the old terminator on the last. Three things then need care,
//! and all are done here:
//!
//! - A phi names the block that control came from, which is now the last piece.
//! - A loop header must keep its phis and its `OpLoopMerge`, so its other instructions move to a block of their own.
//! - An `OpSampledImage` must stand in the block that uses it, so it is repeated after a split.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Op, SelectionControl};

use crate::{Block, Builder, Function, Id, Inst, InstId, Module, encode};

/// Writes one function, new or rewritten.
pub struct FunctionWriter<'b, 'm> {
    /// For types, constants and ids.
    pub builder: &'b mut Builder<'m>,
    id: Id,
    code: Vec<u32>,
    /// The label of the piece that is being written.
    label: Id,
    /// Where in `code` the entry block's variables end, and the code to insert there.
    prologue: (usize, Vec<u32>),
    /// Whether `code` and the prologue's code have changed places.
    in_prologue: bool,
    /// Where in `code` the copied phis are.
    phis: Vec<usize>,
    /// For each block that was split, the label of its last piece.
    last_pieces: FxHashMap<Id, Id>,
    /// The `OpSampledImage` results of the current block, each with the piece that it is in.
    sampled_images: FxHashMap<Id, Id>,
    /// For a loop header whose body was moved out: its `OpLoopMerge`, and the continue target if that is new.
    moved_header: Option<(InstId, Option<Id>)>,
}

impl<'b, 'm> FunctionWriter<'b, 'm> {
    fn empty(builder: &'b mut Builder<'m>, id: Id) -> Self {
        let (code, prologue, in_prologue, phis, last_pieces, sampled_images, moved_header) = Default::default();
        Self { builder, id, code, label: Id(0), prologue, in_prologue, phis, last_pieces, sampled_images, moved_header }
    }

    /// Starts a new function that returns nothing, and its first block. Also gives its parameters.
    pub fn create<const N: usize>(builder: &'b mut Builder<'m>, parameter_types: [Id; N]) -> (Self, [Id; N]) {
        let id = builder.fresh_id();
        Self::create_as(builder, id, parameter_types)
    }

    /// Like [`create`](Self::create), under an id that calls may have named already.
    pub fn create_as<const N: usize>(
        builder: &'b mut Builder<'m>,
        id: Id,
        parameter_types: [Id; N],
    ) -> (Self, [Id; N]) {
        let void = builder.void_type();
        let signature = builder.function_type(void, &parameter_types);
        let mut writer = Self::empty(builder, id);
        writer.emit(Op::Function, &[void.0, id.0, 0, signature.0]);
        let parameters = parameter_types.map(|ty| writer.value(Op::FunctionParameter, ty, &[]));
        let entry = writer.builder.fresh_id();
        writer.start_piece(entry);
        writer.prologue.0 = writer.code.len();
        (writer, parameters)
    }

    /// Starts to rewrite a function. Each block follows, in order, between [`open`](Self::open) and
    /// [`close`](Self::close).
    pub fn rewrite(builder: &'b mut Builder<'m>, function: &Function) -> Self {
        let module = builder.module();
        let mut writer = Self::empty(builder, function.id);
        for inst in module.span(&function.span).take_while(|inst| !inst.is(Op::Label) && !inst.is(Op::FunctionEnd)) {
            writer.copy(inst);
        }
        writer
    }

    /// The module as it was.
    pub fn module(&self) -> &'m Module {
        self.builder.module()
    }

    /// The label of the piece that is being written.
    pub fn label(&self) -> Id {
        self.label
    }

    /// Starts a block, and copies the phis or variables that must come first. Gives the instructions that remain
    /// before its merge instruction and terminator. Only with `will_split` may the caller start new pieces.
    pub fn open(&mut self, block: &Block, will_split: bool) -> impl Iterator<Item = Inst<'m>> + use<'m> {
        self.open_with(block, will_split, &[])
    }

    /// Like [`open`](Self::open), with further phis. Each is its type, its result, and its operands as they would have
    /// been in the original function.
    pub fn open_with(
        &mut self,
        block: &Block,
        will_split: bool,
        phis: &[Vec<u32>],
    ) -> impl Iterator<Item = Inst<'m>> + use<'m> {
        let module = self.module();
        let is_entry = self.label == Id(0);
        let is_leading = |inst: &Inst<'_>| matches!(inst.op(), Some(Op::Phi | Op::Variable | Op::UntypedVariableKHR));
        let end = block.merge.unwrap_or(block.terminator);
        let head = module.span(&(block.body.start..end)).take_while(|i| is_leading(i) || module.is_non_semantic(*i));
        let start = head.filter(is_leading).last().map_or(block.body.start, Inst::end);

        self.start_piece(block.label);
        self.sampled_images.clear();
        for phi in phis {
            self.phis.push(self.code.len());
            self.emit(Op::Phi, phi);
        }
        module.span(&(block.body.start..start)).for_each(|inst| self.copy(inst));
        if is_entry {
            self.prologue.0 = self.code.len();
        }
        if let Some(merge) = block.merge.map(|at| module.inst(at)).filter(|merge| will_split && merge.is(Op::LoopMerge))
        {
            // A header that is its own continue target needs another, for the back edge to leave from.
            let terminator = module.inst(block.terminator);
            let targets = terminator.ids_from(1).iter().take(3);
            let new_continue = { targets }.any(|&target| target == block.label).then(|| self.builder.fresh_id());
            let continue_target = new_continue.unwrap_or(merge.id(2));
            let operands = [merge.word(1), continue_target.0].into_iter().chain(merge.words_from(3).iter().copied());
            encode(&mut self.code, Op::LoopMerge, operands);
            let body = self.builder.fresh_id();
            self.branch_to_piece(body);
            self.moved_header = Some((merge.at(), new_continue));
        }
        module.span(&(start..end))
    }

    /// Ends a block with its own merge instruction and terminator.
    pub fn close(&mut self, block: &Block) {
        let module = self.module();
        let terminator = module.inst(block.terminator);
        let mut unreachable_merge = None;
        match self.moved_header.take() {
            None => {
                module.span(&(block.merge.unwrap_or(block.terminator)..block.terminator)).for_each(|i| self.copy(i))
            }
            Some((_, Some(new_continue))) => self.branch_to_piece(new_continue),
            Some((merge, None)) => {
                // Outside a header, a branch with two ways into the loop's body must be a selection.
                let exits = &module.inst(merge).ids_from(1)[..2];
                let (yes, no) = (terminator.id(2), terminator.id(3));
                if terminator.is(Op::BranchConditional) && yes != no && !exits.contains(&yes) && !exits.contains(&no) {
                    let merge = *unreachable_merge.insert(self.builder.fresh_id());
                    self.emit(Op::SelectionMerge, &[merge.0, 0]);
                }
            }
        }
        self.copy(terminator);
        if self.label != block.label {
            self.last_pieces.insert(block.label, self.label);
        }
        if let Some(merge) = unreachable_merge {
            self.start_piece(merge);
            self.emit(Op::Unreachable, &[]);
        }
    }

    /// Copies an instruction.
    pub fn copy(&mut self, inst: Inst<'_>) {
        self.copy_with(inst, &[]);
    }

    /// Copies an instruction with other ids at some positions.
    pub fn copy_with(&mut self, inst: Inst<'_>, changes: &[(usize, Id)]) {
        let module = self.module();
        let mut repeated = SmallVec::<[(usize, Id); 2]>::new();
        if !self.sampled_images.is_empty() {
            module.id_operands(inst, |position| {
                if self.sampled_images.get(&inst.id(position)).is_some_and(|&piece| piece != self.label)
                    && changes.iter().all(|&(changed, _)| changed != position)
                    && let Some(sampled_image) = module.operand(inst, position)
                {
                    repeated.push((position, self.repeat(sampled_image, &[])));
                }
            });
        }
        let start = self.code.len();
        self.code.extend_from_slice(inst.words());
        for &(position, id) in repeated.iter().chain(changes) {
            self.code[start + position] = id.0;
        }
        match inst.op() {
            Some(Op::Phi) => self.phis.push(start),
            Some(Op::SampledImage) => _ = self.sampled_images.insert(Id(self.code[start + 2]), self.label),
            _ => {}
        }
    }

    /// Computes an instruction's result once more, with other ids at some positions and the same decorations.
    pub fn repeat(&mut self, inst: Inst<'_>, changes: &[(usize, Id)]) -> Id {
        let result = self.builder.fresh_like(inst.id(2));
        self.copy_with(inst, &changes.iter().copied().chain([(2, result)]).collect::<SmallVec<[_; 4]>>());
        result
    }

    /// Emits any instruction.
    pub fn emit(&mut self, op: Op, operands: &[u32]) {
        encode(&mut self.code, op, operands.iter().copied());
    }

    /// Emits an instruction that defines `result`.
    pub fn define(&mut self, op: Op, ty: Id, result: Id, operands: &[u32]) {
        encode(&mut self.code, op, [ty.0, result.0].into_iter().chain(operands.iter().copied()));
    }

    /// Emits an instruction with a fresh result.
    pub fn value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let result = self.builder.fresh_id();
        self.define(op, ty, result, operands);
        result
    }

    /// Emits an instruction on ids whose result is a boolean.
    pub fn test(&mut self, op: Op, operands: &[Id]) -> Id {
        let ty = self.builder.bool_type();
        self.value(op, ty, bytemuck::cast_slice(operands))
    }

    /// Emits an instruction on ids whose result is a 32-bit unsigned integer.
    pub fn word(&mut self, op: Op, operands: &[Id]) -> Id {
        let ty = self.builder.uint_type(32);
        self.value(op, ty, bytemuck::cast_slice(operands))
    }

    /// Chooses whether code goes to the start of the function, where its results dominate everything and where it
    /// must not branch. Gives the choice that held before.
    pub fn write_prologue(&mut self, enable: bool) -> bool {
        if enable != self.in_prologue {
            std::mem::swap(&mut self.code, &mut self.prologue.1);
        }
        std::mem::replace(&mut self.in_prologue, enable)
    }

    /// Whether code goes to the start of the function.
    pub fn is_in_prologue(&self) -> bool {
        self.in_prologue
    }

    /// Emits `if condition == when { body }`. Gives the result of `body` and the two labels that a phi after the
    /// selection needs: the one from `body`, then the one from around it.
    pub fn selection<T>(&mut self, condition: Id, when: bool, body: impl FnOnce(&mut Self) -> T) -> (T, [Id; 2]) {
        let (around, inside, merge) = (self.label, self.builder.fresh_id(), self.builder.fresh_id());
        let [yes, no] = if when { [inside, merge] } else { [merge, inside] };
        self.emit(Op::SelectionMerge, &[merge.0, SelectionControl::NONE.bits()]);
        self.emit(Op::BranchConditional, &[condition.0, yes.0, no.0]);
        self.start_piece(inside);
        let result = body(self);
        let from_body = self.label;
        self.branch_to_piece(merge);
        (result, [from_body, around])
    }

    /// Starts a piece, after a terminator.
    pub fn start_piece(&mut self, label: Id) {
        self.emit(Op::Label, &[label.0]);
        self.label = label;
    }

    /// Ends the current piece with a branch to a new one.
    pub fn branch_to_piece(&mut self, label: Id) {
        self.emit(Op::Branch, &[label.0]);
        self.start_piece(label);
    }

    /// Ends the function, gives it to the builder and returns its id.
    pub fn finish(mut self) -> Id {
        self.emit(Op::FunctionEnd, &[]);
        for &start in &self.phis {
            let end = start + (self.code[start] >> 16) as usize;
            for [_, parent] in self.code[start + 3..end].as_chunks_mut().0 {
                *parent = self.last_pieces.get(&Id(*parent)).map_or(*parent, |last| last.0);
            }
        }
        let (at, prologue) = self.prologue;
        self.code.splice(at..at, prologue);
        self.builder.set_function(self.id, self.code);
        self.id
    }
}
