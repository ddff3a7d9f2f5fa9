//! The whole job, phase by phase.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use shadersan_abi::{ADDRESS_BYTES, record_offset, state};
use shadersan_analysis::{FunctionPlan, Plan, Reason, SiteVerdict, StateTest, Test, Verdict, analyze, callbacks};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Builder, Constants, FunctionWriter, Module, Section};

use crate::body::{asks_unrolling, may_exit};
use crate::checks::{Carried, Finder, Shadow, force_exits};
use crate::context::{Channel, Views};
use crate::emitter::{Collected, Emitter, is_emitted};
use crate::handover::{Handovers, callees_first, only_return};
use crate::interface::Interface;
use crate::push::{self, AddressSlot, OwnBlock};
use crate::record::Reporters;
use crate::{
    Error, Options, Severity, Site, SiteTable, Stage, TableEntry, Unchecked, Witness, early_tests, invocation,
};

/// A checked module.
#[derive(Clone, Debug)]
pub struct Instrumented {
    /// Its words. If it needs no check, they are the original ones.
    pub words: Vec<u32>,
    /// What a host needs to run it.
    pub table: SiteTable,
}

/// Adds checks to a module that is given as words.
pub fn instrument(words: &[u32], options: &Options) -> Result<Instrumented, Error> {
    instrument_module(&Module::from_words(words.to_vec())?, options)
}

/// Adds checks to a module that has been read.
pub fn instrument_module(original: &Module, options: &Options) -> Result<Instrumented, Error> {
    if options.context_offset.is_some_and(|offset| offset % ADDRESS_BYTES != 0) {
        return Err(Error::Unsupported("the context's offset is no multiple of 8"));
    }
    let mut plan = analyze(original, &options.analysis)?;
    if options.lacks_ballots {
        forgo_ballots(&mut plan);
    }
    let mut collected = Collected::new(&plan);
    let verdicts = plan.verdicts();
    let unchecked =
        verdicts.iter().filter(|site| site.check.reason.verdict() == Verdict::Unchecked).map(|&site| Unchecked {
            kind: site.check.kind,
            reason: site.check.reason.to_string(),
            place: collected.describer.place(site),
        });
    let mut table = SiteTable {
        format: SiteTable::FORMAT,
        module: format!("{:016x}", original.hash()),
        unchecked: unchecked.collect(),
        needs: needs(&plan, &collected),
        tally: verdicts.iter().map(|site| site.check.reason.verdict()).collect(),
        ..SiteTable::default()
    };

    let entries = entries_to_rewrite(&plan, options)?;
    let offset =
        options.context_offset.unwrap_or_else(|| push::default_offset(entries.iter().filter_map(|it| it.block)));
    if entries.is_empty() {
        return Ok(Instrumented { words: original.words().to_vec(), table });
    }
    let mut builder = Builder::new(&plan.module);
    let views = Views::new(&mut builder);
    let (mut channels, [first_record, first_joint]) = (Vec::new(), [(); 2].map(|()| builder.fresh_id()));
    for entry in &entries {
        let channel =
            Channel { views, slot: AddressSlot::new(&mut builder, entry.block, offset)?, first_record, first_joint };
        rewrite_entry(&mut builder, &plan, entry, &channel, options, &mut collected)?;
        if let Some((block, true)) = channel.slot.replaces {
            table.moved_push_bytes = table.moved_push_bytes.max(block.end);
        }
        if let Some(block) = entry.block.filter(|block| block.is_assumed) {
            let room = block.end.max(offset);
            table.assumed_push_bytes = Some(table.assumed_push_bytes.map_or(room, |other| other.min(room)));
        }
        channels.push((entry.index, channel));
    }
    (table.sites, table.joints) = (collected.sites, collected.joints);
    let (uint, quads) = (builder.uint_type(32), views.quads.index(record_offset(table.records(), 0)));
    builder.add(Section::Globals, Op::Constant, [uint.0, first_record.0, quads]);
    builder.add(Section::Globals, Op::Constant, [uint.0, first_joint.0, table.sites.len() as u32]);
    if options.analysis.entry_point.is_some() {
        remove_other_entry_points(&mut builder, entries[0].index);
    }
    let mut words = finish(builder)?;
    if !collected.exits.is_empty() {
        force_exits(&mut words, &collected.exits)?;
    }

    if entries.iter().any(|entry| entry.block.is_some()) {
        let checked = Module::from_words(words)?;
        let mut builder = Builder::new(&checked);
        for (entry, channel) in &channels {
            for function in plan.functions.iter().filter(|function| function.entry == *entry) {
                push::redirect(&mut builder, function.id, channel)?;
            }
        }
        words = finish(builder)?;
    }
    table.context_offset = Some(offset);
    table.bindings = collected.table_words.into_iter().map(|(slot, word)| TableEntry { slot, word }).collect();
    table.uses_addresses = collected.uses_addresses;
    table.uses_scratch = collected.uses_scratch;
    (table.shared_accesses, table.formats) = (collected.shared_accesses, collected.formats);
    table.attributes = collected.attributes;
    Ok(Instrumented { words, table })
}

