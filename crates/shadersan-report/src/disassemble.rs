//! The instructions around a site, for a module that has no source lines.

use shadersan_spirv::{Disassembler, Inst, InstId, Module};

const BEFORE: usize = 5;
const AFTER: usize = 2;

/// The instruction that starts at a word, marked with `>`, among its neighbours. Each line starts with its word.
/// Ids go by their names where they have any, and constants by their values.
pub fn disassemble(module: &Module, word: u32) -> Option<String> {
    let at = InstId(word);
    let function = module.functions().iter().find(|function| function.span.contains(&at));
    let is_shown = |inst: &Inst<'_>| inst.at() == at || !(inst.is_line() || module.is_non_semantic(*inst));
    let all: Vec<_> = match function {
        Some(function) => module.span(&function.span).filter(is_shown).collect(),
        None => module.globals().filter(is_shown).collect(),
    };
    let site = all.iter().position(|inst| inst.at() == at)?;
    let shown = &all[site.saturating_sub(BEFORE)..all.len().min(site + AFTER + 1)];
    let width = shown.last()?.at().0.to_string().len();
    let names = Disassembler::new(module);
    let line = |&inst: &Inst<'_>| {
        format!("{} {:width$}  {}", if inst.at() == at { '>' } else { ' ' }, inst.at().0, names.instruction(inst))
    };
    Some(shown.iter().map(line).collect::<Vec<_>>().join("\n"))
}
