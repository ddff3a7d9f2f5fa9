//! The layout rules, on random blocks with mutated decorations.

use fastrand::Rng;
use shadersan_reflect::{LayoutFeatures, Options};
use shadersan_report::Rule;
use shadersan_spirv::Alignment;
use shadersan_spirv::spirv::{Capability, Decoration, ExecutionModel, Op, StorageClass};

use crate::blocks::{Length, MatrixLayout, QUIRKS, Quirk, Rules, Ty};
use crate::writer::Writer;
use crate::{compare, validator_is_missing};

struct Case {
    block: Ty,
    /// The alignment that its storage class has.
    alignment: Alignment,
}

fn write(writer: &mut Writer, ty: &Ty) -> u32 {
    match *ty {
        Ty::Vector { bytes: 1, count: 1 } => writer.ty(Op::TypeInt, &[8, 0]),
        Ty::Vector { bytes, count: 1 } => writer.ty(Op::TypeFloat, &[8 * bytes]),
        Ty::Vector { bytes, count } => {
            let component = write(writer, &Ty::Vector { bytes, count: 1 });
            writer.ty(Op::TypeVector, &[component, count])
        }
        Ty::Matrix { bytes, columns, rows } => {
            let column = write(writer, &Ty::Vector { bytes, count: rows });
            writer.ty(Op::TypeMatrix, &[column, columns])
        }
        Ty::Array { ref element, length, stride } => {
            let element = write(writer, element);
            let (op, length) = match length {
                Length::Fixed(length) => (Op::TypeArray, Some(writer.uint(length))),
                Length::Specialized(length) => (Op::TypeArray, Some(writer.specializable(length))),
                Length::Runtime => (Op::TypeRuntimeArray, None),
            };
            let array = writer.aggregate(op, &[&[element], length.as_slice()].concat());
            stride.into_iter().for_each(|stride| writer.decorate(array, None, Decoration::ArrayStride, &[stride]));
            array
        }
        Ty::Struct(ref members) => {
            let types: Vec<_> = members.iter().map(|member| write(writer, &member.ty)).collect();
            let structure = writer.aggregate(Op::TypeStruct, &types);
            for (index, member) in (0..).zip(members) {
                let major = |is_row| (if is_row { Decoration::RowMajor } else { Decoration::ColMajor }, None);
                let decorations = [
                    member.offset.map(|offset| (Decoration::Offset, Some(offset))),
                    member.matrix.stride.map(|stride| (Decoration::MatrixStride, Some(stride))),
                    member.matrix.row_major.map(major),
                ];
                for (decoration, value) in decorations.into_iter().flatten() {
                    writer.decorate(structure, Some(index), decoration, value.as_slice());
                }
            }
            structure
        }
    }
}

