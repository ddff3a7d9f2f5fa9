//! Which variables become values, and where their definitions meet.
//!
//! A function or private variable is promoted if every use of a pointer into it is a load, a store, an access chain or
//! an inlined call. Each of its lanes is then a cell. Any other use could change it unseen, and each word of an
//! unknown instruction counts as one. A private variable is not promoted at all where such an instruction, or a call
//! that is not inlined, could reach it without naming it.

use std::ops::Range;

use rustc_hash::FxHashMap;
use shadersan_spirv::spirv::{Op, StorageClass};
use shadersan_spirv::{BlockId, Id, Inst, InstId, Type};
use smallvec::SmallVec;

use super::Lowering;

/// A pointer, as a variable and the indices into it, each with the instance that it is a value of.
pub(super) struct Pointer<'m> {
    pub variable: Inst<'m>,
    /// The instance that owns the variable, or 0 for a global one.
    pub owner: usize,
    pub indices: SmallVec<[(usize, Id); 4]>,
}

struct Variable {
    id: Id,
    ty: Id,
    cells: Range<usize>,
    /// The block that declares it.
    block: BlockId,
    escapes: bool,
}

pub(super) struct Variables {
    numbers: FxHashMap<(usize, InstId), usize>,
    all: Vec<Variable>,
    /// For each cell, its variable and the blocks that may store to it.
    cells: Vec<(usize, SmallVec<[BlockId; 4]>)>,
}

/// The cell that stands for what buffers hold. Whatever may write to one makes it undefined.
pub(super) const BUFFERS: usize = 0;

impl Default for Variables {
    fn default() -> Self {
        let buffers = Variable { id: Id(0), ty: Id(0), cells: BUFFERS..1, block: BlockId::ENTRY, escapes: false };
        let cells = vec![(0, SmallVec::new())];
        Self { numbers: FxHashMap::default(), all: vec![buffers], cells }
    }
}

impl Variables {
    /// The type and the cells of a pointer's variable, if that is promoted.
    pub(super) fn promoted(&self, pointer: &Pointer<'_>) -> Option<(Id, Range<usize>)> {
        let variable = &self.all[self.number(pointer)?];
        (!variable.escapes).then(|| (variable.ty, variable.cells.clone()))
    }

    fn number(&self, pointer: &Pointer<'_>) -> Option<usize> {
        self.numbers.get(&(pointer.owner, pointer.variable.at())).copied()
    }

    pub(super) fn cell_count(&self) -> usize {
        self.cells.len()
    }

    /// The variable of a cell, its type, and the lane.
    pub(super) fn describe(&self, cell: usize) -> (Id, Id, usize) {
        let variable = &self.all[self.cells[cell].0];
        (variable.id, variable.ty, cell - variable.cells.start)
    }
}

