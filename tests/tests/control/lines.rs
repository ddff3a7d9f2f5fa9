//! What a report shows of a shader, by the debug information that it has.

use shadersan_tests::{Gpu, Run, Shader};

use crate::{FIRST, Folder, dispatch};

#[test]
fn with_no_lines_there_are_names_disassembly_and_a_hint() {
    let program = || dispatch(&Gpu::new(), &Shader::inline("first.comp", FIRST).debug_flag("-V"));
    let Some(report) = Run::new().report(program) else { return };
    let finding = report.finding("resource=data");
    let marked = finding["disassembly"].as_str().unwrap().lines().find(|line| line.starts_with('>')).unwrap();
    assert!(marked.contains(&format!("{}  OpStore %", finding["word"])) && marked.ends_with("%uint_1"), "{report}");
    for part in [marked, "%gl_NumWorkGroups", "OpIAdd %uint", "glslang -g"] {
        assert!(report.stderr.contains(part), "{part}\n{report}");
    }
}

#[test]
fn includes_and_line_directives_are_honoured_with_the_source_embedded_or_on_disk() {
    for flag in ["-g", "-gVS", "-gV"] {
        let report = Run::new().report(|| {
            let folder = Folder::new();
            let body = "// A library.\r\nvoid spill() { data[gl_NumWorkGroups.x + 4] = 2; }\r\n\
                        #line 70\r\nvoid late() { data[gl_NumWorkGroups.x + 5] = 3; }\r\n";
            let library = folder.write("spill.glsl", body);
            let text = format!(
                "#extension GL_GOOGLE_include_directive : require
                layout(binding = 0) buffer Data {{ uint data[]; }};
                #include \"../{}\"
                void main() {{ spill(); late(); }}",
                library.strip_prefix(std::env::temp_dir()).unwrap().display()
            );
            // The shader is compiled in a sibling of this folder, so the path holds from here too.
            std::env::set_current_dir(folder.path("")).unwrap();
            dispatch(&Gpu::new(), &Shader::inline("main.comp", &text).debug_flag(flag));
        });
        let Some(report) = report else { return };
        for (line, text) in [(2, "void spill()"), (70, "void late()")] {
            let finding = report.finding(&format!("line={line}"));
            assert!(finding["file"].as_str().unwrap().ends_with("spill.glsl"), "{flag}\n{report}");
            assert!(finding["source"].as_str().is_some_and(|source| source.starts_with(text)), "{flag}\n{report}");
        }
    }
}
