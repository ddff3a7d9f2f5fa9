//! `address-bounds`, `address-stale` and `address-alignment`.
//!
//! ```glsl
//! uint room = ~0u;
//! if (!inside(window, root, REACH)) {             // one test for all the members of what root points to
//!     span = find(root); window = window_of(span); room = room_in(span, root);
//! }
//! failed = room <= END || (root & (ALIGNMENT - 1)) != 0;
//! value = (room <= END ? zeros : root).member;
//! ```
//!
//! The window is the buffer that was last found for pointers from the same place. Whatever it does not settle is
//! judged exactly, so a structure may hang over its buffer's end. A root that is read from the push constants is
//! looked up once, when the shader starts, and its accesses have no branch at all. One that is computed from such an
//! address starts with that buffer as its window.

mod cast;
mod lookup;
mod source;

use std::mem::offset_of;

use rustc_hash::FxHashMap;
use shadersan_abi::address::{Map, PAGE_BYTES};
use shadersan_analysis::{Access, AddressTest, FunctionPlan, Index, Size, Test, derived_from};
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Builder, Constants, FunctionWriter, Id, Inst};
use smallvec::SmallVec;

use self::lookup::{Address, words};
use self::source::{PushedPlace, Source, Sources, load_of, pushed_place};
use super::span::Wide;
use super::{Harm, Outcome, Target};
use crate::context::Channel;
use crate::emitter::{Emitter, Invariant, is_emitted};
use crate::interface::Interface;
use crate::record::Facts;
use crate::{Options, Witness};

/// Each window takes three registers for the whole shader, so beyond this many they are shared.
const MAX_WINDOWS: usize = 6;
/// Each root that is looked up at the start takes four, though uniform ones.
const MAX_PUSHED: usize = 24;

/// What the functions of one entry point share to judge addresses.
pub(crate) struct Finder {
    find: Id,
    /// The private variables that `find` reads and writes.
    root: Id,
    result: Id,
    /// For each root in the push constants: one instruction that reads it, and the variable that holds its span.
    pushed: Vec<(PushedPlace, Id, Id)>,
    /// For each other root, the variable of its window.
    windows: FxHashMap<Id, Id>,
    /// The windows that start at an address in the push constants, each after one instruction that reads it.
    primed: Vec<(Id, Id)>,
    /// By the type of a root, the last byte that any access at a constant offset needs.
    reaches: FxHashMap<Option<Id>, u32>,
}

fn address_test<'a>(access: &'a Access, options: &Options) -> Option<&'a AddressTest> {
    access.checks.iter().filter(|check| is_emitted(check, options)).find_map(|check| match &check.test {
        Some(Test::Address(test)) => Some(&**test),
        _ => None,
    })
}

