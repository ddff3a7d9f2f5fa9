//! What no software driver runs by itself. Each output must pass spirv-val, and have the right sites.

use std::process::Command;

use shadersan_analysis::{MipLevel, TexelOffset, TextureAction, TextureOp};
use shadersan_instrument::{Fault, Instrumented, Kind, Module, Options, Witness};
use shadersan_tests::Shader;

pub(crate) fn instrument(shader: &Shader, options: &Options) -> Instrumented {
    let checked = shadersan_instrument::instrument(shader.words(), options).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytemuck::cast_slice(&checked.words)).unwrap();
    let output = Command::new("spirv-val").args(["--target-env", "vulkan1.3"]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    checked
}

/// The kinds of the sites, and those of what is unchecked.
fn kinds(shader: &Shader) -> (Vec<Kind>, Vec<Kind>) {
    let table = instrument(shader, &Options::default()).table;
    (table.sites.iter().map(|site| site.kind).collect(), table.unchecked.iter().map(|site| site.kind).collect())
}

#[test]
fn a_tensor_is_checked_in_each_dimension_unless_the_read_is_padded() {
    let sites = instrument(&Shader::file("tensor-bounds/edges.comp"), &Options::default()).table.sites;
    let places: Vec<_> = sites.iter().map(|site| (site.place.line.unwrap(), site.witness)).collect();
    let expected = [(10, 0), (10, 1), (12, 0), (12, 1), (13, 0), (13, 1), (13, 2)];
    assert_eq!(places, expected.map(|(line, axis)| (line, Witness::Axis { axis, wide: false })));
    let fault = Fault { index: Some(8), bound: Some(8), ..Fault::default() };
    assert_eq!(sites[1].message(&fault), "load from `source` at 8 in dimension 1, but its size there is 8");
}

#[test]
fn vendor_matrices_and_vectors_are_checked() {
    let expected = [Kind::BufferBounds, Kind::ArrayBounds, Kind::BufferBounds, Kind::BufferBounds];
    assert_eq!(kinds(&Shader::file("cooperative-matrix/vendor.comp")), (expected.to_vec(), Vec::new()));
}

#[test]
fn what_a_heap_holds_is_checked_but_not_the_index_into_it() {
    let kinds = kinds(&Shader::file("pointers/heap.comp.spvasm"));
    assert_eq!(kinds, (vec![Kind::ImageBounds, Kind::BufferBounds], vec![Kind::DescriptorIndex; 2]));
}

#[test]
fn untyped_push_constants_can_be_moved() {
    let options = Options { context_offset: Some(0), ..Options::default() };
    let table = instrument(&Shader::file("pointers/untyped.comp.spvasm").define("COPY"), &options).table;
    assert_eq!((table.moved_push_bytes, table.unchecked), (4, Vec::new()));
}

#[test]
fn a_block_of_unknown_size_is_instrumented_with_a_stated_limit() {
    let text = "
        layout(constant_id = 0) const int COUNT = 40;
        layout(push_constant) uniform Push { uint pushed[COUNT]; };
        layout(binding = 0) buffer Data { uint data[]; };
        void main() { data[0] = pushed[gl_WorkGroupID.x]; }";
    let (shader, mut options) = (Shader::inline("sized.comp", text), Options::default());
    let table = instrument(&shader, &options).table;
    assert_eq!((table.context_offset, table.assumed_push_bytes), (Some(160), Some(160)));
    options.analysis.specialization.values.insert(0, 50);
    let table = instrument(&shader, &options).table;
    assert_eq!((table.context_offset, table.assumed_push_bytes), (Some(200), None));
}

