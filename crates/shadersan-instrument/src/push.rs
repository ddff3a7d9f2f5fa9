//! The place of the context's address among the push constants.
//!
//! An entry point may use only one push-constant block. If it has one, a new variable takes its place:
//!
//! - Where the old block ends before the address, the new one has the same members and the address after them.
//! - Otherwise the new one holds the address alone, and the old block is *moved*: it is read by device address from
//!   a copy that the host keeps in the context.
//!
//! The checks are written first, against the old variable. [`redirect`] then points its uses at their new home.

use std::mem::offset_of;

use shadersan_abi::{ADDRESS_BYTES, Context};
use shadersan_analysis::{Error, Plan};
use shadersan_spirv::spirv::{Capability, Decoration, MemoryAccess, Op, StorageClass};
use shadersan_spirv::{Builder, Constants, FunctionWriter, Id, Inst, Layout, Module, Specialization, Type};

use crate::context::Channel;

/// Every device has 128 bytes.
const PORTABLE_OFFSET: u32 = 128 - ADDRESS_BYTES;

/// The push-constant block that an entry point came with.
#[derive(Clone, Copy)]
pub(crate) struct OwnBlock {
    pub variable: Id,
    ty: Id,
    /// The first byte after it at which another member may start.
    pub end: u32,
    /// Whether that rests on the default of a specialization constant whose value is not known.
    pub is_assumed: bool,
}

pub(crate) fn is_push_pointer(module: &Module, value: Id) -> bool {
    matches!(module.value_type(value), Type::Pointer { class: StorageClass::PushConstant, .. })
}

/// Whether an instruction is a copy from push constants, which [`redirect`] needs as a load and a store.
pub(crate) fn is_copy_from_block(module: &Module, inst: Inst<'_>) -> bool {
    inst.is(Op::CopyMemory) && is_push_pointer(module, inst.id(2))
}

impl OwnBlock {
    pub(crate) fn find(plan: &Plan<'_>, specialization: &Specialization, entry: usize) -> Result<Option<Self>, Error> {
        let module = &*plan.module;
        let declared: Vec<_> = module
            .globals()
            .filter(|inst| inst.is_variable())
            .map(|inst| inst.id(2))
            .filter(|&id| is_push_pointer(module, id))
            .collect();
        let mut used = None;
        let functions = plan.functions.iter().filter(|function| function.entry == entry && !declared.is_empty());
        for inst in functions.filter_map(|function| module.function(function.id)).flat_map(|it| module.span(&it.span)) {
            if inst.ids_from(1).iter().any(|id| declared.contains(id)) && !module.is_non_semantic(inst) {
                module.id_operands(inst, |position| {
                    used = Some(inst.id(position)).filter(|id| declared.contains(id)).or(used)
                });
            }
            if used.is_some() {
                break;
            }
        }
        let Some(variable) = used else { return Ok(None) };
        let ty = module.data_type(variable).ok_or(Error::Unsupported("its push constants have no type"))?;
        let mut constants = Constants::new(module, specialization);
        let is_assumed = Layout::of(ty).extent(module, &constants).is_none();
        if is_assumed {
            constants = Constants::new(module, &Specialization { defaults: true, ..specialization.clone() });
        }
        let constants = &constants;
        let extent = Layout::of(ty).extent(module, constants);
        let extent = extent.ok_or(Error::Unsupported("the size of its push-constant block is not known"))?;
        // No member may start in the padding after a structure, an array or a matrix.
        let Type::Struct { members } = module.ty(ty) else {
            return Err(Error::Unsupported("its push constants are no block"));
        };
        let steps = (0..members.len() as u32).filter_map(|member| Layout::of(ty).member(module, constants, member));
        let last = steps.max_by_key(|step| step.bytes);
        let padded = last.and_then(|last| last.bytes?.checked_add(padded_size(module, constants, last.inner)?));
        Ok(Some(Self { variable, ty, end: padded.unwrap_or(extent).max(extent), is_assumed }))
    }
}

/// The extent of a value, rounded up to its standard alignment if it is a composite.
fn padded_size(module: &Module, constants: &Constants<'_>, layout: Layout) -> Option<u32> {
    let extent = layout.extent(module, constants)?;
    match module.ty(layout.ty) {
        Type::Struct { .. } | Type::Array { .. } | Type::Matrix { .. } => {
            extent.checked_next_multiple_of(scalars(module, layout.ty).alignment)
        }
        _ => Some(extent),
    }
}

