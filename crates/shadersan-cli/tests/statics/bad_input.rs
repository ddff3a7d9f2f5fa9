//! Input that is wrong, or made to hurt.

use shadersan_reflect::{Module, Options, PipelineShader, Specialization, check, check_pipeline, reflect};
use shadersan_spirv::Disassembler;

use crate::Folder;

#[test]
fn a_bad_file_is_named_and_stops_no_other() {
    let Some(folder) = Folder::new() else { return };
    let whole = folder.shader("faults.spvasm", &[]).read("faults.spv");
    folder.write("cut.spv", &whole[..whole.len() - 8]).write("text.spv", "no module");
    for command in ["check", "reflect"] {
        let outcome = folder.run(&format!("{command} cut.spv missing.spv text.spv faults.spv"));
        assert_eq!(outcome.status, 2);
        let named: Vec<_> = outcome.stderr.lines().map(|line| line.split(": ").nth(1).unwrap()).collect();
        assert_eq!(named, ["cut.spv", "missing.spv", "text.spv"]);
        assert!(outcome.stdout.contains("faults.spv"));
    }
    assert_eq!(folder.run("check --target-env opengl4.5 faults.spv").status, 2);
}

#[test]
fn names_cannot_steer_a_terminal() {
    let Some(folder) = Folder::new() else { return };
    folder.shader("faults.spvasm", &[("\"second\"", "\"sec\u{1b}[2Jond\""), ("\"data\"", "\"da\u{7}ta\"")]);
    for command in ["check faults.spv", "reflect --disassemble faults.spv"] {
        let text = folder.run(command).stdout;
        assert!(text.contains("sec\\u{1b}[2Jond") && !text.contains(['\u{1b}', '\u{7}']), "{text}");
    }
}

#[test]
fn types_that_double_at_every_level_are_refused() {
    let Some(folder) = Folder::new() else { return };
    let levels: String = (1..200).map(|level| format!("%s{level} = OpTypeStruct %s{0} %s{0}\n", level - 1)).collect();
    let types = format!("%s0 = OpTypeStruct %vec4\n{levels}%Data = OpTypeStruct %s199");
    folder.shader("faults.spvasm", &[("%Data = OpTypeStruct %vec4", &types)]);
    assert_eq!((folder.run("check faults.spv").status, folder.run("reflect faults.spv").status), (2, 2));
}

/// Every word of each module is changed in turn, to a neighbouring id or opcode and to an extreme.
#[test]
fn no_changed_word_causes_a_panic() {
    let Some(folder) = Folder::new() else { return };
    folder.shader("quad.vert", &[]).tool("glslang -V quad.vert -o vertex.spv");
    folder.shader("quad.frag", &[]).tool("glslang -V quad.frag -o quad.spv");
    let vertex = Module::from_bytes(&folder.read("vertex.spv")).unwrap();
    ["faults", "heap", "pointers", "graph"].iter().for_each(|name| _ = folder.shader(&format!("{name}.spvasm"), &[]));
    let (options, defaults) = (Options::default(), Specialization { defaults: true, ..Specialization::default() });
    let mut readable = 0;
    for name in ["quad", "faults", "heap", "pointers", "graph"] {
        let original = Module::from_bytes(&folder.read(&format!("{name}.spv"))).unwrap();
        for (at, &word) in original.words().iter().enumerate() {
            for changed in [word.wrapping_add(if at % 2 == 0 { 1 } else { u32::MAX }), u32::MAX] {
                let mut words = original.words().to_vec();
                words[at] = changed;
                let Ok(module) = Module::from_words(words) else { continue };
                readable += 1;
                _ = (reflect(&module, &defaults).to_string(), Disassembler::new(&module).to_string());
                check(&module, &options);
                check_pipeline(&[&vertex, &module].map(|module| PipelineShader { name, module }), &options);
            }
        }
    }
    assert!(readable > 1000);
}

#[test]
fn a_file_that_is_not_read_leaves_the_baseline_as_it_was() {
    let Some(folder) = Folder::new() else { return };
    folder.write("a.comp", "#version 450\nvoid main() {}").write("known.toml", "format = 1");
    let status = |line| folder.run(line).status;
    assert_eq!(status("check --write-baseline known.toml a.comp gone.comp"), 2);
    assert_eq!(folder.read("known.toml"), b"format = 1");
    assert_eq!(status("check --write-baseline known.toml a.comp"), 0);
    assert_ne!(folder.read("known.toml"), b"format = 1");
}

#[test]
fn a_byte_order_mark_in_an_included_file_is_named_as_the_cause() {
    let Some(folder) = Folder::new() else { return };
    folder.write("a.comp", "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"b.glsl\"\n");
    folder.write("b.glsl", "\u{feff}void main() {}\n");
    let outcome = folder.run("check a.comp");
    assert!(outcome.stderr.contains("b.glsl:1") && outcome.stderr.contains("byte-order mark"), "{}", outcome.stderr);
}

#[test]
fn a_specialization_must_name_a_constant_of_some_file_and_fit_it() {
    let Some(folder) = Folder::new() else { return };
    folder.shader("tiles.comp", &[]).shader("material.frag", &[]).shader("aliased.comp", &[]);
    folder.write("a.wgsl", "@id(7) override n = 1u; @compute @workgroup_size(n) fn main() {}");
    for command in ["reflect", "check", "analyze"] {
        for (arguments, cause) in [
            ("7=8,9=1 tiles.comp", "tiles.comp has no specialization constant with the id 9; the ids are 7"),
            (
                "9=1 tiles.comp material.frag",
                "no file has a specialization constant with the id 9; the ids are 3, 4, 5, 7",
            ),
            ("0=1 aliased.comp", "the id 0, nor any other"),
            ("7=8 a.wgsl", "a WGSL `override` is compiled with its default"),
            ("7=4294967296 tiles.comp", "tiles.comp: --specialize: constant 7 has 32 bits, too few for 4294967296"),
            ("5=2 material.frag", "constant 5 takes `true` or `false`"),
            ("9=1 gone.comp", "gone.comp: "),
        ] {
            let outcome = folder.run(&format!("{command} --specialize {arguments}"));
            assert!(outcome.stderr.contains(cause), "{command} {arguments}: {}", outcome.stderr);
            assert_eq!((outcome.status, outcome.stdout.as_str(), outcome.stderr.lines().count()), (2, "", 1));
        }
        assert_eq!(folder.run(&format!("{command} --specialize 7=8,5=false tiles.comp material.frag")).status, 0);
    }
    assert_eq!(folder.run("reflect --specialize 3=-1 material.frag").status, 0);
}
