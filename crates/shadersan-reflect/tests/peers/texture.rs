//! The texture rules, on random operations whose operands fit their image but for a few choices.

use fastrand::Rng;
use shadersan_reflect::Options;
use shadersan_report::Rule;
use shadersan_spirv::spirv::{Capability, Dim, ExecutionModel, ImageOperands, Op, StorageClass};

use crate::writer::Writer;
use crate::{compare, validator_is_missing};

struct Generator<'r> {
    rng: &'r mut Rng,
    writer: Writer,
}

impl Generator<'_> {
    fn errs(&mut self) -> bool {
        self.rng.u32(..16) == 0
    }

    fn exactly(&mut self, is_float: bool, count: u32) -> u32 {
        let scalar =
            if is_float { self.writer.ty(Op::TypeFloat, &[32]) } else { self.writer.ty(Op::TypeInt, &[32, 1]) };
        if count > 1 { self.writer.ty(Op::TypeVector, &[scalar, count.min(4)]) } else { scalar }
    }

    /// The type that is wanted, or now and then one of another kind or length.
    fn about(&mut self, is_float: bool, count: u32) -> u32 {
        let (is_float, count) = (is_float != self.errs(), if self.errs() { self.rng.u32(1..=4) } else { count });
        self.exactly(is_float, count)
    }

    fn zero(&mut self, is_float: bool, count: u32) -> u32 {
        let ty = self.about(is_float, count);
        self.writer.global(Op::ConstantNull, ty, &[])
    }

    fn instruction(&mut self) -> Op {
        use Op::*;
        let filtered = [ImageSampleImplicitLod, ImageSampleExplicitLod, ImageSampleDrefImplicitLod, ImageGather];
        let projected = [ImageSampleProjImplicitLod, ImageSampleProjExplicitLod];
        let queries = [ImageQuerySize, ImageQuerySizeLod, ImageQueryLevels, ImageQuerySamples];
        let all = [&filtered[..], &projected, &[ImageFetch, ImageRead, ImageWrite], &queries].concat();
        let op = all[self.rng.usize(..all.len())];
        let has_sampler = filtered.contains(&op) || projected.contains(&op);

        let shapes = [
            (Dim::Dim1D, 1),
            (Dim::Dim2D, 2),
            (Dim::Dim2D, 2),
            (Dim::Dim3D, 3),
            (Dim::DimCube, 2),
            (Dim::DimBuffer, 1),
        ];
        let (dim, plane) = shapes[self.rng.usize(..if has_sampler { 5 } else { 6 })];
        let arrayed = u32::from(!matches!(dim, Dim::Dim3D | Dim::DimBuffer) && self.rng.bool());
        let multisampled = dim == Dim::Dim2D && self.rng.u32(..3) == 0;
        let is_storage = !has_sampler && (matches!(op, ImageRead | ImageWrite) != self.errs());
        let float = self.exactly(true, 1);
        let operands = [float, dim as u32, 0, arrayed, multisampled.into(), 1 + u32::from(is_storage), 0];
        let mut ty = self.writer.ty(TypeImage, &operands);
        if has_sampler {
            ty = self.writer.ty(TypeSampledImage, &[ty]);
        }
        let variable = self.writer.variable(StorageClass::UniformConstant, ty, false);
        let mut operands = vec![self.writer.value(Load, ty, &[variable])];

        if queries.contains(&op) {
            let is_size = matches!(op, ImageQuerySize | ImageQuerySizeLod);
            let result = if is_size { self.about(false, plane + arrayed) } else { self.exactly(false, 1) };
            operands.extend((op == ImageQuerySizeLod).then(|| self.zero(false, 1)));
            self.writer.value(op, result, &operands);
            return op;
        }
        let axes = plane + u32::from(dim == Dim::DimCube);
        operands.push(self.zero(has_sampler, axes + arrayed + u32::from(projected.contains(&op))));
        let is_float = !self.errs();
        let texel = self.exactly(is_float, if op == ImageSampleDrefImplicitLod { 1 } else { 4 });
        operands.extend(match op {
            ImageSampleDrefImplicitLod => Some(self.zero(true, 1)),
            ImageGather => Some(self.writer.uint(self.rng.u32(..4))),
            ImageWrite => Some(self.writer.global(ConstantNull, texel, &[])),
            _ => None,
        });

        let is_explicit = matches!(op, ImageSampleExplicitLod | ImageSampleProjExplicitLod);
        let is_implicit = has_sampler && !is_explicit && op != ImageGather;
        let has_gradient = is_explicit && self.rng.bool();
        let choices = [
            (ImageOperands::BIAS, is_implicit && self.rng.bool(), true, 1),
            (
                ImageOperands::LOD,
                if has_sampler { is_explicit && !has_gradient } else { self.rng.u32(..4) == 0 },
                has_sampler,
                1,
            ),
            (ImageOperands::GRAD, has_gradient, true, axes),
            (ImageOperands::GRAD, has_gradient, true, axes),
            (ImageOperands::CONST_OFFSET, self.rng.u32(..4) == 0, false, plane),
            (ImageOperands::SAMPLE, (multisampled && !has_sampler) != self.errs(), false, 1),
            (ImageOperands::MIN_LOD, self.rng.u32(..8) == 0, true, 1),
        ];
        let (mut mask, mut ids) = (ImageOperands::empty(), Vec::new());
        for (bit, _, is_float, count) in choices.into_iter().filter(|choice| choice.1) {
            mask |= bit;
            ids.push(self.zero(is_float, count));
        }
        operands.extend([mask.bits()].into_iter().chain(ids));
        if op == ImageWrite {
            self.writer.statement(op, &operands)
        } else {
            _ = self.writer.value(op, texel, &operands)
        }
        op
    }
}

#[test]
fn texture_rules() {
    use Capability::*;
    if validator_is_missing() {
        return;
    }
    let generate = |rng: &mut Rng| {
        let mut generator = Generator { rng, writer: Writer::default() };
        let shapes = [Image1D, ImageBuffer, ImageCubeArray, ImageMSArray, StorageImageMultisample];
        let operations = [ImageQuery, MinLod, StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat];
        generator.writer.need(&[&shapes[..], &operations].concat(), &[]);
        (generator.instruction(), generator.writer.finish(5, ExecutionModel::Fragment))
    };
    compare((Rule::Texture, &Options::default(), &["--target-env", "vulkan1.2"]), generate, |&op, ours| {
        let is_integer = matches!(ours, [only] if only.message.contains("as its coordinate, not `i"));
        (op == Op::ImageSampleExplicitLod && is_integer)
            .then_some("spirv-val lets a shader sample at integers, as only kernels may")
    });
}
