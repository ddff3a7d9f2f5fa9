//! Source positions, from `OpLine` and from `NonSemantic.Shader.DebugInfo`.

use std::cell::OnceCell;

use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use crate::declarations::{self, Declarations};
use crate::id::Target;
use crate::source_text::SourceText;
use crate::{Id, Inst, InstId, Module, limits};

/// The debug instructions that are in force at some point of a block. Start each block with the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    line: Option<InstId>,
    scope: Option<Id>,
}

impl Position {
    /// Whether a line is in force.
    pub fn has_line(self) -> bool {
        self.line.is_some()
    }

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

/// Turns positions into locations, and ids into names.
pub struct DebugInfo<'m> {
    module: &'m Module,
    text: OnceCell<SourceText>,
    declarations: OnceCell<Declarations>,
}

impl<'m> DebugInfo<'m> {
    /// Does no work until it is asked for a line.
    pub fn new(module: &'m Module) -> Self {
        Self { module, text: OnceCell::new(), declarations: OnceCell::new() }
    }

    /// Where a position inside `function` is.
    pub fn locate(&self, function: Id, position: Position) -> Location {
        let place = match position.line.map(|at| self.module.inst(at)) {
            Some(inst) if inst.is(Op::Line) => self.location(self.string(inst.id(1)), inst.word(2), inst.word(3)),
            Some(inst) => self.debug_location(inst, [5, 6, 8]),
            None => Location::default(),
        };
        let name = position.scope.and_then(|scope| self.scope_name(scope));
        Location { function: name.or_else(|| self.function_name(function)), ..place }
    }

    /// The name of an id, or of one member of a structure: its `OpName`, or else what debug information calls it.
    pub fn name(&self, id: Id, member: Option<u32>) -> Option<String> {
        let named = member.map_or_else(|| self.module.name(id), |member| self.module.member_name(id, member));
        named.or_else(|| self.string(self.declaration(id, member)?.id(5)).filter(|name| !name.is_empty()))
    }

    /// The name of a function, without the parameter types that glslang appends.
    pub fn function_name(&self, function: Id) -> Option<String> {
        self.name(function, None)?.split('(').next().map(str::to_owned)
    }

    /// Where a global variable, a structure or one of its members is declared, if debug information says.
    pub fn declared(&self, id: Id, member: Option<u32>) -> Option<Location> {
        Some(self.debug_location(self.declaration(id, member)?, [7, 8, 9]))
    }

    fn declaration(&self, id: Id, member: Option<u32>) -> Option<Inst<'m>> {
        let at = self.declarations.get_or_init(|| declarations::find(self.module)).get(&Target::new(id, member))?;
        Some(self.module.inst(*at))
    }

    /// The location in a debug instruction that has its source, line and column at these positions.
    fn debug_location(&self, inst: Inst<'_>, [source, line, column]: [usize; 3]) -> Location {
        let constant = |at| self.module.operand(inst, at).filter(|it| it.is(Op::Constant)).map_or(0, |it| it.word(3));
        let file = self.module.operand(inst, source).and_then(|source| self.string(source.id(5)));
        self.location(file, constant(line), constant(column))
    }

    fn location(&self, file: Option<String>, line: u32, column: u32) -> Location {
        let text = file.as_ref().and_then(|file| self.text.get_or_init(|| self.read_text()).line(file, line));
        Location {
            file: file.filter(|file| !file.is_empty()),
            line: (line != 0).then_some(line),
            column: (column != 0).then_some(column),
            text: text.filter(|text| text.len() <= limits::TEXT_BYTES).map(str::to_owned),
            function: None,
        }
    }

    fn string(&self, id: Id) -> Option<String> {
        self.module.definition(id).filter(|inst| inst.is(Op::String)).map(|inst| inst.name(2))
    }

    /// The function that a scope lies in. After inlining, that is not the `OpFunction` around it.
    fn scope_name(&self, scope: Id) -> Option<String> {
        let mut scope = self.module.definition(scope)?;
        for _ in 0..=limits::CONTROL_DEPTH.most {
            match debug_op(self.module, scope)? {
                DebugOp::DebugFunction => return self.string(scope.id(5))?.split('(').next().map(str::to_owned),
                DebugOp::DebugLexicalBlock => scope = self.module.operand(scope, 8)?,
                _ => break,
            }
        }
        None
    }

    fn read_text(&self) -> SourceText {
        let module = self.module;
        // One string may be named any number of times.
        let mut room = 2 * module.words.len();
        let mut string_bytes = |id| {
            let string = module.definition(id).filter(|string| string.words.len() <= room);
            room -= string.map_or(0, |string| string.words.len());
            string.into_iter().flat_map(|string| string.bytes(2))
        };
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

pub(crate) fn debug_op(module: &Module, inst: Inst<'_>) -> Option<DebugOp> {
    let (set, number) = module.extended(inst)?;
    DebugOp::from_u32(number).filter(|_| set.starts_with("NonSemantic.Shader.DebugInfo."))
}