fn finish(builder: Builder<'_>) -> Result<Vec<u32>, Error> {
    builder.check_bound().map_err(|_| Error::Unsupported("it leaves too few ids for its checks"))?;
    Ok(builder.finish())
}

fn forgo_ballots(plan: &mut Plan<'_>) {
    let checks = plan.functions.iter_mut().flat_map(|it| &mut it.accesses).flat_map(|access| &mut access.checks);
    for check in checks.filter(|check| matches!(check.test, Some(Test::Uniform(_)))) {
        check.test = None;
        if check.reason.verdict() == Verdict::Checked {
            check.reason = Reason::Unsupported("the device has no subgroup ballots in this stage");
        }
    }
}

/// The tests of descriptors that are left to the host, each at its first access.
fn needs(plan: &Plan<'_>, collected: &Collected<'_>) -> Vec<Site> {
    let mut all = BTreeMap::new();
    for (function, access) in plan.functions.iter().flat_map(|it| it.accesses.iter().map(move |access| (it, access))) {
        for check in &access.checks {
            if let Some(Test::State(StateTest { slot, needed, by_host: true, .. })) = check.test {
                // Of variables that share a binding, only the one that is accessed need fit the view.
                let state = if collected.shared_slots.contains(&slot) { needed & state::GROUPS[0] } else { needed };
                all.entry((slot, state)).or_insert_with(|| {
                    let place = collected.describer.place(SiteVerdict { function, access, check });
                    Site {
                        kind: check.kind,
                        severity: Severity::Error,
                        audit: false,
                        witness: Witness::State { needed: state },
                        place,
                    }
                });
            }
        }
    }
    all.into_values().collect()
}

struct Entry {
    index: usize,
    stage: Stage,
    block: Option<OwnBlock>,
}

fn has_code(function: &FunctionPlan, options: &Options) -> bool {
    function.accesses.iter().flat_map(|access| &access.checks).any(|check| is_emitted(check, options))
}

/// The entry points that have checks, and those whose push constants lie where the context's address will be.
fn entries_to_rewrite(plan: &Plan<'_>, options: &Options) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    for functions in plan.functions.chunk_by(|a, b| a.entry == b.entry) {
        let FunctionPlan { entry: index, stage, .. } = functions[0];
        let has_checks = functions.iter().any(|function| has_code(function, options));
        if has_checks || options.context_offset.is_some() {
            let block = OwnBlock::find(plan, &options.analysis.specialization, index)?;
            if has_checks
                || block
                    .zip(options.context_offset)
                    .is_some_and(|(block, offset)| block.end > offset || block.is_assumed)
            {
                entries.push(Entry { index, stage, block });
            }
        }
    }
    Ok(entries)
}