impl Finder {
    /// None if the functions check no address.
    pub(crate) fn new(
        builder: &mut Builder<'_>,
        channel: &Channel,
        (functions, constants, options): (&[&FunctionPlan], &Constants<'_>, &Options),
        interface: &mut Interface,
    ) -> Option<Self> {
        let module = builder.module();
        let accesses = functions.iter().flat_map(|function| &function.accesses);
        let mut tests = accesses
            .filter_map(|it| Some((it.root, address_test(it, options).filter(|it| it.size.is_some())?)))
            .peekable();
        tests.peek()?;
        let (root, result) = (interface.private(builder, 2), interface.private(builder, 4));
        let (find, (pushed, windows, primed, reaches)) =
            (lookup::write(builder, channel, root, result), Default::default());
        let mut finder = Self { find, root, result, pushed, windows, primed, reaches };
        let sources = Sources::new(module, constants, functions);
        let (mut variables, mut by_source) = (Vec::new(), FxHashMap::<Source, Id>::default());
        for (root, test) in tests {
            if let (true, Some(offset), Some(Size::Known(size))) = (test.is_constant, test.offset, test.size) {
                let reach = finder.reaches.entry(module.type_of(root)).or_default();
                *reach = offset.saturating_add(size).max(*reach);
            }
            match pushed_place(module, constants, root).filter(|_| !test.moves) {
                Some(place) if finder.pushed.iter().any(|(known, ..)| *known == place) => {}
                Some(place) if finder.pushed.len() < MAX_PUSHED => {
                    finder.pushed.push((place, root, interface.private(builder, 4)))
                }
                _ if finder.windows.contains_key(&root) => {}
                _ => {
                    let ((source, pushed), number) = (sources.of(root), by_source.len());
                    let window = *by_source.entry(source).or_insert_with(|| {
                        if number < MAX_WINDOWS {
                            variables.push(interface.private(builder, 3));
                            finder.primed.extend(pushed.map(|load| (load, variables[number])));
                        }
                        variables[number % MAX_WINDOWS]
                    });
                    finder.windows.insert(root, window);
                }
            }
        }
        Some(finder)
    }

    fn span(&self, code: &mut FunctionWriter<'_, '_>, [low, high]: Address) -> Id {
        let (void, quad) = (code.builder.void_type(), code.builder.words_type(4));
        code.value(Op::FunctionCall, void, &[self.find.0, low.0, high.0]);
        code.value(Op::Load, quad, &[self.result.0])
    }

    /// Reads the root of the map and looks up the roots in the push constants, at the start of the entry point's function.
    pub(crate) fn start(&self, code: &mut FunctionWriter<'_, '_>, channel: &Channel) {
        let (module, pair) = (code.module(), code.builder.words_type(2));
        let was_in_prologue = code.write_prologue(true);
        let root = lookup::map_field(code, channel, offset_of!(Map, root));
        code.emit(Op::Store, &[self.root.0, root.0]);
        let spans = self.pushed.iter().map(|&(_, root, variable)| (root, variable, false));
        for (root, variable, is_window) in spans.chain(self.primed.iter().map(|&(root, window)| (root, window, true))) {
            let Some(load) = load_of(module, root) else { continue };
            let pointer = crate::guard::derive(code, load, 3, &[]);
            let mut root = code.repeat(load, &[(3, pointer)]);
            if load.id(1) != pair {
                root = cast::to_words(code, root, load.id(1));
            }
            let root = words(code, root);
            let mut found = self.span(code, root);
            if is_window {
                let span = words(code, found);
                found = lookup::window(code, span, root);
            }
            code.emit(Op::Store, &[variable.0, found.0]);
        }
        code.write_prologue(was_in_prologue);
    }
}

impl Emitter<'_, '_, '_> {
    fn address_of(&mut self, pointer: Id) -> Address {
        let pair = self.code.builder.words_type(2);
        let mut address = self.same_value(pointer);
        if self.module.type_of(pointer).is_some_and(|ty| cast::needs_integer(self.module, ty)) {
            let long = self.code.builder.uint_type(64);
            address = self.pure(Op::ConvertPtrToU, long, &[address.0]);
        }
        let address = self.pure(Op::Bitcast, pair, &[address.0]);
        [0, 1].map(|half| self.component(address, pair, half))
    }

    /// The address that is accessed. It is added up where the pointer cannot be turned into a number.
    fn accessed(&mut self, pointer: Id, [low, high]: Address, test: &AddressTest) -> Address {
        let is_opaque = self.module.type_of(pointer).is_some_and(|ty| cast::is_impossible(self.module, ty));
        let Some((members, terms)) = test.distance.as_ref().filter(|_| is_opaque) else {
            return self.address_of(pointer);
        };
        let members = Wide { low: self.uint(*members), high: self.uint(0) };
        let start = self.add(members, Wide { low, high });
        let Wide { low, high } = self.add_terms(start, terms);
        [low, high]
    }

    pub(super) fn test_address(&mut self, target: Target<'_>, test: &AddressTest) -> Outcome {
        let (zero, root) = (self.uint(0), self.address_of(target.root));
        // What is measured from: the root if the offset is constant, so that members share it, and else the access.
        let is_member = test.is_constant && matches!(test.size, None | Some(Size::Known(_)));
        let (origin, offset) = match test.offset.filter(|_| is_member) {
            Some(offset) => (root, offset),
            None => (self.accessed(target.operand, root, test), 0),
        };
        let (mut room, mut is_outside, mut bytes) = (self.uint(u32::MAX), None, 0);
        if let Some((size, finder)) = test.size.zip(self.finder) {
            let (end, reach) = match size {
                Size::Known(size) => {
                    let (end, shared) =
                        (offset.saturating_add(size), finder.reaches.get(&self.module.type_of(target.root)));
                    bytes = size;
                    (self.uint(end), self.uint(shared.copied().filter(|_| is_member).unwrap_or(end)))
                }
                _ => {
                    let (size, all) = (self.size(size, true), self.uint(u32::MAX));
                    let fits = self.compare(Op::IEqual, &[size.high, zero]);
                    let end = self.word(Op::Select, &[fits, size.low, all]);
                    (end, end)
                }
            };
            let key = Invariant::Room { root: root[0], origin: origin[0], reach };
            room = self.once_in_block(key, |this| this.room(finder, (target.root, test.moves), [root, origin], reach));
            is_outside = Some(self.compare(Op::ULessThanEqual, &[room, end]));
        }
        let is_misaligned = (test.alignment > 1).then(|| {
            let [mask, wanted] = [u32::MAX, offset.wrapping_neg()].map(|it| self.uint(it & (test.alignment - 1)));
            let rest = self.word(Op::BitwiseAnd, &[origin[0], mask]);
            self.compare(Op::INotEqual, &[rest, wanted])
        });
        let never = self.compare(Op::INotEqual, &[zero, zero]);
        let element = if origin == root { zero } else { self.word(Op::ISub, &[origin[0], root[0]]) };
        Outcome {
            failed: self.any(is_outside.into_iter().chain(is_misaligned)).unwrap_or(never),
            witness: Witness::Address { offset, bytes, alignment: test.alignment },
            facts: Facts { index_high: origin[1], element, ..self.facts(origin[0], room) },
            harm: Harm::Address(is_outside.unwrap_or(never)),
            member: None,
        }
    }