#[test]
fn arrays_are_checked_in_every_stage() {
    let (rays, mesh) = ("#extension GL_EXT_ray_tracing : require", "#extension GL_EXT_mesh_shader : require");
    let payload = "layout(location = 0) rayPayloadInEXT uint items[4];";
    let shared = "struct Payload { uint all[4]; }; taskPayloadSharedEXT Payload payload;\n#define items payload.all\n";
    let outputs = "layout(points, max_vertices = 4, max_primitives = 4) out; layout(location = 0) out uint items[];";
    let stages = [
        ("rgen", rays, "layout(location = 0) rayPayloadEXT uint items[4];", ""),
        ("rint", rays, "hitAttributeEXT uint items[4];", "reportIntersectionEXT(1.0, 0);"),
        ("rahit", rays, payload, "ignoreIntersectionEXT;"),
        ("rchit", rays, payload, ""),
        ("rmiss", rays, payload, ""),
        ("rcall", rays, "layout(location = 0) callableDataInEXT uint items[4];", ""),
        ("task", mesh, shared, "EmitMeshTasksEXT(1, 1, 1);"),
        ("mesh", mesh, outputs, ""),
        ("vert", "", "layout(location = 0) out uint items[4];", ""),
        ("tesc", "", "layout(vertices = 3) out; layout(location = 0) patch out uint items[4];", ""),
        (
            "geom",
            "",
            "layout(points) in; layout(points, max_vertices = 1) out; layout(location = 0) out uint items[4];",
            "",
        ),
        ("frag", "", "layout(location = 0) out uint items[4];", "discard;"),
    ];
    for (stage, extension, items, end) in stages {
        let push = "layout(push_constant) uniform Push { uint i; };";
        let text = format!("{extension}\n{items} {push} void main() {{ items[i] = 1; {end} }}");
        assert_eq!(
            kinds(&Shader::inline(&format!("items.{stage}"), &text)),
            (vec![Kind::ArrayBounds], Vec::new()),
            "{stage}"
        );
    }
}

#[test]
fn image_instructions_are_lowered_to_their_parts() {
    let text = "
        #extension GL_ARB_sparse_texture2 : require
        layout(binding = 0) uniform texture2D textures[2];
        layout(binding = 1) uniform samplerShadow comparing;
        layout(binding = 2) uniform samplerCubeArray cubes;
        layout(binding = 3) uniform sampler2DArray layers;
        layout(location = 0) in vec4 at;
        layout(location = 0) out vec4 colour;
        void main() {
            colour.x = textureProjOffset(sampler2DShadow(textures[1], comparing), at, ivec2(1), 0.5);
            colour += textureGrad(cubes, at, at.xyz, at.zyx);
            colour += textureGatherOffsets(layers, at.xyz, ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(3)), 2);
            sparseTexelFetchARB(layers, ivec3(at), int(at.w), colour);
            colour.xy += textureQueryLod(cubes, at.xyz);
        }";
    let shader = Shader::inline("forms.frag", text);
    let module = Module::from_words(shader.words().to_vec()).unwrap();
    let all: Vec<_> = module.instructions().filter_map(|inst| TextureOp::of(&module, inst)).collect();
    let parts = all.iter().filter_map(|op| op.coordinate).map(|it| (it.axes, it.layer, it.divisor));
    let expected = [(2, None, Some(2)), (3, Some(3), None), (2, Some(2), None), (2, Some(2), None), (3, None, None)];
    assert_eq!(Vec::from_iter(parts), expected);

    let [projected, graded, gathered, fetched, queried] = all.as_slice() else { panic!("{all:?}") };
    assert_eq!((module.name(projected.image.root).unwrap().as_str(), projected.image.indices.len()), ("textures", 1));
    assert_eq!(module.name(projected.sampler.as_ref().unwrap().root).unwrap(), "comparing");
    assert!(matches!(
        projected,
        TextureOp { level: MipLevel::Implicit(Some(_)), offset: Some(TexelOffset::One(_)), compare: Some(_), .. }
    ));
    assert!(matches!(
        graded,
        TextureOp { action: TextureAction::Sample, level: MipLevel::Gradient(..), sampler: None, .. }
    ));
    assert!(matches!(
        gathered,
        TextureOp { action: TextureAction::Gather(Some(_)), offset: Some(TexelOffset::Four(_)), .. }
    ));
    assert!(matches!(
        fetched,
        TextureOp { action: TextureAction::Fetch, level: MipLevel::Explicit(_), sparse: true, .. }
    ));
    assert_eq!(queried.action, TextureAction::QueryLevel);
    assert_eq!(kinds(&shader), (vec![Kind::DescriptorUnset, Kind::ImageBounds, Kind::ImageBounds], Vec::new()));
}

#[test]
fn a_function_that_runs_for_each_component_of_a_matrix_is_checked() {
    let text = "
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_NV_cooperative_matrix2 : require
        #extension GL_KHR_memory_scope_semantics : require
        layout(push_constant) uniform Push { float scales[4]; };
        float scaled(const in uint row, const in uint column, const in float value) { return value * scales[row]; }
        void main() {
            coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> matrix;
            coopMatPerElementNV(matrix, matrix, scaled);
        }";
    assert_eq!(kinds(&Shader::inline("each.comp", text).target("vulkan1.3")), (vec![Kind::ArrayBounds], Vec::new()));
}
