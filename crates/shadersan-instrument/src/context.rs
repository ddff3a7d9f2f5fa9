//! Reading the context and the tables behind it.
//!
//! All of it is reached by device address. An address is a `uvec2` that is bitcast to a pointer, which needs no
//! 64-bit integers. Memory is viewed as an array of words or of vectors, indexed by the offsets of `shadersan-abi`.

use std::mem::offset_of;

use shadersan_abi::{BINDING_WORDS, Binding, Context};
use shadersan_spirv::spirv::{
    AddressingModel, Capability, Decoration, MemoryAccess, MemoryModel, Op, Scope, StorageClass,
};
use shadersan_spirv::{Builder, FunctionWriter, Id, encode};

use crate::Slot;
use crate::emitter::{Emitter, Invariant};
use crate::push::AddressSlot;

/// Memory as an array of vectors with `width` words each.
#[derive(Clone, Copy)]
pub(crate) struct View {
    pointer: Id,
    width: u32,
}

impl View {
    fn new(builder: &mut Builder<'_>, width: u32, writable: bool) -> Self {
        let element = builder.words_type(width);
        let array = builder.define(Op::TypeRuntimeArray, None, &[element.0]);
        builder.decorate(array, None, Decoration::ArrayStride, &[4 * width]);
        let block = builder.define(Op::TypeStruct, None, &[array.0]);
        builder.decorate(block, None, Decoration::Block, &[]);
        builder.decorate(block, Some(0), Decoration::Offset, &[0]);
        if !writable {
            builder.decorate(block, Some(0), Decoration::NonWritable, &[]);
        }
        Self { pointer: builder.pointer_type(StorageClass::PhysicalStorageBuffer, block), width }
    }

    /// The index of the element at a byte offset.
    pub(crate) fn index(self, offset: usize) -> u32 {
        offset as u32 / (4 * self.width)
    }

    pub(crate) fn element(self, code: &mut FunctionWriter<'_, '_>, address: Id, index: Id) -> Id {
        let element = code.builder.words_type(self.width);
        let ty = code.builder.pointer_type(StorageClass::PhysicalStorageBuffer, element);
        let block = code.value(Op::Bitcast, self.pointer, &[address.0]);
        let member = code.builder.uint(0);
        code.value(Op::AccessChain, ty, &[block.0, member.0, index.0])
    }

    pub(crate) fn load(self, code: &mut FunctionWriter<'_, '_>, address: Id, index: Id) -> Id {
        let (pointer, ty) = (self.element(code, address, index), code.builder.words_type(self.width));
        code.value(Op::Load, ty, &[pointer.0, MemoryAccess::ALIGNED.bits(), 4 * self.width])
    }

    pub(crate) fn load_at(self, code: &mut FunctionWriter<'_, '_>, address: Id, offset: usize) -> Id {
        let index = code.builder.uint(self.index(offset));
        self.load(code, address, index)
    }

    pub(crate) fn store(self, code: &mut FunctionWriter<'_, '_>, address: Id, index: Id, value: Id) {
        let pointer = self.element(code, address, index);
        code.emit(Op::Store, &[pointer.0, value.0, MemoryAccess::ALIGNED.bits(), 4 * self.width]);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Views {
    pub words: View,
    pub addresses: View,
    pub quads: View,
    pub writable_words: View,
}

impl Views {
    /// Also turns device addresses on for the module.
    pub(crate) fn new(builder: &mut Builder<'_>) -> Self {
        let module = builder.module();
        builder.require_capability(Capability::PhysicalStorageBufferAddresses);
        if module.version() < (1, 5) {
            builder.require_extension("SPV_KHR_physical_storage_buffer");
        }
        if let Some(model) = module.memory_model() {
            let mut code = Vec::new();
            encode(&mut code, Op::MemoryModel, [AddressingModel::PhysicalStorageBuffer64 as u32, model.word(2)]);
            builder.replace(model, code);
        }
        Self {
            words: View::new(builder, 1, false),
            addresses: View::new(builder, 2, false),
            quads: View::new(builder, 4, false),
            writable_words: View::new(builder, 1, true),
        }
    }
}

/// The scope of atomics on the host's memory.
pub(crate) fn device_scope(builder: &mut Builder<'_>) -> Id {
    let is_vulkan_model = builder.module().memory_model().is_some_and(|it| it.word(2) == MemoryModel::Vulkan as u32);
    builder.uint(if is_vulkan_model { Scope::QueueFamily } else { Scope::Device } as u32)
}

/// How the functions of one entry point reach the context.
pub(crate) struct Channel {
    pub views: Views,
    pub slot: AddressSlot,
    /// The constant that counts the quads before the first `Record`. It is defined when all sites are known.
    pub first_record: Id,
    /// Likewise the number of the first joint record.
    pub first_joint: Id,
}

impl Channel {
    /// Loads an address that the context holds at a byte offset.
    pub(crate) fn address_at(&self, code: &mut FunctionWriter<'_, '_>, offset: usize) -> Id {
        let context = self.slot.load(code);
        self.views.addresses.load_at(code, context, offset)
    }
}

impl Emitter<'_, '_, '_> {
    pub(crate) fn table(&mut self, slot: Slot) -> Id {
        let elsewhere = self.options.analysis.bindings.as_ref().and_then(|bindings| bindings.get(&slot)?.table_set);
        let set = elsewhere.unwrap_or(slot.set);
        let offset = size_of::<Context>() + set as usize * size_of::<u64>();
        self.invariant(Invariant::Table { set }, |this| this.channel.address_at(&mut this.code, offset))
    }

    /// One field of a binding's entry, by its offset in [`Binding`].
    pub(crate) fn binding_field(&mut self, slot: Slot, field: usize) -> Id {
        self.invariant(Invariant::BindingField(slot, field), |this| {
            let laid_out = this.options.analysis.bindings.as_ref().and_then(|bindings| bindings.get(&slot)?.table_word);
            let word = laid_out.unwrap_or(slot.binding.saturating_mul(BINDING_WORDS));
            this.collected.table_words.insert(slot, word);
            let table = this.table(slot);
            this.channel.views.words.load_at(&mut this.code, table, word as usize * size_of::<u32>() + field)
        })
    }

    /// The bound range of one element of a descriptor array. Any element is safe to ask for.
    pub(crate) fn element_range(&mut self, slot: Slot, element: Id) -> Id {
        self.once_in_block(Invariant::ElementRange(slot, element), |this| this.load_range(slot, element))
    }

    fn load_range(&mut self, slot: Slot, element: Id) -> Id {
        let count = self.binding_field(slot, offset_of!(Binding, count));
        let first = self.binding_field(slot, offset_of!(Binding, ranges));
        let (table, zero) = (self.table(slot), self.uint(0));
        let exists = self.compare(Op::ULessThan, &[element, count]);
        let element = self.word(Op::Select, &[exists, element, zero]);
        let word = self.word(Op::IAdd, &[first, element]);
        self.channel.views.words.load(&mut self.code, table, word)
    }
}
