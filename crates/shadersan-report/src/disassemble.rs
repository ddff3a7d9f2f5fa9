//! The instructions around a site, for a module that has no source lines.

use shadersan_spirv::spirv::{GlslStd450Op, Op};
use shadersan_spirv::{Id, Inst, InstId, Module, Type, sign_extend};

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
    let line = |&inst: &Inst<'_>| {
        format!("{} {:width$}  {}", if inst.at() == at { '>' } else { ' ' }, inst.at().0, text(module, inst))
    };
    Some(shown.iter().map(line).collect::<Vec<_>>().join("\n"))
}

fn text(module: &Module, inst: Inst<'_>) -> String {
    let mut words: Vec<_> = inst.words().iter().map(u32::to_string).collect();
    let Some(op) = inst.op() else { return format!("opcode {} {}", inst.word(0) & 0xffff, words[1..].join(" ")) };
    words[0] = format!("Op{op:?}");
    let mut as_id = |position: usize| words[position] = name(module, inst.id(position));
    module.id_operands(inst, &mut as_id);
    (1..=inst.result_position().unwrap_or(0)).for_each(as_id);
    if let Some(("GLSL.std.450", number)) = module.extended(inst)
        && let Some(op) = GlslStd450Op::from_u32(number)
    {
        words[4] = format!("{op:?}");
    }
    let result = inst.result_position().map(|position| words.remove(position) + " = ");
    result.unwrap_or_default() + &words.join(" ")
}

fn name(module: &Module, id: Id) -> String {
    // glslang appends a function's parameter types, after a parenthesis.
    let given = module.name(id).and_then(|name| Some(name.split('(').next()?.to_owned()));
    let name = given.filter(|name| !name.is_empty()).or_else(|| type_name(module, id)).or_else(|| constant(module, id));
    name.map_or_else(|| id.to_string(), |name| format!("%{name}"))
}

fn type_name(module: &Module, ty: Id) -> Option<String> {
    let sized = |name: &str, width| if width == 32 { name.to_owned() } else { format!("{name}{width}") };
    match module.ty(ty) {
        Type::Void => Some("void".to_owned()),
        Type::Bool => Some("bool".to_owned()),
        Type::Int { width, signed } => Some(sized(if signed { "int" } else { "uint" }, width)),
        Type::Float { width, ieee: true } => Some(sized("float", width)),
        Type::Vector { component, count } if !matches!(module.ty(component), Type::Vector { .. }) => {
            Some(format!("v{count}{}", type_name(module, component)?))
        }
        _ => None,
    }
}

fn constant(module: &Module, id: Id) -> Option<String> {
    let inst = module.definition(id).filter(|inst| inst.is(Op::Constant))?;
    let bits = u64::from(inst.word(4)) << 32 | u64::from(inst.word(3));
    let value = match module.value_type(id) {
        Type::Int { width, signed: true } => sign_extend(bits, width).to_string(),
        Type::Int { .. } => bits.to_string(),
        Type::Float { width: 32, ieee: true } => format!("{:?}", f32::from_bits(inst.word(3))),
        _ => return None,
    };
    Some(format!("{}_{value}", type_name(module, inst.result_type()?)?))
}
