//! The result of the analysis, and the walk that makes it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Constants, EntryPoint, Function, Id, Inst, InstId, Module, Position, ReadError};
use smallvec::SmallVec;

use crate::checks::{CheckList, Deriver, Merges, fetch, has_clamps};
use crate::origin::{self, Path};
use crate::prove::prove;
use crate::{Check, Index, Kind, Merge, Operation, Options, SharedMemory, Stage, Use, access, calls};

/// Why a module cannot be handled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It cannot be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// It lacks the entry point that was asked for.
    #[error("the module has no {0} entry point named `{1}`")]
    NoEntryPoint(Stage, String),
    /// One instruction is in the way.
    #[error("the module cannot be checked: the instruction at word {word} {problem}")]
    Instruction {
        /// The instruction's offset.
        word: u32,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The module as a whole is.
    #[error("the module cannot be checked: {0}")]
    Unsupported(&'static str),
}

impl Error {
    /// An error about one instruction.
    pub fn at(inst: Inst<'_>, problem: &'static str) -> Self {
        Self::Instruction { word: inst.at().0, problem }
    }
}

/// Every access that the chosen entry points can reach, and what to do about it.
pub struct Plan<'m> {
    /// The module that the plan's ids and places refer to. It computes what the analysed module computes, and is that
    /// module unless functions had to be copied to follow pointers through calls.
    pub module: Cow<'m, Module>,
    /// The functions that can be reached. Each belongs to one entry point.
    pub functions: Vec<FunctionPlan>,
    /// By the index of an entry point, its use of shared memory, if that is checked.
    pub shared: BTreeMap<usize, SharedMemory>,
}

/// The accesses of one function.
pub struct FunctionPlan {
    /// The function.
    pub id: Id,
    /// The index of its entry point.
    pub entry: usize,
    /// That entry point's stage.
    pub stage: Stage,
    /// The accesses that have checks, in the order of their instructions.
    pub accesses: Vec<Access>,
    /// The variable pointers that they go through.
    pub merges: Vec<Merge>,
}

/// One instruction's use of one variable. A copy makes two, and so does an image with a separate sampler.
pub struct Access {
    /// The instruction.
    pub at: InstId,
    /// Its offset in the module that was analysed.
    pub word: u32,
    /// The debug information in force there.
    pub position: Position,
    /// The position of the operand that is the pointer or handle.
    pub operand: usize,
    /// Whether it loads, stores or is atomic.
    pub operation: Operation,
    /// How it uses the operand.
    pub usage: Use,
    /// The variable, or as far back as the operand can be followed. With [`Use::Value`] it is no id.
    pub root: Id,
    /// The indices from the root on.
    pub indices: SmallVec<[Index; 4]>,
    /// What can go wrong, in the order of reporting.
    pub checks: SmallVec<[Check; 2]>,
}

/// The worst check of one kind at one access.
#[derive(Clone, Copy)]
pub struct SiteVerdict<'p> {
    /// The function that holds the access.
    pub function: &'p FunctionPlan,
    /// The access.
    pub access: &'p Access,
    /// The check.
    pub check: &'p Check,
}

impl Plan<'_> {
    /// The entry point that a function belongs to.
    pub fn entry_point(&self, function: &FunctionPlan) -> &EntryPoint {
        &self.module.entry_points()[function.entry]
    }

    /// One verdict for each kind of check at each instruction of the analysed module, in their order. Where an
    /// instruction has several indices, or was copied, the worst speaks for all.
    pub fn verdicts(&self) -> Vec<SiteVerdict<'_>> {
        let mut all = Vec::new();
        for function in &self.functions {
            for access in &function.accesses {
                all.extend(access.checks.iter().filter(|check| !check.is_left_to_host()).map(|check| SiteVerdict {
                    function,
                    access,
                    check,
                }));
            }
        }
        let site = |it: &SiteVerdict<'_>| (it.access.word, it.function.entry, it.access.operation, it.check.kind);
        all.sort_by_key(|it| {
            (site(it), std::cmp::Reverse((it.check.reason.verdict(), it.check.reason.always_fails())))
        });
        all.dedup_by_key(|it| site(it));
        all
    }
}

