//! Adds what only the host knows to a fault: its command, and the resources involved.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use shadersan_abi::{NO_ELEMENT, NO_RANGE, Record, state};
use shadersan_instrument::{Kind, Severity, Site, Witness};

use super::Recording;
use super::bind::BoundSet;
use crate::checker::Checker;
use crate::program::Shader;
use crate::report::{Finding, Found, Observed};
use crate::settings::SETTINGS;
use crate::tables::Target;

/// Says which buffer a pointer came from and how far the access is from it, or what became of that buffer.
fn add_address(checker: &Checker, finding: &mut Finding, site: &Site, record: &Record) -> Option<()> {
    let (Witness::Address { bytes, .. }, (root, address)) = (site.witness, site.addresses(record)?) else {
        return None;
    };
    let live = |root| checker.addresses.live(root).filter(|_| record.bound > 0);
    let holder = live(root).or_else(|| checker.addresses.ended(root)).or_else(|| live(root.wrapping_sub(1)))?;
    let (name, Range { start, end }) = (holder.buffer.describe(), holder.range);
    finding.buffer = holder.buffer.name.lock().clone();
    let note = if record.bound == 0 {
        if SETTINGS.checks.contains(Kind::AddressStale) {
            finding.kind = Some(Kind::AddressStale.into());
        }
        format!("it was in {name}, at byte {}; {}", root - start, holder.buffer.fate.get()?)
    } else if address < start {
        format!("the access starts {} bytes before {name}", start - address)
    } else {
        let past = address.saturating_add(bytes.into()).checked_sub(end).filter(|&past| past > 0);
        let past = past.map(|past| format!(", and ends {past} bytes past it")).unwrap_or_default();
        format!("the access is at byte {} of {name}, which has {}{past}", address - start, end - start)
    };
    finding.notes.push(note);
    Some(())
}

fn add_descriptor(finding: &mut Finding, target: &Target) {
    let mut resources = target.resources.iter().flatten();
    if finding.kind == Some(Kind::DescriptorStale.into()) {
        finding.notes.extend(resources.find_map(|resource| resource.fate.get().cloned()));
    } else if finding.kind == Some(Kind::DescriptorType.into()) {
        finding.notes.extend(resources.next().map(|resource| format!("it holds {}", resource.describe())));
    } else if finding.kind == Some(Kind::BufferBounds.into()) && target.range != NO_RANGE {
        finding.buffer = resources.next().and_then(|buffer| buffer.name.lock().clone());
        finding.offset_bytes = Some(target.offset);
        finding.fault.range_bytes = Some(target.range.into());
    }
}

impl Recording {
    fn set_of(&self, run: usize, number: Option<u32>) -> Option<&BoundSet> {
        Some(&self.sets[(*self.log.sets(run).get(number? as usize)?)? as usize])
    }