/// Vulkan 1.0 takes SPIR-V 1.0, which has `BufferBlock`. Version 1.5 has workgroup blocks and untyped pointers.
fn generate(rng: &mut Rng, minor: u32, features: LayoutFeatures) -> (Case, Vec<u32>) {
    use Capability::*;
    use StorageClass::{PhysicalStorageBuffer, Private, PushConstant, StorageBuffer, Uniform, Workgroup};
    let classes = [Uniform, Uniform, StorageBuffer, PushConstant, PhysicalStorageBuffer, Workgroup, Workgroup, Private];
    let class = classes[rng.usize(..if minor == 0 { 5 } else { 8 })];
    let is_buffer_block = class == Uniform && minor == 0 && rng.u32(..3) == 0;
    let is_untyped = minor > 0 && !matches!(class, Private | PhysicalStorageBuffer) && rng.u32(..4) == 0;

    let has_tail = (is_buffer_block || matches!(class, StorageBuffer | PhysicalStorageBuffer)) && rng.bool();
    let mut block = Ty::structure(rng, 0, has_tail);
    let alignment = [Alignment::Scalar, Alignment::Base, Alignment::Extended][rng.usize(..3)];
    let is_bare = matches!(class, Workgroup | Private) && rng.u32(..6) == 0;
    if !is_bare {
        Rules { alignment, relaxed: rng.bool(), quirks: &[] }.lay_out(&mut block, &mut MatrixLayout::default(), rng);
    }
    (0..rng.u32(..3)).for_each(|_| block.mutate(rng));

    let mut writer = Writer::default();
    writer.need(&[Int8, Float16, Float64], &["SPV_KHR_storage_buffer_storage_class"]);
    let mut ty = write(&mut writer, &block);
    if class != Private && !(class == Workgroup && (is_bare || rng.u32(..10) == 0)) {
        writer.decorate(ty, None, if is_buffer_block { Decoration::BufferBlock } else { Decoration::Block }, &[]);
    }
    if matches!(class, Uniform | StorageBuffer) && rng.u32(..5) == 0 {
        let length = writer.uint(3);
        ty = writer.aggregate(Op::TypeArray, &[ty, length]);
        if rng.u32(..5) == 0 {
            writer.decorate(ty, None, Decoration::ArrayStride, &[4096]);
        }
    }
    if class == Workgroup {
        let capabilities = [WorkgroupMemoryExplicitLayoutKHR, WorkgroupMemoryExplicitLayout8BitAccessKHR];
        writer.need(&capabilities, &["SPV_KHR_workgroup_memory_explicit_layout"]);
    }
    if is_untyped {
        writer.need(&[UntypedPointersKHR], &["SPV_KHR_untyped_pointers"]);
    }
    if class == PhysicalStorageBuffer {
        writer.need(&[PhysicalStorageBufferAddresses, Int64], &["SPV_KHR_physical_storage_buffer"]);
        let (long, pointer) = (writer.ty(Op::TypeInt, &[64, 0]), writer.ty(Op::TypePointer, &[class as u32, ty]));
        let address = writer.global(Op::Constant, long, &[4096, 0]);
        writer.value(Op::ConvertUToPtr, pointer, &[address]);
    } else {
        writer.variable(class, ty, is_untyped);
    }

    let alignment = match class {
        Workgroup if features.workgroup_scalar => Alignment::Scalar,
        _ if features.scalar && class != Workgroup => Alignment::Scalar,
        Uniform if !is_buffer_block && !features.uniform_buffer_standard => Alignment::Extended,
        _ => Alignment::Base,
    };
    (Case { block, alignment }, writer.finish(minor, ExecutionModel::GLCompute))
}

fn agrees(flags: &str) {
    if validator_is_missing() {
        return;
    }
    let flags: Vec<_> = flags.split(' ').collect();
    let has = |flag| flags.contains(&flag);
    let layout = LayoutFeatures {
        relaxed: !has("vulkan1.0") || has("--relax-block-layout"),
        uniform_buffer_standard: has("--uniform-buffer-standard-layout"),
        scalar: has("--scalar-block-layout"),
        workgroup_scalar: has("--workgroup-scalar-block-layout"),
    };
    let minor = if has("vulkan1.0") { 0 } else { 5 };
    let setup = (Rule::Layout, &Options { layout, ..Options::default() }, &flags[..]);
    compare(
        setup,
        |rng| generate(rng, minor, layout),
        |&Case { ref block, alignment }, ours| {
            let is_ours = |quirks: &[Quirk]| {
                let rules = Rules { alignment, relaxed: layout.relaxed, quirks };
                rules.legal(block, MatrixLayout::default(), 0).is_some() == ours.is_empty()
            };
            // The plain reading must give our verdict, and with spirv-val's departures it must give the other.
            (is_ours(&[]) && !is_ours(&QUIRKS.map(|(quirk, _)| quirk))).then(|| {
                QUIRKS.iter().find(|(quirk, _)| !is_ours(&[*quirk])).map_or("two departures together", |(_, text)| text)
            })
        },
    );
}

#[test]
fn extended_and_standard_rules() {
    agrees("--target-env vulkan1.0");
}

#[test]
fn standard_rules_in_uniform_buffers() {
    agrees("--target-env vulkan1.0 --uniform-buffer-standard-layout");
}

#[test]
fn relaxed_rules_by_extension() {
    agrees("--target-env vulkan1.0 --relax-block-layout");
}

#[test]
fn relaxed_rules_by_version() {
    agrees("--target-env vulkan1.2");
}

#[test]
fn relaxed_standard_rules_in_uniform_buffers() {
    agrees("--target-env vulkan1.2 --uniform-buffer-standard-layout");
}

#[test]
fn scalar_rules() {
    agrees("--target-env vulkan1.2 --scalar-block-layout");
}

#[test]
fn scalar_rules_in_workgroups() {
    agrees("--target-env vulkan1.2 --workgroup-scalar-block-layout");
}
