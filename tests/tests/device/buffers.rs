//! `buffer-bounds`.

use std::fmt::Write;

use shadersan_tests::{Gpu, Needs, Run, Shader, check, pick, vk};

use crate::fixtures::{past, seen};

/// The range lies in the middle of its buffer, whose other words must stay as they are.
fn accesses(gpu: &Gpu, shader: &Shader) {
    let surrounded = |range: [u32; 4]| [&[99; 64][..], &range, &[99; 4]].concat();
    let (data, seen) = (gpu.buffer(&surrounded([1, 2, 3, 4])), gpu.buffer(&[0_u32; 6]));
    gpu.compute_program(shader, &[data.storage().range(256, 16), seen.storage()]).dispatch(&[past()], [1, 1, 1]);
    assert_eq!(seen.read::<u32>(), pick([0, 0, 0, 1, 0, 0], [4, 1, 2, 9, 4, 104]));
    assert_eq!(data.read::<u32>(), surrounded(pick([1, 2, 3, 4], [104, 20, 30, 104])));
}

#[test]
fn loads_give_zero_and_stores_are_dropped() {
    let report = check(|| accesses(&Gpu::new(), &Shader::file("buffer-bounds/accesses.comp")));
    report.inspect(|report| _ = report.finding("index=-1 offset_bytes=256 range_bytes=16 command=vkCmdDispatch"));
}

#[test]
fn every_version_of_vulkan_and_spirv() {
    for (minor, target) in [(0, "vulkan1.0"), (1, "vulkan1.1"), (3, "vulkan1.3"), (4, "vulkan1.4")] {
        let shader = Shader::file("buffer-bounds/accesses.comp").target(target);
        Run::new().check(|| accesses(&Needs::vulkan(minor).gpu(), &shader));
        Run::new().branch().check(|| accesses(&Needs::vulkan(minor).gpu(), &shader));
    }
}

#[test]
fn non_semantic_debug_information() {
    check(|| accesses(&Needs::vulkan(3).gpu(), &Shader::file("buffer-bounds/accesses.comp").debug_flag("-gVS")));
}

#[test]
fn a_stripped_module_is_named_by_hash_and_word() {
    let report = Run::new().report(|| {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[0_u32; 4]);
        gpu.compute(&Shader::file("buffer-bounds/store.comp").debug_flag("-g0"), &[data.storage()], [1, 1, 1]);
    });
    let Some(report) = report else { return };
    let finding = report.finding("kind=buffer-bounds line=null stage=compute entry_point=main set=0 binding=0 index=4");
    let (module, word) = (finding["module"].as_str().unwrap(), finding["word"].as_u64().unwrap());
    assert!(report.stderr.contains(module), "{report}");
    let store = Shader::file("buffer-bounds/store.comp").debug_flag("-g0").words()[word as usize];
    assert_eq!(store & 0xffff, shadersan_spirv::spirv::Op::Store as u32);
}

#[test]
fn ranges_are_judged_in_bytes() {
    check(|| {
        let gpu = Gpu::new();
        let ones = gpu.buffer(&[1_u32; 64]);
        let (storage, uniform) = (|bytes| ones.storage().range(0, bytes), |bytes| ones.uniform().range(0, bytes));
        let bindings = [storage(24), storage(28), storage(12), storage(4), uniform(20), uniform(32), storage(12)];
        let seen = seen(&gpu, &Shader::file("buffer-bounds/layouts.comp"), &bindings);
        assert_eq!(seen, pick([0, 0, 2, 0, 0, 0, 0, 0, 0, 0], [1, 1, 2, 1, 1, 1, 1, 1, 1, 1]));
    });
}

#[test]
fn types_of_8_16_and_64_bits() {
    check(|| {
        let gpu = Needs::vulkan(2)
            .core(|it| it.shader_int64(true))
            .features(vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(true))
            .features(vk::PhysicalDeviceVulkan12Features::default().storage_buffer8_bit_access(true))
            .gpu();
        let (bytes, halves) = (gpu.buffer(&[1_u8, 2, 3, 4, 5, 6, 7, 8]), gpu.buffer(&[1_u16, 0, 0, 1, 7, 7, 7, 7]));
        let bindings = [bytes.storage().range(0, 5), halves.storage().range(0, 8)];
        assert_eq!(seen(&gpu, &Shader::file("buffer-bounds/widths.comp"), &bindings), pick([0; 3], [5, 1, 1 << 16]));
        assert_eq!(bytes.read::<u8>(), [1, 2, 3, 4, pick(5, 9), 6, 7, 8]);
    });
}

#[test]
fn loops_conditions_and_early_exits() {
    let program = |shader: Shader| {
        let gpu = Gpu::new();
        let (data, seen) = (gpu.buffer(&[1_u32, 2, 3, 4]), gpu.buffer(&[0_u32; 4]));
        let program = gpu.compute_program(&shader, &[data.storage(), seen.storage()]);
        program.dispatch(&[past()], [1, 1, 1]);
        assert_eq!(seen.read::<u32>(), pick([56, 14, 14, 14], [60, 13, 13, 17]));
    };
    check(|| program(Shader::file("buffer-bounds/control-flow.comp")));
    check(|| program(Shader::file("buffer-bounds/control-flow.comp").optimized()));
}

#[test]
fn a_flood_is_counted_and_hides_nothing() {
    check(|| {
        let gpu = Gpu::new();
        let data = gpu.buffer(&[0_u32; 4]);
        gpu.compute_program(&Shader::file("buffer-bounds/flood.comp"), &[data.storage()])
            .dispatch(&[past()], [1024, 1, 1]);
        assert_eq!(data.read::<u32>(), pick([0; 4], [1, 0, 0, 2]));
    });
}

