//! The value model: each integer scalar, and each component of an integer vector, as one SSA value.
//!
//! Compilers keep most values in function variables. A variable that is only loaded and stored, whole or by constant
//! component, is promoted here, for the analysis alone. Any other use of its pointer (a call, a dynamic index, an
//! unknown instruction) could change it unseen, and then each load of it stays a value of its own.
//!
//! Two ids that resolve to one [`Value`] hold the same bits, so a guard on one holds for the other.

use std::cell::Cell;

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{BlockId, Constants, Function, Id, Inst, InstId, Module};
use smallvec::SmallVec;

use crate::cfg::{Cfg, block_of};
use crate::dominators::Dominators;

/// The steps that the analysis of a function may take, for each of its words.
const STEPS_PER_WORD: u32 = 64;

/// One component of a result or a variable. A scalar has only lane 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lane {
    pub id: Id,
    pub lane: u32,
}

impl Lane {
    pub(crate) fn scalar(id: Id) -> Self {
        Self { id, lane: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    /// What an instruction computes.
    Result(Lane),
    /// What a promoted variable holds at the start of a block where its definitions meet.
    Join { variable: Lane, block: BlockId },
}

impl Value {
    /// The result or variable that gives the value its type.
    fn id(self) -> Id {
        match self {
            Self::Result(lane) | Self::Join { variable: lane, .. } => lane.id,
        }
    }
}

/// The values that meet at a phi or a join, each with the block that it comes from. `None` is undefined.
pub(crate) type Incoming = SmallVec<[(BlockId, Option<Value>); 2]>;

#[derive(Default)]
struct Definitions {
    /// Each store and what it stores, in order.
    stores: Vec<(InstId, Lane)>,
    /// Found when the variable is first asked about.
    joins: Option<FxHashSet<BlockId>>,
}

pub(crate) struct Values<'a> {
    pub module: &'a Module,
    pub constants: &'a Constants<'a>,
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub dominators: Dominators,
    /// The variable behind each pointer that may be promoted, and the component if it points to one.
    pointers: FxHashMap<Id, (Id, Option<u32>)>,
    escaped: FxHashSet<Id>,
    definitions: FxHashMap<Lane, Definitions>,
    budget: Cell<u32>,
}

impl<'a> Values<'a> {
    pub(crate) fn new(module: &'a Module, constants: &'a Constants<'a>, function: &'a Function, cfg: &'a Cfg) -> Self {
        let words = function.span.end.0 - function.span.start.0;
        let mut values = Self {
            module,
            constants,
            function,
            cfg,
            dominators: Dominators::new(cfg),
            pointers: FxHashMap::default(),
            escaped: FxHashSet::default(),
            definitions: FxHashMap::default(),
            budget: Cell::new(words.saturating_mul(STEPS_PER_WORD)),
        };
        module.span(&function.span).for_each(|inst| values.scan(inst));
        // A phi may use a pointer that is defined after it.
        for phi in module.span(&function.span).filter(|inst| inst.is(Op::Phi)) {
            phi.ids_from(3).iter().for_each(|&id| values.escape(id));
        }
        values
    }

    /// Takes one step from the budget. Once that is spent, callers must assume nothing more.
    pub(crate) fn step(&self) -> Option<()> {
        self.budget.set(self.budget.get().checked_sub(1)?);
        Some(())
    }

    fn scan(&mut self, inst: Inst<'a>) {
        let module = self.module;
        match inst.op() {
            Some(Op::Variable) if module.pointee(inst.id(2)).is_some_and(|ty| module.int_width(ty).is_some()) => {
                self.pointers.insert(inst.id(2), (inst.id(2), None));
                if inst.word(4) != 0 {
                    self.store(inst.at(), inst.id(2), inst.id(4));
                }
            }
            Some(Op::Load) => {}
            Some(Op::Store) => {
                self.store(inst.at(), inst.id(1), inst.id(2));
                self.escape(inst.id(2));
            }
            Some(Op::AccessChain | Op::InBoundsAccessChain) => {
                if let Some(&(variable, None)) = self.pointers.get(&inst.id(3))
                    && let Some(lane) =
                        self.constants.get(inst.id(4)).filter(|&lane| lane < self.lanes(variable).into())
                {
                    self.pointers.insert(inst.id(2), (variable, Some(lane as u32)));
                } else {
                    self.escape(inst.id(3));
                }
            }
            _ if module.is_non_semantic(inst) => {}
            _ => module.id_operands(inst, |position| self.escape(inst.id(position))),
        }
    }

    fn lanes(&self, variable: Id) -> u32 {
        self.module.pointee(variable).map_or(0, |ty| self.module.components(ty).1)
    }

    fn escape(&mut self, pointer: Id) {
        self.escaped.extend(self.pointers.get(&pointer).map(|&(variable, _)| variable));
    }

