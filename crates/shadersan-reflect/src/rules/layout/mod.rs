//! Vulkan's rules for explicit layout.
//!
//! `roots` finds each type that is put in memory, and whether it must have a layout there or must have none. `walk`
//! lists the faults of one such type. A fault that several roots share is reported once, for the first.

mod fault;
mod roots;
mod walk;

use rustc_hash::{FxHashMap, FxHashSet};
use shadersan_analysis::Place;
use shadersan_report::{Finding, Rule};
use shadersan_spirv::spirv::{Decoration, StorageClass};
use shadersan_spirv::{Aligner, Alignment};

use self::fault::{Fault, Violation};
use self::roots::{Need, Root};
use super::{Options, error};
use crate::Block;
use crate::context::Context;
use crate::places::place_of;

/// How many members a byte map shows on each side of the one at fault.
const NEIGHBOURS: usize = 8;

/// The device's features that make more layouts legal. The default is Vulkan 1.1 or later, with none enabled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LayoutFeatures {
    /// `VK_KHR_relaxed_block_layout`, which is part of Vulkan 1.1.
    pub relaxed: bool,
    /// `uniformBufferStandardLayout`.
    pub uniform_buffer_standard: bool,
    /// `scalarBlockLayout`.
    pub scalar: bool,
    /// `workgroupMemoryExplicitLayoutScalarBlockLayout`.
    pub workgroup_scalar: bool,
}

impl Default for LayoutFeatures {
    fn default() -> Self {
        Self { relaxed: true, uniform_buffer_standard: false, scalar: false, workgroup_scalar: false }
    }
}

/// The rules that one root is held to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RuleSet {
    alignment: Alignment,
    /// Whether a member that is a vector needs only the alignment of its components.
    relaxed: bool,
}

impl LayoutFeatures {
    fn rules(self, context: &Context<'_>, root: &Root<'_>) -> RuleSet {
        let is_scalar = if root.class == StorageClass::Workgroup { self.workgroup_scalar } else { self.scalar };
        let is_uniform = root.class == StorageClass::Uniform && !context.has(root.ty, None, Decoration::BufferBlock);
        match (is_scalar, is_uniform && !self.uniform_buffer_standard) {
            (true, _) => RuleSet { alignment: Alignment::Scalar, relaxed: true },
            (false, true) => RuleSet { alignment: Alignment::Extended, relaxed: self.relaxed },
            (false, false) => RuleSet { alignment: Alignment::Base, relaxed: self.relaxed },
        }
    }

    /// These features with one more, from the most widely supported on, each with its name and its flag.
    fn upgrades(self) -> [(Self, &'static str, &'static str); 4] {
        [
            (Self { relaxed: true, ..self }, "Vulkan 1.1 or VK_KHR_relaxed_block_layout", "relax-block-layout"),
            (
                Self { uniform_buffer_standard: true, ..self },
                "the feature uniformBufferStandardLayout",
                "uniform-buffer-standard-layout",
            ),
            (Self { scalar: true, ..self }, "the feature scalarBlockLayout", "scalar-block-layout"),
            (
                Self { workgroup_scalar: true, ..self },
                "the feature workgroupMemoryExplicitLayoutScalarBlockLayout",
                "workgroup-scalar-block-layout",
            ),
        ]
    }
}

impl RuleSet {
    fn name(self) -> &'static str {
        match (self.alignment, self.relaxed) {
            (Alignment::Scalar, _) => "scalar",
            (Alignment::Base, false) => "standard (std430)",
            (Alignment::Base, true) => "relaxed standard (std430)",
            (Alignment::Extended, false) => "extended (std140)",
            (Alignment::Extended, true) => "relaxed extended (std140)",
        }
    }
}

pub(super) fn check(context: &Context<'_>, options: &Options) -> Vec<Finding> {
    let mut aligner = Aligner::new(context.module, &context.constants);
    let (mut findings, mut reported) = (Vec::new(), FxHashSet::default());
    for root in roots::find(context) {
        let rules = options.layout.rules(context, &root);
        let mut violations = match root.need {
            Need::Layout if options.skip_block_layout => continue,
            Need::Layout => walk::laid_out(context, &mut aligner, &root, rules),
            Need::NoLayout if options.skip_forbidden_layout => continue,
            Need::NoLayout => walk::bare(context, &root),
            Need::Nothing(fault) => vec![Violation { ty: root.ty, member: None, path: root.name(context), fault }],
        };
        violations.retain(|violation| reported.insert((violation.ty, violation.member, violation.fault.identity())));
        if violations.is_empty() {
            continue;
        }
        // Where each feature would still leave a member out of place.
        let upgrades = options.layout.upgrades().map(|(features, name, flag)| {
            let left = walk::laid_out(context, &mut aligner, &root, features.rules(context, &root)).into_iter();
            let left: FxHashSet<_> = left.filter_map(|violation| violation.misplaced()).collect();
            (left, format!("{name} (--{flag}) would make this legal"))
        });
        let (place, mut blocks) = (context.place(root.inst), FxHashMap::default());
        for violation in violations {
            let mut finding = describe(context, &root, &violation, place.clone());
            if let Some((structure, member)) = violation.member.filter(|_| matches!(root.need, Need::Layout)) {
                let block = blocks.entry(structure).or_insert_with(|| Block::of(context, structure));
                finding.notes.push(byte_map(block, &context.type_name(structure), member));
            }
            if let Some(what) = violation.misplaced() {
                let cure = upgrades.iter().find(|(left, _)| !left.contains(&what));
                let cure = cure.map_or("no feature makes this legal", |(_, cure)| cure);
                finding.notes.push(format!("{:?} storage has the {} layout here; {cure}", root.class, rules.name()));
            } else if matches!(root.need, Need::Layout) && !matches!(violation.fault, Fault::Boolean) {
                finding.notes.push("no feature makes this legal".into());
            }
            findings.push(finding);
        }
    }
    findings
}

fn describe(context: &Context<'_>, root: &Root<'_>, violation: &Violation, mut place: Place) -> Finding {
    let declared =
        violation.member.and_then(|(structure, member)| context.debug_info.declared(structure, Some(member)));
    if let Some(location) = declared {
        let at = place_of(location, root.inst.at());
        (place.file, place.line, place.column, place.source) = (at.file, at.line, at.column, at.source);
    }
    place.path = Some(violation.path.clone());
    error(Rule::Layout, format!("`{}` {}", violation.path, violation.fault), place)
}

fn byte_map(block: &Block, name: &str, member: u32) -> String {
    let at = block.members.iter().position(|it| it.index == member).unwrap_or(0);
    let shown = at.saturating_sub(NEIGHBOURS)..block.members.len().min(at + NEIGHBOURS + 1);
    let part = if shown.len() < block.members.len() { "part of " } else { "" };
    format!("{part}`{name}`:\n{}", block.byte_map(shown, Some(member)).to_string().trim_end())
}