#[test]
fn copies_parameters_and_indices_of_every_width() {
    check(|| {
        let gpu = Needs::vulkan(2)
            .core(|it| it.shader_int16(true).shader_int64(true))
            .features(vk::PhysicalDeviceVulkan11Features::default().variable_pointers_storage_buffer(true))
            .gpu();
        let data = gpu.buffer(&[1_u32, 2, 3, 4]);
        let program = gpu.compute_program(&Shader::file("buffer-bounds/pointers.comp.spvasm"), &[data.storage()]);
        program.dispatch(&[past()], [1, 1, 1]);
        assert_eq!(data.read::<u32>(), pick([0, 0, 0, 4], [4, 4, 4, 32]));
    });
}

/// More sites in one block than one mask of failures has bits.
#[test]
fn a_hundred_sites_in_a_row_each_report() {
    let mut text = "layout(push_constant) uniform Push { uint past; };
        layout(binding = 0) buffer Seen { uint seen[]; };
        layout(binding = 1) buffer Data { uint data[]; };
        void main() { uint sum = 0;\n"
        .to_owned();
    for site in 1..=100 {
        writeln!(text, "sum += data[{site} * past]; // error buffer-bounds index={site} bound=1 count=1").unwrap();
    }
    text += "seen[0] = sum; }";
    check(|| {
        let gpu = Gpu::new();
        assert_eq!(seen(&gpu, &Shader::inline("row.comp", &text), &[gpu.buffer(&[1_u32]).storage()]), [pick(0, 100)]);
    });
}

#[test]
fn the_vulkan_memory_model_without_device_scope() {
    check(|| {
        let gpu =
            Needs::vulkan(2).features(vk::PhysicalDeviceVulkan12Features::default().vulkan_memory_model(true)).gpu();
        let text = "#pragma use_vulkan_memory_model
            layout(push_constant) uniform Push { uint past; };
            layout(binding = 0) buffer Seen { uint seen[]; };
            void main() {
                seen[past] = 1; // error buffer-bounds index=1 bound=1
            }";
        assert_eq!(seen(&gpu, &Shader::inline("model.comp", text), &[]), [pick(u32::MAX, 1)]);
    });
}

#[test]
fn line_directives_are_honoured() {
    let text = "#extension GL_GOOGLE_cpp_style_line_directive : require
        layout(binding = 0) buffer Seen { uint seen[]; };
        void main() {
        #line 700 \"lighting.glsl\"
            seen[1] = 1;
        }";
    let report = Run::new().report(|| _ = seen::<1>(&Gpu::new(), &Shader::inline("a.comp", text), &[]));
    report.inspect(|report| _ = report.finding("kind=buffer-bounds file=lighting.glsl line=700"));
}

#[test]
fn pointers_that_are_selected_or_stepped() {
    check(|| {
        let features = vk::PhysicalDeviceVulkan11Features::default().variable_pointers_storage_buffer(true);
        let features = features.variable_pointers(true);
        let gpu = Needs::vulkan(2).features(features).gpu();
        let shader = Shader::file("buffer-bounds/variable-pointers.comp.spvasm");
        let untouched = u32::MAX;
        let seen = seen(&gpu, &shader, &[gpu.buffer(&[0_u32; 2]).storage()]);
        assert_eq!(seen, pick([untouched; 4], [untouched, untouched, 1, 2]));
    });
}

#[test]
fn whole_structures_and_atomics_on_floats() {
    let text = "#extension GL_EXT_shader_atomic_float : require
        layout(push_constant) uniform Push { uint past; };
        struct Body { mat2 frame; float weights[2]; };
        layout(binding = 0) buffer Bodies { Body bodies[]; };
        void main() {
            bodies[0] = bodies[1 + past]; // error buffer-bounds access=load index=2 bound=2
            bodies[1].weights[0] = atomicAdd(bodies[1 + past].weights[1], 1.0); // error buffer-bounds access=atomic
        }";
    check(|| {
        let features = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default().shader_buffer_float32_atomic_add(true);
        let gpu = Needs::vulkan(2).extension(c"VK_EXT_shader_atomic_float").features(features).gpu();
        let bodies = gpu.buffer(&[[1.0_f32; 6], [2.0; 6], [3.0; 6]]);
        // The third lacks only its last word.
        gpu.compute_program(&Shader::inline("bodies.comp", text), &[bodies.storage().range(0, 68)])
            .dispatch(&[past()], [1, 1, 1]);
        let second = [2.0, 2.0, 2.0, 2.0, pick(0.0, 2.0), pick(2.0, 3.0)];
        assert_eq!(bodies.read::<[f32; 6]>(), [[pick(0.0, 2.0); 6], second, [3.0; 6]]);
    });
}

#[test]
fn a_fault_leaves_the_subgroup_whole() {
    let text = "#extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 4) in;
        layout(push_constant) uniform Push { uint past; };
        layout(binding = 0) buffer Seen { uint seen[]; };
        layout(binding = 1) buffer Data { uint data[]; };
        void main() {
            uint id = gl_LocalInvocationIndex;
            seen[id] = subgroupAdd(10 + data[id + past]); // error buffer-bounds index=4 count=1
            seen[id] += subgroupAdd(100);
        }";
    check(|| {
        let gpu = Gpu::new();
        assert_eq!(
            seen(&gpu, &Shader::inline("lanes.comp", text), &[gpu.buffer(&[1_u32; 4]).storage()]),
            [pick(443, 444); 4]
        );
    });
}
