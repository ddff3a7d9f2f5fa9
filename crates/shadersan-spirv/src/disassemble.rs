//! A module as text, in the syntax of SPIRV-Tools.

use std::collections::VecDeque;
use std::fmt::{self, Write};

use rspirv::dr::Operand;
use rspirv::grammar::{LogicalOperand, OperandKind as Kind, OperandQuantifier, ext_inst_table};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Op};

use crate::{DebugInfo, Id, Inst, Module, Position, Type, sign_extend};

/// Longer names of types and constants are no help, and those of nested types would grow without end.
const MAX_NAME: usize = 48;

/// Writes instructions with names for their ids. Its `Display` form is the whole module, with each line of source
/// above the instructions that it became.
pub struct Disassembler<'m> {
    module: &'m Module,
    debug_info: DebugInfo<'m>,
    names: FxHashMap<Id, String>,
}

impl<'m> Disassembler<'m> {
    /// Gives each id its own name, if it has one; types and constants are named for what they are.
    pub fn new(module: &'m Module) -> Self {
        let mut this = Self { module, debug_info: DebugInfo::new(module), names: FxHashMap::default() };
        let mut taken = FxHashSet::default();
        for (inst, id) in module.instructions().filter_map(|inst| Some((inst, inst.result()?))) {
            let made_up = || this.describe(inst).filter(|name| name.len() <= MAX_NAME);
            let Some(name) = this.debug_info.function_name(id).or_else(made_up) else { continue };
            let mut name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            while name.bytes().all(|byte| byte.is_ascii_digit()) || !taken.insert(name.clone()) {
                name = format!("{name}_{}", id.0);
            }
            this.names.insert(id, name);
        }
        this
    }

    /// One instruction, as in `%sum = OpIAdd %uint %i %uint_1`.
    pub fn instruction(&self, inst: Inst<'_>) -> String {
        let mut text = inst.result().map(|id| format!("%{} = ", self.name(id))).unwrap_or_default();
        let mut at = usize::from(inst.shape.is_some());
        let mut expected: VecDeque<_> = inst.shape.iter().flat_map(|shape| shape.operands).cloned().collect();
        text.extend(inst.op().map(|op| format!("Op{op:?} ")));
        while at < inst.words.len() {
            let operand = expected.pop_front();
            let (spelled, words, parameters) = self.operand(inst, at, operand.as_ref().map(|operand| operand.kind));
            let repeated = operand.filter(|operand| operand.quantifier == OperandQuantifier::ZeroOrMore);
            parameters.into_iter().chain(repeated).rev().for_each(|operand| expected.push_front(operand));
            if !spelled.is_empty() {
                text.extend([&spelled, " "]);
            }
            at += words.max(1);
        }
        text.trim_end().to_owned()
    }

    fn name(&self, id: Id) -> String {
        self.names.get(&id).cloned().unwrap_or_else(|| id.0.to_string())
    }

    fn describe(&self, inst: Inst<'_>) -> Option<String> {
        let name = |position| self.name(inst.id(position));
        let sized = |name: &str| if inst.word(2) == 32 { name.to_owned() } else { format!("{name}{}", inst.word(2)) };
        Some(match inst.op()? {
            Op::TypeVoid => "void".into(),
            Op::TypeBool => "bool".into(),
            Op::TypeInt => sized(if inst.word(3) == 0 { "uint" } else { "int" }),
            Op::TypeFloat => sized("float"),
            Op::TypeVector => format!("v{}{}", inst.word(3), name(2)),
            Op::TypeMatrix => format!("mat{}{}", inst.word(3), name(2)),
            Op::TypeArray => format!("array_{}_{}", name(2), name(3)),
            Op::TypeRuntimeArray => format!("array_{}", name(2)),
            Op::TypePointer => format!("ptr_{}_{}", enumerant(Kind::StorageClass, inst.word(2))?.0, name(3)),
            Op::ConstantTrue => "true".into(),
            Op::ConstantFalse => "false".into(),
            Op::Constant => format!("{}_{}", name(1), self.number(inst.id(1), inst.words_from(3)).0.replace('-', "n")),
            _ => enumerant(Kind::BuiltIn, self.module.decoration(inst.result()?, Decoration::BuiltIn)?)?.0,
        })
    }