    /// The finding in a record, unless there is none or it is of a kind that was not asked for.
    pub(super) fn explain(
        &self,
        checker: &Checker,
        handle: vk::CommandBuffer,
        (shader, site): (&Shader, &Site),
        (record, faults): (&Record, u32),
        outer_labels: &[String],
    ) -> Option<Observed> {
        let mut finding = Finding::of_record(&shader.table.module, site, record, faults)?;
        finding.kind = Some(site.kind_of(record).into());
        finding.disassembly = shader.disassembly(&site.place);
        finding.related = shader.table.related(site, record).cloned();
        finding.command_buffer = checker.command_buffer_names.get(handle);
        add_address(checker, &mut finding, site, record);
        let mut pipeline = vk::Pipeline::null();
        if let Some(at) = self.log.find(record.command) {
            let command = &self.log.runs()[at];
            let bound = &self.programs[command.program as usize].program;
            let member = if bound.has(shader) { None } else { self.member_with(shader) };
            let program = member.as_ref().unwrap_or(bound);
            // By now the pipeline may be gone, and its handle another's.
            if checker.pipelines.with(program.pipeline, |live| Arc::ptr_eq(live, program)) == Some(true) {
                pipeline = program.pipeline;
            }
            finding.command = Some(command.name.to_owned());
            let backtrace = self.log.backtrace(at).filter(|_| finding.severity == Severity::Error || SETTINGS.strict);
            finding.notes.extend(backtrace.map(shadersan_report::recorded_at));
            if site.kind == Kind::VertexFetch {
                self.vertices.explain(checker, record.command, &mut finding);
            }
            finding.command_number = Some(record.command);
            finding.labels = self.label_path(outer_labels, command.label);
            finding.pipeline = checker.pipeline_names.get(pipeline);
            if let Some((bound, binding)) = self.set_of(at, site.place.set).zip(site.place.binding)
                && let Some(element) = match site.witness {
                    Witness::State { .. } => Some(if record.index == NO_ELEMENT { 0 } else { record.index }),
                    _ => (site.kind == Kind::BufferBounds).then_some(record.element),
                }
                && let Some(target) =
                    bound.set.target(binding, element, &self.dynamic_offsets[bound.first_offset as usize..])
            {
                finding.element = Some(element).filter(|&element| element > 0);
                add_descriptor(&mut finding, &target);
            }
        }
        let is_wanted = finding.kind.and_then(|kind| kind.check()).is_some_and(|kind| SETTINGS.checks.contains(kind));
        is_wanted.then(|| Observed { finding, command_buffer: handle, pipeline, scope: self.scope.clone() })
    }

    /// Judges the descriptors that must be valid whether or not a shader gets to them. Comes before each submission,
    /// and does nothing if no resource has ended since the last.
    pub(super) fn inspect_descriptors(&mut self, checker: &Checker, handle: vk::CommandBuffer, found: &mut Found) {
        let losses = checker.resources.losses();
        if self.inspected == Some(losses) {
            return;
        }
        let mut is_all_fit = true;
        // A set that was fit for a program is fit again.
        let mut fit = rustc_hash::FxHashSet::default();
        for (at, command) in self.log.runs().iter().enumerate() {
            for shader in &self.programs[command.program as usize].program.shaders {
                for needs in shader.table.needs.chunk_by(|a, b| a.place.set == b.place.set) {
                    let set = self.set_of(at, needs[0].place.set).map(|bound| &bound.set);
                    if !fit.insert((needs.as_ptr(), set.map(|set| set.address()))) {
                        continue;
                    }
                    for site in needs {
                        let Witness::State { needed } = site.witness else { continue };
                        let state = set.zip(site.place.binding).map_or(0, |(set, binding)| set.state(binding));
                        if state & needed != needed {
                            let unfit = self.unfit(checker, handle, (shader, site), command.first, [state, needed]);
                            is_all_fit &= unfit.is_none();
                            found.record(unfit);
                        }
                    }
                }
            }
        }
        // What is unfit is reported with every submission, each of which may have a scope of its own.
        self.inspected = Some(losses).filter(|_| is_all_fit);
    }

    fn unfit(
        &self,
        checker: &Checker,
        handle: vk::CommandBuffer,
        (shader, site): (&Shader, &Site),
        command: u32,
        [state, needed]: [u32; 2],
    ) -> Option<Observed> {
        let record = Record { index: NO_ELEMENT, bound: state, command, ..Record::default() };
        let mut observed = self.explain(checker, handle, (shader, site), (&record, 1), &[])?;
        let finding = &mut observed.finding;
        (finding.fault.count, finding.fault.invocation) = (None, None);
        let note = if needed & !state & state::GROUPS[0] != 0 {
            "the binding is not partially bound, so it must be valid even if this line does not run"
        } else {
            finding.severity = Severity::Warning;
            "this is an error if the line runs"
        };
        finding.notes.push(note.to_owned());
        Some(observed)
    }
}