/// What the scalars and vectors inside a type ask for.
#[derive(Clone, Copy)]
struct Scalars {
    smallest: u32,
    largest: u32,
    alignment: u32,
}

fn scalars(module: &Module, ty: Id) -> Scalars {
    let of_size = |size: u32| Scalars { smallest: size.max(1), largest: size.max(1), alignment: size.max(1) };
    let times = |ty, count: u32| {
        let scalar = scalars(module, module.components(ty).0);
        Scalars { alignment: scalar.alignment.saturating_mul(count.next_power_of_two()), ..scalar }
    };
    match module.ty(ty) {
        Type::Int { width, .. } | Type::Float { width, .. } => of_size(width / 8),
        Type::Vector { count, .. } => times(ty, count),
        Type::Matrix { column, count } => times(column, count.max(module.components(column).1)),
        Type::Array { element, .. } => scalars(module, element),
        Type::Struct { members } => {
            let both = |a: Scalars, b: Scalars| Scalars {
                smallest: a.smallest.min(b.smallest),
                largest: a.largest.max(b.largest),
                alignment: a.alignment.max(b.alignment),
            };
            members.iter().map(|&member| scalars(module, member)).reduce(both).unwrap_or(of_size(4))
        }
        _ => of_size(8),
    }
}

/// The offset to use if the caller gave none.
pub(crate) fn default_offset(blocks: impl Iterator<Item = OwnBlock>) -> u32 {
    let after = |block: OwnBlock| block.end.checked_next_multiple_of(ADDRESS_BYTES).unwrap_or(0);
    blocks.map(after).fold(PORTABLE_OFFSET, u32::max)
}

/// The member of an entry point's new block that holds the context's address.
#[derive(Clone, Copy)]
pub(crate) struct AddressSlot {
    pub variable: Id,
    member: u32,
    /// The block that it replaces, and whether that is moved into the context.
    pub replaces: Option<(OwnBlock, bool)>,
}

impl AddressSlot {
    pub(crate) fn new(builder: &mut Builder<'_>, own: Option<OwnBlock>, offset: u32) -> Result<Self, Error> {
        let module = builder.module();
        let replaces = own.map(|own| (own, own.end > offset));
        let (old, mut members) = match replaces {
            Some((own, false)) if let Type::Struct { members } = module.ty(own.ty) => (own.ty, members.to_vec()),
            _ => (Id(0), Vec::new()),
        };
        if let Some((own, true)) = replaces {
            let allows = |capability| module.has_capability(capability);
            let is_readable = match scalars(module, own.ty).smallest {
                1 => allows(Capability::StorageBuffer8BitAccess) && allows(Capability::StorageBuffer16BitAccess),
                2 => allows(Capability::StorageBuffer16BitAccess),
                _ => true,
            };
            if !is_readable {
                return Err(Error::Unsupported(
                    "its push constants leave no room, and their 8- or 16-bit members cannot be moved",
                ));
            }
        }
        let member = members.len() as u32;
        members.push(builder.words_type(2));
        let block = builder.define(Op::TypeStruct, None, &members.iter().map(|id| id.0).collect::<Vec<_>>());
        builder.decorate(block, None, Decoration::Block, &[]);
        for kept in 0..member {
            module.decorations(old, Some(kept)).for_each(|decorated| builder.redecorate(block, Some(kept), decorated));
        }
        builder.decorate(block, Some(member), Decoration::Offset, &[offset]);
        let pointer = builder.pointer_type(StorageClass::PushConstant, block);
        let variable = builder.define(Op::Variable, Some(pointer), &[StorageClass::PushConstant as u32]);
        Ok(Self { variable, member, replaces })
    }

    /// Loads the context's address.
    pub(crate) fn load(&self, code: &mut FunctionWriter<'_, '_>) -> Id {
        let ty = code.builder.words_type(2);
        self.load_member(code, self.member, ty)
    }

