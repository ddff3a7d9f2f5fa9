//! One control-flow graph for a function and all that it calls.
//!
//! Each call gets an [`Instance`] of its callee, so ranges, guards and variables cross calls as they cross blocks. Where
//! that would grow too large, the largest functions stay calls, and are analysed on their own with unknown arguments.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{BlockId, Constants, Function, Id, Inst, InstId, Module};

use crate::Error;
use crate::cfg::{Cfg, Edges, successors};
use crate::dominators::Dominators;

/// Inlining may make the code this many times as large, and add [`FREE_WORDS`] more.
const MAX_GROWTH: u64 = 8;
const FREE_WORDS: u64 = 200_000;

/// The functions of an entry point.
pub(crate) struct Calls<'m> {
    module: &'m Module,
    functions: Vec<Outline<'m>>,
    numbers: FxHashMap<Id, usize>,
    /// The functions that an instruction other than a call runs, as some on cooperative matrices do.
    callbacks: FxHashSet<Id>,
    /// Whether any has an instruction that is newer than the grammar.
    has_unknown: bool,
    /// Whether any asks a buffer or a tensor for its size.
    pub asks_lengths: bool,
    /// The functions that need a [`Flow`] of their own. The first is the entry point's.
    pub roots: Vec<usize>,
}

struct Outline<'m> {
    function: &'m Function,
    successors: Vec<Edges>,
    cfg: Cfg,
    /// Each call that can be reached, in order, with the number of its callee.
    calls: Vec<(Inst<'m>, usize)>,
    is_inlined: bool,
    is_called: bool,
}

/// A function, as one call runs it.
pub(crate) struct Instance<'m> {
    /// Its place among the entry point's functions.
    pub number: usize,
    pub function: &'m Function,
    /// The instance that calls it, and the call.
    pub caller: Option<(usize, Inst<'m>)>,
    /// Where its words start, if those of all instances are laid end to end.
    pub first_word: usize,
    /// Its pieces, in the order of their instructions.
    pub pieces: Range<usize>,
}

/// A block, or the part of one between two calls. It ends with its terminator or with a call.
pub(super) struct Piece {
    pub instance: usize,
    pub label: Id,
    pub span: Range<InstId>,
    pub last: InstId,
    /// The call that returns to it.
    pub resumes: Option<InstId>,
}

/// A root and its instances. The blocks of its graph are pieces.
pub(crate) struct Flow<'m> {
    pub instances: Vec<Instance<'m>>,
    pub(super) pieces: Vec<Piece>,
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub words: usize,
    /// Whether it shows all that an invocation does.
    pub(super) is_complete: bool,
}

fn words(function: &Function) -> usize {
    (function.span.end.0 - function.span.start.0) as usize
}

impl<'m> Calls<'m> {
    /// `ids` are all the functions that an entry point reaches, its own first.
    pub(crate) fn new(
        module: &'m Module,
        constants: &Constants<'_>,
        ids: impl Iterator<Item = Id> + Clone,
    ) -> Result<Self, Error> {
        let numbers: FxHashMap<_, _> = ids.clone().zip(0..).collect();
        let (mut functions, mut callbacks, mut asks_lengths, mut has_unknown) =
            (Vec::new(), FxHashSet::default(), false, false);
        for id in ids {
            let function = module.function(id).ok_or(Error::Unsupported("it calls something that is no function"))?;
            let ends = function.blocks.iter().map(|block| module.inst(block.terminator));
            let successors: Vec<_> =
                ends.map(|end| successors(module, constants, function, end)).collect::<Result<_, _>>()?;
            let cfg = Cfg::new(&successors);
            let reached = (0..).map(BlockId).zip(&function.blocks).filter(|&(id, _)| cfg.reaches(id));
            let mut calls = Vec::new();
            for inst in reached.flat_map(|(_, block)| module.span(&block.body)) {
                if inst.is(Op::FunctionCall) {
                    calls.extend(numbers.get(&inst.id(3)).map(|&callee| (inst, callee)));
                } else if inst.op().is_none_or(|op| op > Op::PtrDiff) {
                    has_unknown |= inst.op().is_none();
                    let mut named = |id| callbacks.extend(module.function(id).map(|function| function.id));
                    module.id_operands(inst, |position| named(inst.id(position)));
                }
                asks_lengths |= inst.is(Op::ArrayLength) || inst.is(Op::TensorQuerySizeARM);
            }
            functions.push(Outline { function, successors, cfg, calls, is_inlined: false, is_called: false });
        }
        let mut calls = Self { module, functions, numbers, callbacks, has_unknown, asks_lengths, roots: Vec::new() };
        calls.choose_roots();
        Ok(calls)
    }

    /// The words of all the functions.
    pub(crate) fn words(&self) -> u64 {
        self.functions.iter().map(|outline| words(outline.function) as u64).sum()
    }

    /// Whether an instruction can run, as far as constants tell.
    pub(crate) fn reaches(&self, function: usize, at: InstId) -> bool {
        let Outline { function, cfg, is_called, .. } = &self.functions[function];
        *is_called && function.block_at(at).is_none_or(|block| cfg.reaches(block))
    }