/// Finds the accesses of a module and gives each check a verdict.
pub fn analyze<'m>(module: &'m Module, options: &Options) -> Result<Plan<'m>, Error> {
    let stages = chosen_entry_points(module, options)?;
    let entries: Vec<_> = stages.iter().map(|&(entry, _)| entry).collect();
    let has_clamps = has_clamps(module);
    let has_barriers =
        options.checks.contains(Kind::RunawayLoop) && module.instructions().any(|inst| inst.is(Op::ControlBarrier));
    let reached = calls::localize(module, &entries)?;
    let module = reached.module.map_or(Cow::Borrowed(module), Cow::Owned);
    let constants = Constants::new(&module, &options.specialization);

    let mut functions = Vec::with_capacity(reached.functions.len());
    let mut all_shared = BTreeMap::new();
    for (entry, stage) in stages {
        let first = functions.len();
        let own = reached.functions.iter().filter(|&&(_, owner)| owner == entry);
        let own: Option<Vec<_>> = own.map(|&(id, _)| module.function(id).filter(|it| !it.blocks.is_empty())).collect();
        let own = own.ok_or(Error::Unsupported("it uses a function that it only declares"))?;
        let shared = match [Kind::SharedRace, Kind::SharedUninit].iter().any(|&kind| options.checks.contains(kind)) {
            true => SharedMemory::new(&module, &constants, &own)?,
            false => SharedMemory::default(),
        };
        for &function @ &Function { id, .. } in &own {
            let (entry_point, merges) = (module.entry_points()[entry].function, Merges::default());
            let deriver = Deriver {
                module: &module,
                constants: &constants,
                options,
                stage,
                entry_point,
                has_clamps,
                has_barriers,
                shared: &shared,
                merges,
            };
            let mut accesses = find_accesses(&deriver, function)?;
            if id == entry_point && stage == Stage::Vertex && options.checks.contains(Kind::VertexFetch) {
                accesses.splice(..0, fetch::access(&module, &constants, &own));
            }
            for access in &mut accesses {
                access.word = reached.origins.get(&access.at).unwrap_or(&access.at).0;
            }
            functions.push(FunctionPlan { id, entry, stage, accesses, merges: deriver.merges.into_vec() });
        }
        all_shared.insert(entry, shared);
        prove(&module, &constants, options, &mut functions[first..])?;
    }
    let accesses = functions.iter_mut().flat_map(|function| &mut function.accesses);
    accesses.flat_map(|access| &mut access.checks).for_each(Check::settle);
    Ok(Plan { module, functions, shared: all_shared })
}

/// The indices and stages of the entry points to analyse. Of several that start in one function, the first is taken.
fn chosen_entry_points(module: &Module, options: &Options) -> Result<Vec<(usize, Stage)>, Error> {
    let entry_points = module.entry_points();
    let mut chosen: Vec<(usize, Stage)> = Vec::new();
    for (index, entry) in entry_points.iter().enumerate() {
        let stage = entry.model.and_then(Stage::of);
        if options.entry_point.as_ref().is_some_and(|(wanted, name)| stage != Some(*wanted) || *name != entry.name) {
            continue;
        }
        let stage = stage.ok_or_else(|| Error::at(module.inst(entry.at), "is no entry point of a Vulkan stage"))?;
        match chosen.iter().find(|&&(other, _)| entry_points[other].function == entry.function) {
            None => chosen.push((index, stage)),
            Some(&(_, other)) if other == stage => {}
            Some(_) => return Err(Error::Unsupported("one function is the entry point of two stages")),
        }
    }
    match &options.entry_point {
        Some((stage, name)) if chosen.is_empty() => Err(Error::NoEntryPoint(*stage, name.clone())),
        None if chosen.is_empty() && module.functions().is_empty() && !has_graph(module) => {
            Err(ReadError::CutShort("before any entry point or function").into())
        }
        _ => Ok(chosen),
    }
}

/// A data graph is a module with no functions.
fn has_graph(module: &Module) -> bool {
    module.has_capability(shadersan_spirv::spirv::Capability::GraphARM)
}

fn is_whole_local(module: &Module, user: Inst<'_>, operand: usize) -> bool {
    (user.is(Op::Load) || user.is(Op::Store))
        && module.operand(user, operand).is_some_and(|it| it.is(Op::Variable) && !module.is_global(it))
}

fn find_accesses(deriver: &Deriver<'_>, function: &Function) -> Result<Vec<Access>, Error> {
    let Deriver { module, options, .. } = *deriver;
    let (mut accesses, mut loops) = (Vec::new(), deriver.loops(function)?);
    for span in function.blocks.iter().map(|block| &block.body) {
        let mut position = Position::default();
        for inst in module.span(span) {
            position.advance(module, inst);
            let mut add = |(operand, operation, usage), Path { root, indices }, mut checks: CheckList| {
                checks.retain(|check| options.checks.contains(check.kind));
                if !checks.is_empty() {
                    let at = inst.at();
                    accesses.push(Access {
                        at,
                        word: at.0,
                        position,
                        operand,
                        operation,
                        usage,
                        root,
                        indices,
                        checks,
                    });
                }
            };
            let (alone, mut too_long) = (|root| Path { root, indices: SmallVec::new() }, false);
            access::find(module, inst, |operand, operation, usage| {
                if usage == Use::Component {
                    return add((operand, operation, usage), alone(inst.id(3)), deriver.component(inst, operand));
                }
                // Most loads and stores are of a whole local variable.
                if usage == Use::Memory && is_whole_local(module, inst, operand) {
                    return;
                }
                let paths = origin::paths(module, inst, operand);
                too_long |= paths.is_none();
                for (at, path) in paths.into_iter().flatten().enumerate() {
                    let mut checks = deriver.path(inst, operand, &path, usage);
                    // A second path leads to a sampler.
                    if at == 0 {
                        checks.extend(deriver.contents(inst, operand, &path, usage));
                    }
                    checks.extend(deriver.conduct(inst, (operand, operation, usage), &path));
                    add((operand, operation, usage), path, checks);
                }
            });
            let (operands, steps) =
                (deriver.operands(inst), (!loops.is_empty()).then(|| loops.remove(&inst.at())).flatten());
            if !operands.is_empty() || steps.is_some() {
                add((0, Operation::Load, Use::Value), alone(Id(0)), operands.into_iter().chain(steps).collect());
            }
            if too_long {
                return Err(Error::at(inst, "is too many steps away from its variable"));
            }
        }
    }
    Ok(accesses)
}
