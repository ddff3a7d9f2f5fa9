//! Source positions, from `OpLine` and from `NonSemantic.Shader.DebugInfo`.

use std::cell::OnceCell;

use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use crate::source_text::SourceText;
use crate::{Id, Inst, InstId, Module};

/// The debug instructions that are in force at some point of a block. Start each block with the default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    line: Option<InstId>,
    scope: Option<Id>,
}

impl Position {
    /// Moves past an instruction.
    pub fn advance(&mut self, module: &Module, inst: Inst<'_>) {
        match (inst.op(), debug_op(module, inst)) {
            (Some(Op::Line), _) | (_, Some(DebugOp::DebugLine)) => self.line = Some(inst.at),
            (Some(Op::NoLine), _) | (_, Some(DebugOp::DebugNoLine)) => self.line = None,
            (_, Some(DebugOp::DebugScope)) => self.scope = Some(inst.id(5)),
            (_, Some(DebugOp::DebugNoScope)) => self.scope = None,
            _ => {}
        }
    }
}

/// A place in the source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The file, as the compiler was given it.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<u32>,
    /// The column, from 1.
    pub column: Option<u32>,
    /// The text of the line, if the module carries its source.
    pub text: Option<String>,
    /// The function, as the source names it.
    pub function: Option<String>,
}

/// Turns positions into locations.
pub struct DebugInfo<'m> {
    module: &'m Module,
    text: OnceCell<SourceText>,
}

impl<'m> DebugInfo<'m> {
    /// Does no work until it is asked for a line.
    pub fn new(module: &'m Module) -> Self {
        Self { module, text: OnceCell::new() }
    }

    /// Where a position inside `function` is.
    pub fn locate(&self, function: Id, position: Position) -> Location {
        let module = self.module;
        let constant = |id| module.definition(id).filter(|inst| inst.is(Op::Constant)).map_or(0, |inst| inst.word(3));
        let (file, line, column) = match position.line.map(|at| module.inst(at)) {
            Some(inst) if inst.is(Op::Line) => (self.string(inst.id(1)), inst.word(2), inst.word(3)),
            Some(inst) => {
                let file = module.operand(inst, 5).and_then(|source| self.string(source.id(5)));
                (file, constant(inst.id(6)), constant(inst.id(8)))
            }
            None => (None, 0, 0),
        };
        let text = file.as_ref().and_then(|file| self.text.get_or_init(|| self.read_text()).line(file, line));
        let name = position.scope.and_then(|scope| self.scope_name(scope)).or_else(|| module.name(function));
        Location {
            file: file.filter(|file| !file.is_empty()),
            line: (line != 0).then_some(line),
            column: (column != 0).then_some(column),
            text: text.map(str::to_owned),
            // glslang appends the parameter types, after a parenthesis.
            function: name.and_then(|name| name.split('(').next().map(str::to_owned)),
        }
    }

    fn string(&self, id: Id) -> Option<String> {
        self.module.definition(id).filter(|inst| inst.is(Op::String)).map(|inst| inst.string(2))
    }

    /// The function that a scope lies in. After inlining, that is not the `OpFunction` around it.
    fn scope_name(&self, scope: Id) -> Option<String> {
        let mut scope = self.module.definition(scope)?;
        loop {
            match debug_op(self.module, scope)? {
                DebugOp::DebugFunction => return self.string(scope.id(5)),
                DebugOp::DebugLexicalBlock => scope = self.module.operand(scope, 8)?,
                _ => return None,
            }
        }
    }

    fn read_text(&self) -> SourceText {
        let module = self.module;
        let string_bytes = |id| module.definition(id).into_iter().flat_map(|string| string.bytes(2));
        // The pieces of a long source may split a character, so they are joined as bytes.
        let mut sources: Vec<(Id, Vec<u8>)> = Vec::new();
        for inst in module.globals() {
            match (inst.op(), debug_op(module, inst), sources.last_mut()) {
                (Some(Op::Source), ..) => sources.push((inst.id(3), inst.bytes(4).collect())),
                (Some(Op::SourceContinued), _, Some((_, text))) => text.extend(inst.bytes(1)),
                (_, Some(DebugOp::DebugSource), _) => sources.push((inst.id(5), string_bytes(inst.id(6)).collect())),
                (_, Some(DebugOp::DebugSourceContinued), Some((_, text))) => text.extend(string_bytes(inst.id(5))),
                _ => {}
            }
        }
        let mut all = SourceText::default();
        for (file, text) in sources {
            all.add(&self.string(file).unwrap_or_default(), &text);
        }
        all
    }
}

fn debug_op(module: &Module, inst: Inst<'_>) -> Option<DebugOp> {
    let (set, number) = module.extended(inst)?;
    DebugOp::from_u32(number).filter(|_| set.starts_with("NonSemantic.Shader.DebugInfo."))
}