impl<'m> Lowering<'_, 'm> {
    /// Follows a pointer to its variable.
    pub(super) fn pointer(&self, mut instance: usize, mut id: Id) -> Option<Pointer<'m>> {
        let mut indices = SmallVec::new();
        loop {
            self.budget.spend(1)?;
            let inst = self.module.definition(id)?;
            match inst.op()? {
                Op::Variable => {
                    indices.reverse();
                    let owner = if self.module.is_global(inst) { 0 } else { instance };
                    return Some(Pointer { variable: inst, owner, indices });
                }
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
                    indices.extend(inst.ids_from(4).iter().rev().map(|&index| (instance, index)));
                    id = inst.id(3);
                }
                Op::FunctionParameter => (instance, id) = self.flow.argument(instance, id)?,
                _ => return None,
            }
        }
    }

    /// Gives a variable its cells, if it has lanes.
    pub(super) fn declare(&mut self, owner: usize, inst: Inst<'_>, block: BlockId) {
        let Some(ty) = self.module.pointee(inst.id(2)) else { return };
        let Variables { numbers, all, cells, .. } = &mut self.variables;
        let (start, count) = (cells.len(), self.shapes.widths(ty).len());
        if count > 0 {
            cells.resize(start + count, (all.len(), SmallVec::from_elem(block, 1)));
            numbers.insert((owner, inst.at()), all.len());
            all.push(Variable { id: inst.id(2), ty, cells: start..start + count, block, escapes: false });
        }
    }

    /// For each block, the cells whose definitions meet there.
    pub(super) fn find_joins(&mut self) -> Option<Vec<Vec<usize>>> {
        let flow = self.flow;
        // A phi may name a pointer whose variable is declared later in this order.
        let mut escapes = Vec::new();
        for &block in flow.dominators.preorder() {
            let piece = &flow.pieces[block.index()];
            for inst in self.module.span(&piece.span) {
                self.note(piece.instance, block, inst, &mut escapes);
                if self.variables.cells[BUFFERS].1.last() != Some(&block) && self.may_write_buffers(inst) {
                    self.variables.cells[BUFFERS].1.push(block);
                }
            }
        }
        for (instance, id) in escapes {
            self.escape(instance, id);
        }

        let frontiers = flow.dominators.frontiers(&flow.cfg);
        let mut joins = vec![Vec::new(); flow.pieces.len()];
        for (cell, (variable, work)) in self.variables.cells.iter_mut().enumerate() {
            let variable = &self.variables.all[*variable];
            while let Some(block) = work.pop().filter(|_| !variable.escapes) {
                self.budget.spend(1 + frontiers[block.index()].len())?;
                for &join in &frontiers[block.index()] {
                    let is_in_scope = join != variable.block && flow.dominators.dominates(variable.block, join);
                    if is_in_scope && joins[join.index()].last() != Some(&cell) {
                        joins[join.index()].push(cell);
                        work.push(join);
                    }
                }
            }
        }
        self.budget.spend(0).map(|()| joins)
    }

    fn note(&mut self, instance: usize, block: BlockId, inst: Inst<'m>, escapes: &mut Vec<(usize, Id)>) {
        let module = self.module;
        let mut used = |position| {
            if let Type::Pointer { class: StorageClass::Function | StorageClass::Private, .. } =
                module.value_type(inst.id(position))
            {
                escapes.push((instance, inst.id(position)));
            }
        };
        match inst.op() {
            Some(Op::Variable) => {
                used(4);
                self.declare(instance, inst, block);
            }
            Some(Op::Store | Op::CopyMemory) => {
                if inst.is(Op::Store) {
                    used(2);
                }
                self.note_store(instance, block, inst.id(1));
            }
            Some(Op::Load | Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) => {}
            Some(op) if op != Op::Select && (Op::SNegate..=Op::BitCount).contains(&op) => {}
            Some(Op::FunctionCall) if self.calls.inlines(inst) => {}
            _ if module.is_non_semantic(inst) => {}
            _ => module.id_operands(inst, used),
        }
    }

    fn note_store(&mut self, instance: usize, block: BlockId, target: Id) -> Option<()> {
        let pointer = self.pointer(instance, target)?;
        let variable = &self.variables.all[self.variables.number(&pointer)?];
        let (mut ty, mut cells) = (variable.ty, variable.cells.clone());
        for index in pointer.indices.iter().map_while(|&(_, index)| self.constants.get(index)) {
            let Some((part, lanes)) = self.shapes.part(ty, index).filter(|_| !self.shapes.is_whole(ty)) else { break };
            (ty, cells) = (part, cells.start + lanes.start..cells.start + lanes.end);
        }
        for (_, blocks) in self.variables.cells[cells].iter_mut().filter(|(_, blocks)| blocks.last() != Some(&block)) {
            blocks.push(block);
        }
        Some(())
    }

    pub(super) fn escape(&mut self, instance: usize, id: Id) {
        if let Some(number) = self.pointer(instance, id).and_then(|pointer| self.variables.number(&pointer)) {
            self.variables.all[number].escapes = true;
        }
    }
}
