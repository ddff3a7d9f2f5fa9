//! The tensor rules, on random instructions that are right but for a few choices.

use fastrand::Rng;
use shadersan_reflect::Options;
use shadersan_report::Rule;
use shadersan_spirv::spirv::{Capability, ExecutionModel, Op, Scope, StorageClass, TensorOperands};

use crate::writer::Writer;
use crate::{compare, validator_is_missing};

struct Generator<'r> {
    rng: &'r mut Rng,
    writer: Writer,
    /// What was done on purpose that spirv-val is known to let pass.
    overlooked: Vec<(&'static str, &'static str)>,
}

impl Generator<'_> {
    fn errs(&mut self) -> bool {
        self.rng.u32(..14) == 0
    }

    fn scalar(&mut self) -> u32 {
        match self.rng.u32(..4) {
            0 => self.writer.ty(Op::TypeBool, &[]),
            1 => self.writer.ty(Op::TypeFloat, &[32]),
            signed => self.writer.ty(Op::TypeInt, &[32, signed - 2]),
        }
    }

    /// The type that is wanted, or now and then another scalar or a vector.
    fn about(&mut self, wanted: u32) -> u32 {
        match (self.errs(), self.rng.bool()) {
            (false, _) => wanted,
            (true, true) => self.scalar(),
            (true, false) => {
                let component = self.scalar();
                self.writer.ty(Op::TypeVector, &[component, 2])
            }
        }
    }

    fn array(&mut self, element: u32, length: u32) -> u32 {
        let length = self.writer.uint(length);
        self.writer.ty(Op::TypeArray, &[element, length])
    }

    fn null(&mut self, ty: u32) -> u32 {
        self.writer.global(Op::ConstantNull, ty, &[])
    }

    /// A constant, or now and then one that can be specialized or a value that is computed.
    fn number(&mut self, value: u32, may_be_computed: bool) -> u32 {
        let uint = self.writer.ty(Op::TypeInt, &[32, 0]);
        if self.errs() {
            self.writer.specializable(value)
        } else if self.errs() && may_be_computed {
            let constant = self.writer.uint(value);
            self.writer.value(Op::CopyObject, uint, &[constant])
        } else if self.errs() {
            let float = self.writer.ty(Op::TypeFloat, &[32]);
            self.writer.global(Op::Constant, float, &[1])
        } else {
            self.writer.uint(value)
        }
    }

    fn tensor(&mut self, element: u32, rank: u32) -> u32 {
        let mut operands = vec![element];
        if !self.errs() {
            let rank = if self.errs() && self.rng.bool() { 0 } else { rank };
            operands.push(self.number(rank, false));
            if self.rng.u32(..3) == 0 {
                let (uint, length) = (self.writer.ty(Op::TypeInt, &[32, 0]), rank.max(1) + u32::from(self.errs()));
                let sizes: Vec<_> = (0..length).map(|_| self.rng.u32(..20)).collect();
                let sizes: Vec<_> = sizes.into_iter().map(|size| self.writer.uint(size)).collect();
                let array = self.array(uint, length);
                operands.push(self.writer.global(Op::ConstantComposite, array, &sizes));
            }
        }
        let ty = self.writer.ty(Op::TypeTensorARM, &operands);
        let variable = self.writer.variable(StorageClass::UniformConstant, ty, false);
        if self.errs() && self.rng.bool() { self.writer.uint(1) } else { self.writer.value(Op::Load, ty, &[variable]) }
    }

    fn operands(&mut self, is_read: bool, element: u32) -> Vec<u32> {
        let (mut mask, mut ids) = (TensorOperands::empty(), Vec::new());
        if if is_read { self.rng.bool() } else { self.errs() } {
            let ty = self.about(element);
            let mut value = self.null(ty);
            if ty != element {
                self.overlooked.push(("value must be `", "spirv-val takes a vector as the out-of-bounds value"));
            }
            if self.errs() {
                value = self.writer.value(Op::CopyObject, ty, &[value]);
                self.overlooked.push(("value must be a constant", "spirv-val takes a computed out-of-bounds value"));
            }
            mask |= TensorOperands::OUT_OF_BOUNDS_VALUE_ARM;
            ids.push(value);
        }
        let bits = [TensorOperands::MAKE_ELEMENT_AVAILABLE_ARM, TensorOperands::MAKE_ELEMENT_VISIBLE_ARM];
        for (bit, belongs) in bits.into_iter().zip([!is_read, is_read]) {
            if if belongs { self.rng.bool() } else { self.errs() } {
                mask |= bit;
                ids.push(self.writer.uint(Scope::Workgroup as u32));
            }
        }
        mask.set(TensorOperands::NON_PRIVATE_ELEMENT_ARM, self.rng.u32(..5) != 0);
        mask.set(TensorOperands::NONTEMPORAL_ARM, self.rng.bool());
        if mask.is_empty() { ids } else { [vec![mask.bits()], ids].concat() }
    }

    fn instruction(&mut self) {
        let (scalar, uint, rank) = (self.scalar(), self.writer.ty(Op::TypeInt, &[32, 0]), self.rng.u32(1..=4));
        let element = self.about(scalar);
        let tensor = self.tensor(element, rank);
        if self.rng.u32(..3) == 0 {
            let (result, dimension) = (self.about(uint), self.rng.u32(..=rank));
            let dimension = self.number(dimension, true);
            self.writer.value(Op::TensorQuerySizeARM, result, &[tensor, dimension]);
            return;
        }
        let (index, length) = (self.about(uint), rank + u32::from(self.errs()));
        let coordinates = if self.errs() { index } else { self.array(index, length) };
        let (coordinates, mut value) = (self.null(coordinates), self.about(element));
        while self.rng.u32(..4) == 0 {
            value = self.array(value, 3);
        }
        let is_read = self.rng.bool();
        let operands = self.operands(is_read, element);
        if is_read {
            self.writer.value(Op::TensorReadARM, value, &[vec![tensor, coordinates], operands].concat());
        } else {
            let object = self.null(value);
            self.writer.statement(Op::TensorWriteARM, &[vec![tensor, coordinates, object], operands].concat());
        }
    }
}

#[test]
fn tensor_rules() {
    if validator_is_missing() {
        return;
    }
    let generate = |rng: &mut Rng| {
        let mut generator = Generator { rng, writer: Writer::default(), overlooked: Vec::new() };
        generator.writer.need(&[Capability::TensorsARM, Capability::VulkanMemoryModel], &["SPV_ARM_tensors"]);
        generator.instruction();
        (generator.overlooked, generator.writer.finish(6, ExecutionModel::GLCompute))
    };
    compare((Rule::Tensor, &Options::default(), &["--target-env", "vulkan1.3"]), generate, |overlooked, ours| {
        let excuse = |message: &str| overlooked.iter().find(|(part, _)| message.contains(part)).map(|(_, text)| *text);
        ours.iter().map(|finding| excuse(&finding.message)).collect::<Option<Vec<_>>>()?.pop()
    });
}