    fn load_member(&self, code: &mut FunctionWriter<'_, '_>, member: u32, ty: Id) -> Id {
        let (pointer, member) = (code.builder.pointer_type(StorageClass::PushConstant, ty), code.builder.uint(member));
        let pointer = code.value(Op::AccessChain, pointer, &[self.variable.0, member.0]);
        code.value(Op::Load, ty, &[pointer.0])
    }
}

/// Rewrites one function so that it no longer uses the old block's variable.
pub(crate) fn redirect(builder: &mut Builder<'_>, function: Id, channel: &Channel) -> Result<(), Error> {
    let module = builder.module();
    let (Some(function), Some((own, moved))) = (module.function(function), channel.slot.replaces) else {
        return Ok(());
    };
    if !module.span(&function.span).any(|inst| inst.ids_from(1).contains(&own.variable)) {
        return Ok(());
    }
    let mut code = FunctionWriter::rewrite(builder, function);
    let mut home = channel.slot.variable;
    if moved {
        code.write_prologue(true);
        let address = channel.address_at(&mut code, offset_of!(Context, push_constants));
        let pointer = code.builder.pointer_type(StorageClass::PhysicalStorageBuffer, own.ty);
        home = code.value(Op::Bitcast, pointer, &[address.0]);
        code.write_prologue(false);
    }
    let is_untyped = module.pointee(own.variable).is_none();
    let class = if moved { StorageClass::PhysicalStorageBuffer } else { StorageClass::PushConstant };
    let untyped = is_untyped.then(|| code.builder.intern(Op::TypeUntypedPointerKHR, None, &[class as u32]));
    if let Some(untyped) = untyped {
        code.write_prologue(true);
        home = code.value(Op::UntypedAccessChainKHR, untyped, &[own.ty.0, home.0]);
        code.write_prologue(false);
    }
    // The pointers to the whole of the old block, and those into it.
    let (mut wholes, mut parts) = (vec![own.variable], rustc_hash::FxHashSet::default());
    for block in &function.blocks {
        for inst in code.open(block, false) {
            let is_old = |id: &Id| wholes.contains(id) || (moved && parts.contains(id));
            let mut uses_old = false;
            module.id_operands(inst, |position| uses_old |= is_old(&inst.id(position)));
            let base = if wholes.contains(&inst.id(3)) { home } else { inst.id(3) };
            match inst.op() {
                _ if !uses_old => code.copy(inst),
                _ if module.is_non_semantic(inst) => {}
                Some(Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR) => {
                    let base = if wholes.contains(&inst.id(4)) { home } else { inst.id(4) };
                    let ty = code.builder.intern(Op::TypeUntypedPointerKHR, None, &[class as u32]);
                    code.copy_with(inst, &[(1, ty), (4, base)]);
                    parts.insert(inst.id(2));
                }
                Some(Op::CopyObject) if let Some(untyped) = untyped => {
                    code.copy_with(inst, &[(1, untyped), (3, base)]);
                    parts.insert(inst.id(2));
                }
                Some(Op::Load) if is_untyped && !moved => code.copy_with(inst, &[(3, base)]),
                Some(Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject) => match module.pointee(inst.id(2)) {
                    Some(ty) if ty == own.ty => wholes.push(inst.id(2)),
                    Some(ty) if moved => {
                        let pointer = code.builder.pointer_type(StorageClass::PhysicalStorageBuffer, ty);
                        code.copy_with(inst, &[(1, pointer), (3, base)]);
                        parts.insert(inst.id(2));
                    }
                    _ => code.copy_with(inst, &[(3, base)]),
                },
                Some(Op::Load) if moved => {
                    let aligned = [base.0, MemoryAccess::ALIGNED.bits(), scalars(module, inst.id(1)).largest];
                    code.define(Op::Load, inst.id(1), inst.id(2), &aligned);
                }
                Some(Op::Load) if let Type::Struct { members } = module.ty(own.ty) => {
                    let load = |(member, &ty)| channel.slot.load_member(&mut code, member, ty).0;
                    let values: Vec<_> = (0..).zip(members).map(load).collect();
                    code.define(Op::CompositeConstruct, own.ty, inst.id(2), &values);
                }
                _ => return Err(Error::Unsupported("it uses a pointer to its push constants in an unknown way")),
            }
        }
        code.close(block);
    }
    code.finish();
    Ok(())
}
