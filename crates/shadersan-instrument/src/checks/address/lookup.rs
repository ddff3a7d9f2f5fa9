//! The function that finds the buffer of an address, in the map that `shadersan_abi::address` describes.
//!
//! Addresses are pairs of words throughout, so that no 64-bit integers are needed.

use std::mem::offset_of;

use shadersan_abi::Context;
use shadersan_abi::address::NODE_BITS;
use shadersan_spirv::spirv::Op;
use shadersan_spirv::{Builder, FunctionWriter, Id};

use crate::context::Channel;
use crate::loops::do_while;

/// The low and the high word of an address.
pub(super) type Address = [Id; 2];

pub(super) fn words<const N: usize>(code: &mut FunctionWriter<'_, '_>, vector: Id) -> [Id; N] {
    let uint = code.builder.uint_type(32);
    std::array::from_fn(|lane| code.value(Op::CompositeExtract, uint, &[vector.0, lane as u32]))
}

pub(super) fn vector<const N: usize>(code: &mut FunctionWriter<'_, '_>, words: [Id; N]) -> Id {
    let ty = code.builder.words_type(N as u32);
    code.value(Op::CompositeConstruct, ty, &words.map(|id| id.0))
}

pub(super) fn is_below(code: &mut FunctionWriter<'_, '_>, a: Address, b: Address) -> Id {
    let [low, high] = [0, 1].map(|half| code.test(Op::ULessThan, &[a[half], b[half]]));
    let is_level = code.test(Op::IEqual, &[a[1], b[1]]);
    code.test(Op::Select, &[is_level, low, high])
}

fn subtract(code: &mut FunctionWriter<'_, '_>, a: Address, b: Address) -> Address {
    let [low, high] = [0, 1].map(|half| code.word(Op::ISub, &[a[half], b[half]]));
    let (borrows, [zero, one]) = (code.test(Op::ULessThan, &[a[0], b[0]]), [0, 1].map(|it| code.builder.uint(it)));
    let borrow = code.word(Op::Select, &[borrows, one, zero]);
    [low, code.word(Op::ISub, &[high, borrow])]
}

/// `address`, or the one before it if `steps_back`.
pub(super) fn before(code: &mut FunctionWriter<'_, '_>, address: Address, steps_back: Id) -> Address {
    let [zero, one] = [0, 1].map(|it| code.builder.uint(it));
    let step = code.word(Op::Select, &[steps_back, one, zero]);
    subtract(code, address, [step, zero])
}

/// 0 if a span is empty, and otherwise one more than its bytes from `address` on, as far as a word can count.
pub(super) fn room(code: &mut FunctionWriter<'_, '_>, span: [Id; 4], address: Address) -> Id {
    let ([zero, one, most], [start, end]) =
        ([0, 1, u32::MAX - 1].map(|it| code.builder.uint(it)), [[span[0], span[1]], [span[2], span[3]]]);
    let [low, high] = subtract(code, end, address);
    let (is_large, is_huge) = (code.test(Op::UGreaterThan, &[low, most]), code.test(Op::INotEqual, &[high, zero]));
    let saturates = code.test(Op::LogicalOr, &[is_large, is_huge]);
    let bytes = code.word(Op::Select, &[saturates, most, low]);
    let (is_early, is_late) = (is_below(code, address, start), is_below(code, end, address));
    let is_outside = code.test(Op::LogicalOr, &[is_early, is_late]);
    let bytes = code.word(Op::Select, &[is_outside, zero, bytes]);
    let (room, bits) = (code.word(Op::IAdd, &[bytes, one]), code.word(Op::BitwiseOr, &end));
    let is_empty = code.test(Op::IEqual, &[bits, zero]);
    code.word(Op::Select, &[is_empty, zero, room])
}

/// The part of a span in the 4 GiB around an address: the high word, the first low word and the size.
pub(super) fn window(code: &mut FunctionWriter<'_, '_>, span: [Id; 4], [_, high]: Address) -> Id {
    let [zero, all] = [0, u32::MAX].map(|it| code.builder.uint(it));
    let starts_here = code.test(Op::IEqual, &[span[1], high]);
    let ends_later = code.test(Op::UGreaterThan, &[span[3], high]);
    let first = code.word(Op::Select, &[starts_here, span[0], zero]);
    let last = code.word(Op::Select, &[ends_later, all, span[2]]);
    let size = code.word(Op::ISub, &[last, first]);
    vector(code, [high, first, size])
}

/// A field of the device's `Map`.
pub(super) fn map_field(code: &mut FunctionWriter<'_, '_>, channel: &Channel, field: usize) -> Id {
    let map = channel.address_at(code, offset_of!(Context, addresses));
    channel.views.addresses.load_at(code, map, field)
}

/// Writes `void find(uint low, uint high)`, which reads the root entry from the variable `root`. It stores the span that holds the address in `result`, or zeros.
pub(super) fn write(builder: &mut Builder<'_>, channel: &Channel, root: Id, result: Id) -> Id {
    let [zero, one, half, in_half, tag_bits, address_bits] =
        [0, 1, 32, 31, (1 << NODE_BITS) - 1, u32::MAX << NODE_BITS].map(|it| builder.uint(it));
    let (uint, pair) = (builder.uint_type(32), builder.words_type(2));
    let (mut code, address) = FunctionWriter::create(builder, [uint; 2]);
    let root = code.value(Op::Load, pair, &[root.0]);
    let leaf = do_while(&mut code, pair, root, |code, entry| {
        let [low, high] = words(code, entry);
        let tag = code.word(Op::BitwiseAnd, &[low, tag_bits]);
        let shift = code.word(Op::ISub, &[tag, one]);
        let is_low = code.test(Op::ULessThan, &[shift, half]);
        let (word, shift) =
            (code.word(Op::Select, &[is_low, address[0], address[1]]), code.word(Op::BitwiseAnd, &[shift, in_half]));
        let shifted = code.word(Op::ShiftRightLogical, &[word, shift]);
        let (child, node) =
            (code.word(Op::BitwiseAnd, &[shifted, tag_bits]), code.word(Op::BitwiseAnd, &[low, address_bits]));
        let node = vector(code, [node, high]);
        let next = channel.views.addresses.load(code, node, child);
        let [low] = words(code, next);
        let tag = code.word(Op::BitwiseAnd, &[low, tag_bits]);
        (next, code.test(Op::INotEqual, &[tag, zero]))
    });
    let span = channel.views.quads.load(&mut code, leaf, zero);
    let span: [Id; 4] = words(&mut code, span);
    let (is_early, is_before_end) =
        (is_below(&mut code, address, [span[0], span[1]]), is_below(&mut code, address, [span[2], span[3]]));
    let is_started = code.test(Op::LogicalNot, &[is_early]);
    let holds = code.test(Op::LogicalAnd, &[is_started, is_before_end]);
    let span = span.map(|word| code.word(Op::Select, &[holds, word, zero]));
    let span = vector(&mut code, span);
    code.emit(Op::Store, &[result.0, span.0]);
    code.emit(Op::Return, &[]);
    code.finish()
}