    /// What `lookup::room` gives for `origin` in the buffer of `root`, or else more than `reach`.
    fn room(&mut self, finder: &Finder, (pointer, moves): (Id, bool), [root, origin]: [Address; 2], reach: Id) -> Id {
        let place = pushed_place(self.module, self.constants, pointer).filter(|_| !moves);
        if let Some(&(_, _, variable)) = finder.pushed.iter().find(|(known, ..)| Some(known) == place.as_ref()) {
            let quad = self.code.builder.words_type(4);
            let span = self.code.value(Op::Load, quad, &[variable.0]);
            let span = words(&mut self.code, span);
            return lookup::room(&mut self.code, span, origin);
        }
        let (variable, plenty) = (finder.windows[&pointer], self.uint(u32::MAX));
        let code = &mut self.code;
        let ty = code.builder.words_type(3);
        let window = code.value(Op::Load, ty, &[variable.0]);
        let [high, first, size] = words(code, window);
        let mut holds = |[low, own_high]: Address, op| {
            let (is_level, distance) = (code.test(Op::IEqual, &[own_high, high]), code.word(Op::ISub, &[low, first]));
            let is_near = code.test(op, &[distance, size]);
            (code.test(Op::LogicalAnd, &[is_level, is_near]), distance)
        };
        let (mut is_settled, distance) = holds(origin, Op::ULessThan);
        if origin != root {
            let (has_root, _) = holds(root, if moves { Op::ULessThanEqual } else { Op::ULessThan });
            is_settled = code.test(Op::LogicalAnd, &[is_settled, has_root]);
        }
        let left = code.word(Op::ISub, &[size, distance]);
        let fits = code.test(Op::ULessThanEqual, &[reach, left]);
        let is_settled = code.test(Op::LogicalAnd, &[is_settled, fits]);
        let (room, [inside, around]) = code.selection(is_settled, false, |code| {
            let mut key = root;
            if moves {
                let steps_back = lookup::is_below(code, origin, root);
                key = lookup::before(code, root, steps_back);
            }
            let span = finder.span(code, key);
            let span = words(code, span);
            let window = lookup::window(code, span, key);
            code.emit(Op::Store, &[variable.0, window.0]);
            lookup::room(code, span, origin)
        });
        code.word(Op::Phi, &[room, inside, plenty, around])
    }

    /// The operands that send a failed access to the page of zeros or the scratch page, if it fits there.
    pub(crate) fn divert(&mut self, inst: Inst<'_>, access: &Access, failed: Id) -> Option<SmallVec<[(Index, Id); 2]>> {
        let (module, test) = (self.module, address_test(access, self.options)?);
        let Some(Size::Known(size)) = test.size else { return None };
        test.offset?.checked_add(size).filter(|&end| end <= PAGE_BYTES)?;
        let (mut user, mut position) = (inst, access.operand);
        while let Some(link) = module.operand(user, position)
            && let &[next, ..] = derived_from(module, link)
        {
            (user, position) = (link, next);
        }
        let field = if inst.is(Op::Load) { offset_of!(Map, zeros) } else { offset_of!(Map, scratch) };
        let page =
            self.invariant(Invariant::Page(field), |this| lookup::map_field(&mut this.code, this.channel, field));
        let ty = module.type_of(access.root)?;
        let page = cast::to_pointer(&mut self.code, page, ty);
        let chosen = self.code.value(Op::Select, ty, &[failed.0, page.0, self.same_value(access.root).0]);
        let mut substitutes = SmallVec::from_elem((Index { id: access.root, user: user.at(), position }, chosen), 1);
        for &index in access.indices.iter().filter(|index| self.constants.get(index.id).is_none()) {
            let (number, zero) = (self.number(index), self.uint(0));
            substitutes.push(self.substitute(number, failed, zero));
        }
        Some(substitutes)
    }
}