fn rewrite_entry<'m>(
    builder: &mut Builder<'m>,
    plan: &Plan<'_>,
    entry: &Entry,
    channel: &Channel,
    options: &Options,
    collected: &mut Collected<'m>,
) -> Result<(), Error> {
    let module = builder.module();
    let entry_point = &module.entry_points()[entry.index];
    let functions: Vec<_> = plan.functions.iter().filter(|function| function.entry == entry.index).collect();
    let callees = functions.iter().filter(|it| it.id != entry_point.function).filter_map(|it| module.function(it.id));
    let calls_may_exit = callees.flat_map(|callee| module.span(&callee.span)).any(may_exit);

    let mut interface = Interface::new(entry_point.interface.clone());
    let has_checks = functions.iter().any(|function| has_code(function, options));
    let constants = Constants::new(module, &options.analysis.specialization);
    let mut reporters = Reporters::default();
    let finder = Finder::new(builder, channel, (&functions, &constants, options), &mut interface);
    collected.uses_addresses |= finder.is_some();
    let mut checks = functions.iter().flat_map(|function| &function.accesses).flat_map(|access| &access.checks);
    let has_shadow = checks.any(|check| check.is_shared() && is_emitted(check, options));
    let shadow = module.function(entry_point.function).filter(|_| has_shadow).map(|function| {
        let (shader, first) = ((&plan.shared[&entry.index], entry.stage, function), collected.shared_accesses.len());
        Shadow::new(builder, (channel, options), shader, first as u32, &mut interface)
    });
    collected.uses_scratch |= shadow.as_ref().is_some_and(Shadow::uses_scratch);
    let code = || functions.iter().filter_map(|it| module.function(it.id)).flat_map(|it| module.span(&it.span));
    let unrolls = code().any(asks_unrolling);
    // Nothing would report for these.
    let called_back = code().flat_map(|inst| callbacks(module, inst).map(move |position| inst.id(position)));
    let outermost: FxHashSet<_> = called_back.chain([entry_point.function]).collect();
    let mut handovers = Handovers::default();
    for plan in callees_first(module, &functions) {
        let Some(function) = module.function(plan.id) else { continue };
        let merges = if has_code(plan, options) { plan.merges.as_slice() } else { &[] };
        let carried = Carried::new(builder, plan.id, merges);
        let mut emitter = Emitter {
            interface: &mut interface,
            carried,
            code: FunctionWriter::rewrite(builder, function),
            module,
            constants: &constants,
            options,
            plan,
            channel,
            reporters: &mut reporters,
            finder: finder.as_ref(),
            shadow: shadow.as_ref(),
            collected,
            region: Vec::new(),
            is_unrolled: unrolls && plan.id != entry_point.function,
            invariants: Default::default(),
            numbering: Default::default(),
        };
        if plan.id == entry_point.function {
            finder.iter().for_each(|finder| finder.start(&mut emitter.code, channel));
            if has_checks && entry.stage == Stage::Fragment {
                invocation::keep_pixel(&mut emitter.code, emitter.interface);
            }
        }
        let last = only_return(module, function).filter(|_| !outermost.contains(&plan.id));
        let unreported = emitter.rewrite(function, last, calls_may_exit, &handovers, &functions);
        handovers.insert(plan.id, unreported);
    }
    reporters.write(builder, channel, (entry.stage, options), &mut interface);

    if has_checks && entry.stage == Stage::Fragment && options.early_fragment_tests {
        early_tests::keep(builder, plan, entry.index);
    }
    // From SPIR-V 1.4 an interface lists every global that is used, and not only inputs and outputs.
    let added = interface.variables.split_off(entry_point.interface.len());
    for twin in module.entry_points().iter().filter(|twin| twin.function == entry_point.function) {
        let mut interface = [twin.interface.as_slice(), &added].concat();
        if module.version() >= (1, 4) {
            interface.retain(|&variable| !push::is_push_pointer(module, variable));
            interface.push(channel.slot.variable);
        }
        if module.inst(twin.at).string_end(3) + interface.len() > usize::from(u16::MAX) {
            return Err(Error::Unsupported("its checks need more variables than an entry point can list"));
        }
        builder.set_interface(twin, &interface);
    }
    Ok(())
}

/// Functions that they share with the chosen one now use variables that their interfaces lack.
fn remove_other_entry_points(builder: &mut Builder<'_>, kept: usize) {
    let module = builder.module();
    let function = module.entry_points()[kept].function;
    for other in module.entry_points().iter().filter(|other| other.at != module.entry_points()[kept].at) {
        builder.replace(module.inst(other.at), Vec::new());
        for mode in module.execution_modes(other.function).filter(|_| other.function != function) {
            builder.replace(mode, Vec::new());
        }
    }
}