    /// An operand's text, its length in words, and the operands that it brings with it.
    fn operand(&self, inst: Inst<'_>, at: usize, kind: Option<Kind>) -> (String, usize, Vec<LogicalOperand>) {
        let (word, id) = (inst.word(at), |at| format!("%{}", self.name(inst.id(at))));
        let raw = || (format!("!{word:#x}"), 1, Vec::new());
        let Some(kind) = kind else { return raw() };
        let (text, words) = match kind {
            Kind::IdResult => (String::new(), 1),
            Kind::IdResultType | Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => (id(at), 1),
            Kind::PairIdRefIdRef => (format!("{} {}", id(at), id(at + 1)), 2),
            Kind::PairIdRefLiteralInteger => (format!("{} {}", id(at), inst.word(at + 1)), 2),
            Kind::PairLiteralIntegerIdRef => {
                let (case, words) = self.number(self.module.type_of(inst.id(1)).unwrap_or(Id(0)), inst.words_from(at));
                (format!("{case} {}", id(at + words)), words + 1)
            }
            Kind::LiteralInteger => (word.to_string(), 1),
            Kind::LiteralContextDependentNumber => self.number(inst.id(1), inst.words_from(at)),
            Kind::LiteralString => {
                let text = inst.string(at).replace('\\', "\\\\").replace('"', "\\\"");
                (format!("\"{text}\""), inst.string_end(at) - at)
            }
            Kind::LiteralExtInstInteger => {
                let entry = self.module.extended(inst).and_then(|(set, _)| ext_inst_table(set)?.lookup_opcode(word));
                (entry.map_or_else(|| word.to_string(), |entry| entry.opname.to_owned()), 1)
            }
            Kind::LiteralSpecConstantOpInteger => {
                let Some(shape) = self.module.grammar.shape(word) else { return raw() };
                return (format!("{:?}", shape.op), 1, shape.operands.iter().skip(2).cloned().collect());
            }
            _ => return enumerant(kind, word).map_or_else(raw, |(name, parameters)| (name, 1, parameters)),
        };
        (text, words, Vec::new())
    }

    /// A literal of some type, and its length in words. Floats that decimals cannot give are written as words.
    fn number(&self, ty: Id, words: &[u32]) -> (String, usize) {
        let word = |at: usize| words.get(at).copied().unwrap_or(0);
        let wide = u64::from(word(1)) << 32 | u64::from(word(0));
        let (single, double) = (f32::from_bits(word(0)), f64::from_bits(wide));
        match self.module.ty(ty) {
            Type::Int { width, signed: true } => (sign_extend(wide, width).to_string(), width.div_ceil(32) as usize),
            Type::Int { width: 33.., .. } => (wide.to_string(), 2),
            Type::Int { .. } => (word(0).to_string(), 1),
            Type::Float { width: 32, ieee: true } if single.is_finite() => (format!("{single:?}"), 1),
            Type::Float { width: 64, ieee: true } if double.is_finite() => (format!("{double:?}"), 2),
            _ => (format!("!{:#x}", word(0)), 1),
        }
    }
}

impl fmt::Display for Disassembler<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (module, (major, minor)) = (self.module, self.module.version());
        writeln!(f, "; SPIR-V\n; Version: {major}.{minor}\n; Bound: {}", module.bound())?;
        let (mut position, mut shown) = (Position::default(), None);
        for inst in module.instructions() {
            if inst.is(Op::Function) {
                f.write_char('\n')?;
            }
            let before = position;
            position.advance(module, inst);
            if position != before {
                let location = self.debug_info.locate(Id(0), position);
                let here = location.line.map(|line| (location.file.unwrap_or_default(), line));
                if let Some((file, line)) = here.as_ref().filter(|_| here != shown) {
                    let text = location.text.map(|text| format!(": {}", text.trim())).unwrap_or_default();
                    writeln!(f, "; {}:{line}{text}", file.replace('\n', " "))?;
                    shown = here;
                }
            }
            let indent = inst.result().map_or(19, |id| 15usize.saturating_sub(self.name(id).len()));
            writeln!(f, "{:indent$}{}", "", self.instruction(inst))?;
        }
        Ok(())
    }
}

/// The name of a value of an enumeration or a mask, and the operands that follow it.
fn enumerant(kind: Kind, word: u32) -> Option<(String, Vec<LogicalOperand>)> {
    macro_rules! decode {
        (values: $($value:ident)*; masks: $($mask:ident)*) => {
            match kind {
                $(Kind::$value => {
                    let value = spirv::$value::from_u32(word)?;
                    let name = format!("{value:?}");
                    // A Rust name cannot start with a digit, so rspirv's dimensions have a prefix.
                    let name = if kind == Kind::Dim { name.replacen("Dim", "", 1) } else { name };
                    Some((name, Operand::$value(value).additional_operands()))
                })*
                $(Kind::$mask => {
                    let flags = || spirv::$mask::from_bits(word).map(|mask| mask.iter_names());
                    let names: Vec<_> = flags()?.map(|(name, _)| camel_case(name)).collect();
                    let parameters = flags()?.flat_map(|(_, flag)| Operand::$mask(flag).additional_operands());
                    let none = if kind == Kind::CooperativeMatrixOperands { "NoneKHR" } else { "None" };
                    Some((if names.is_empty() { none.to_owned() } else { names.join("|") }, parameters.collect()))
                })*
                _ => None,
            }
        };
    }
    decode! {
        values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim ImageFormat
            FPRoundingMode LinkageType AccessQualifier FunctionParameterAttribute Decoration BuiltIn GroupOperation
            Capability PackedVectorFormat FPEncoding;
        masks: ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemoryAccess
            RawAccessChainOperands CooperativeMatrixOperands CooperativeMatrixReduce TensorAddressingOperands
            TensorOperands
    }
}

/// `MAKE_ELEMENT_VISIBLE_ARM` as the specification spells it.
fn camel_case(name: &str) -> String {
    let part = |part: &str| match part {
        "ARM" | "EXT" | "INTEL" | "KHR" | "NSZ" | "NV" => part.to_owned(),
        "NAN" => "NaN".to_owned(),
        _ => part.chars().take(1).chain(part.chars().skip(1).map(|c| c.to_ascii_lowercase())).collect(),
    };
    name.split('_').map(part).collect()
}