    fn store(&mut self, at: InstId, pointer: Id, value: Id) {
        let Some(&(variable, component)) = self.pointers.get(&pointer) else { return };
        for lane in 0..if component.is_some() { 1 } else { self.lanes(variable) } {
            let target = Lane { id: variable, lane: component.unwrap_or(lane) };
            self.definitions.entry(target).or_default().stores.push((at, Lane { id: value, lane }));
        }
    }

    /// The width of a value, if it is an integer.
    pub(crate) fn width(&self, value: Value) -> Option<u32> {
        let id = value.id();
        self.module.int_width(self.module.pointee(id).or_else(|| self.module.type_of(id))?)
    }

    /// Looks through loads of promoted variables, copies, casts and the building and splitting of vectors.
    pub(crate) fn resolve(&mut self, lane: Lane) -> Value {
        let mut value = Value::Result(lane);
        while let Value::Result(lane) = value
            && let Some(source) = self.source(lane)
        {
            value = source;
        }
        value
    }

    fn source(&mut self, Lane { id, lane }: Lane) -> Option<Value> {
        self.step()?;
        let module = self.module;
        let inst = module.definition(id)?;
        // How many lanes an operand has, if they are integers as wide as the result's.
        let lanes = |operand| {
            let ty = module.type_of(operand)?;
            (module.int_width(ty)? == module.int_width(inst.id(1))?).then(|| module.components(ty).1)
        };
        // Finds a lane in the operands, laid end to end.
        let pick = |operands: &[Id], mut lane: u32| {
            for &id in operands {
                match lane.checked_sub(lanes(id)?) {
                    Some(rest) => lane = rest,
                    None => return Some(Value::Result(Lane { id, lane })),
                }
            }
            None
        };
        let operands = inst.ids_from(3);
        match inst.op()? {
            Op::Load => {
                let &(variable, component) = self.pointers.get(&inst.id(3))?;
                let variable = Lane { id: variable, lane: component.unwrap_or(lane) };
                self.reaching(variable, self.function.block_at(inst.at())?, inst.at())
            }
            Op::CopyObject | Op::Bitcast | Op::CompositeConstruct => pick(operands, lane),
            Op::CompositeExtract => pick(&operands[..1], inst.word(4)),
            Op::CompositeInsert if inst.word(5) == lane => pick(&operands[..1], 0),
            Op::CompositeInsert => pick(&operands[1..2], lane),
            Op::VectorShuffle => pick(&operands[..2], inst.word(5 + lane as usize)),
            _ => None,
        }
    }

    /// What a variable holds just before an instruction, unless that is undefined or cannot be known.
    fn reaching(&mut self, variable: Lane, mut block: BlockId, mut before: InstId) -> Option<Value> {
        if self.escaped.contains(&variable.id) {
            return None;
        }
        if self.definitions.get(&variable)?.joins.is_none() {
            let joins = self.find_joins(variable)?;
            self.definitions.get_mut(&variable)?.joins = Some(joins);
        }
        let Definitions { stores, joins } = self.definitions.get(&variable)?;
        loop {
            self.step()?;
            if let Some(&(at, stored)) = stores[..stores.partition_point(|&(at, _)| at < before)].last()
                && at >= self.function.blocks[block.index()].body.start
            {
                return Some(Value::Result(stored));
            }
            if joins.as_ref()?.contains(&block) {
                return Some(Value::Join { variable, block });
            }
            block = self.dominators.parent(block)?;
            before = self.function.blocks[block.index()].terminator;
        }
    }

    /// The iterated dominance frontier of a variable's stores.
    fn find_joins(&self, variable: Lane) -> Option<FxHashSet<BlockId>> {
        let stores = &self.definitions.get(&variable)?.stores;
        let mut work: Vec<_> = stores.iter().filter_map(|&(at, _)| self.function.block_at(at)).collect();
        let mut joins = FxHashSet::default();
        while let Some(block) = work.pop() {
            self.step()?;
            work.extend(self.dominators.frontier(block).iter().filter(|&&join| joins.insert(join)));
        }
        Some(joins)
    }

    /// The block of a phi or a join, and the values that meet there.
    pub(crate) fn incoming(&mut self, value: Value) -> Option<(BlockId, Incoming)> {
        let (module, function) = (self.module, self.function);
        let mut incoming = Incoming::new();
        match value {
            Value::Join { variable, block } => {
                for &from in self.cfg.predecessors(block) {
                    let held = self.reaching(variable, from, function.blocks[from.index()].terminator);
                    let resolved =
                        held.map(|held| if let Value::Result(lane) = held { self.resolve(lane) } else { held });
                    incoming.push((from, resolved));
                }
                Some((block, incoming))
            }
            Value::Result(Lane { id, lane }) => {
                let phi = module.definition(id).filter(|inst| inst.is(Op::Phi))?;
                for &[id, parent] in phi.ids_from(3).as_chunks().0 {
                    incoming.push((block_of(module, function, parent)?, Some(self.resolve(Lane { id, lane }))));
                }
                Some((function.block_at(phi.at())?, incoming))
            }
        }
    }
}