    fn choose_roots(&mut self) {
        let callees = |outline: &Outline<'_>| outline.calls.iter().map(|&(_, callee)| BlockId(callee as u32)).collect();
        let mut edges: Vec<Edges> = self.functions.iter().map(callees).collect();
        let numbers = (0..).map(BlockId).zip(&self.functions);
        edges[0].extend(numbers.filter(|(_, it)| self.callbacks.contains(&it.function.id)).map(|(number, _)| number));
        let graph = Cfg::new(&edges);
        let order: Vec<_> = graph.reverse_postorder().iter().map(|function| function.index()).collect();
        order.iter().for_each(|&number| self.functions[number].is_called = true);
        let room = self.words() * MAX_GROWTH + FREE_WORDS;
        let mut sizes = vec![0u64; self.functions.len()];
        for limit in std::iter::successors(Some(room), |&limit| (limit > 0).then_some(limit / 4)) {
            for &number in order.iter().rev() {
                let Outline { function, calls, .. } = &self.functions[number];
                let inlined = calls.iter().filter(|&&(_, callee)| self.functions[callee].is_inlined);
                sizes[number] = inlined.fold(words(function) as u64, |size, &(_, it)| size.saturating_add(sizes[it]));
                // Recursion is invalid, but must not make this loop for ever.
                let callers = graph.predecessors(BlockId(number as u32));
                let recurs = callers.iter().any(|&caller| graph.rank(caller) >= graph.rank(BlockId(number as u32)));
                let is_root = number == 0 || recurs || self.callbacks.contains(&function.id);
                self.functions[number].is_inlined = !is_root && sizes[number] <= limit;
            }
            self.roots = order.iter().copied().filter(|&number| !self.functions[number].is_inlined).collect();
            if self.roots.iter().fold(0, |size, &root| sizes[root].saturating_add(size)) <= room {
                break;
            }
        }
    }

    /// Whether a call's callee takes its place.
    pub(super) fn inlines(&self, call: Inst<'_>) -> bool {
        self.numbers.get(&call.id(3)).is_some_and(|&callee| self.functions[callee].is_inlined)
    }

    /// `None` if a loop has two ways in.
    pub(crate) fn flow(&self, root: usize) -> Option<Flow<'m>> {
        let (mut instances, mut pieces, mut edges, mut first_word) = (Vec::new(), Vec::new(), Vec::<Edges>::new(), 0);
        // Each instance to come: its function, and its call with the piece that ends in it.
        let mut queue = vec![(root, None)];
        while let Some(&(number, call)) = queue.get(instances.len()) {
            let Outline { function, successors, calls, .. } = &self.functions[number];
            let (instance, first_piece) = (instances.len(), pieces.len());
            let mut calls = calls.iter().filter(|&&(_, callee)| self.functions[callee].is_inlined).peekable();
            let mut starts = Vec::with_capacity(function.blocks.len() + 1);
            for block in &function.blocks {
                starts.push(pieces.len());
                let (label, mut start, mut resumes) = (block.label, block.body.start, None);
                while let Some(&(call, callee)) = calls.next_if(|(call, _)| call.at() < block.body.end) {
                    queue.push((callee, Some((instance, call, pieces.len()))));
                    pieces.push(Piece { instance, label, span: start..call.end(), last: call.at(), resumes });
                    (start, resumes) = (call.end(), Some(call.at()));
                }
                pieces.push(Piece { instance, label, span: start..block.body.end, last: block.terminator, resumes });
            }
            starts.push(pieces.len());
            edges.resize(pieces.len(), Edges::new());
            let id = |piece: usize| BlockId(piece as u32);
            for ((block, targets), &next) in function.blocks.iter().zip(successors).zip(&starts[1..]) {
                edges[next - 1].extend(targets.iter().map(|target| id(starts[target.index()])));
                let returns = matches!(self.module.inst(block.terminator).op(), Some(Op::Return | Op::ReturnValue));
                edges[next - 1].extend(call.filter(|_| returns).map(|(_, _, piece)| id(piece + 1)));
            }
            if let Some((_, _, piece)) = call {
                edges[piece].push(id(first_piece));
            }
            let caller = call.map(|(instance, call, _)| (instance, call));
            instances.push(Instance { number, function, caller, first_word, pieces: first_piece..pieces.len() });
            first_word += words(function);
        }
        let cfg = Cfg::new(&edges);
        let dominators = Dominators::new(&cfg)?;
        let is_complete = self.roots.len() == 1 && self.callbacks.is_empty() && !self.has_unknown;
        Some(Flow { instances, pieces, cfg, dominators, words: first_word, is_complete })
    }
}

impl Flow<'_> {
    /// The piece of an instance that holds an instruction of its body.
    pub(crate) fn piece_at(&self, instance: usize, at: InstId) -> BlockId {
        let pieces = self.instances[instance].pieces.clone();
        let passed = self.pieces[pieces.clone()].partition_point(|piece| piece.span.end <= at);
        BlockId((pieces.start + passed).min(pieces.end - 1) as u32)
    }

    /// The place of an instruction of an instance, among the words of all instances.
    pub(super) fn word(&self, instance: usize, at: InstId) -> Option<usize> {
        let Instance { function, first_word, .. } = &self.instances[instance];
        function.span.contains(&at).then(|| first_word + (at.0 - function.span.start.0) as usize)
    }

    /// The argument that a parameter stands for, with the instance that passes it.
    pub(super) fn argument(&self, instance: usize, parameter: Id) -> Option<(usize, Id)> {
        let Instance { function, caller, .. } = &self.instances[instance];
        let (caller, call) = (*caller)?;
        Some((caller, call.id(4 + function.parameters.iter().position(|&it| it == parameter)?)))
    }
}
