//! Shaders that can be made any size, each growing in a way that tempts an analysis to quadratic work.

/// A kind of shader.
pub struct Family {
    /// What grows.
    pub name: &'static str,
    /// The functions before `main`, and its body.
    source: fn(usize) -> (String, String),
}

fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| piece(at) + "\n").collect()
}

/// All the kinds.
pub const FAMILIES: [Family; 8] = [
    Family {
        name: "one long expression",
        source: |size| {
            (String::new(), repeat(size, |at| format!("x = x * 3u + (p & {at}u); sum += bins[x] + data[x];")))
        },
    },
    Family {
        name: "early returns",
        source: |size| (String::new(), repeat(size, |at| format!("if (data[{at}] < x) return; sum += bins[x];"))),
    },
    Family {
        name: "branches on one variable",
        source: |size| (String::new(), repeat(size, |at| format!("if (x > data[{at}]) x -= 1u; sum += bins[x];"))),
    },
    Family {
        name: "loops",
        source: |size| {
            let nest =
                "for (uint i = 0; i < 8u; i++) for (uint j = i; j < p; j++) sum += bins[i * 8u + j] + bins[x++];";
            (String::new(), repeat(size, |_| nest.to_owned()))
        },
    },
    Family {
        name: "variables in one loop",
        source: |size| {
            let body = repeat(size, |at| format!("if (data[i] > {at}u) v{at}++; sum += bins[v{at}];"));
            let variables = repeat(size, |at| format!("uint v{at} = 0;"));
            (String::new(), format!("{variables} for (uint i = 0; i < 65u; i++) {{ {body} }}"))
        },
    },
    Family {
        name: "cases of a switch",
        source: |size| {
            let cases = repeat(size, |at| format!("case {at}u: x = p + {at}u; sum += bins[x]; break;"));
            (String::new(), format!("switch (p) {{ {cases} }} sum += bins[x];"))
        },
    },
    Family {
        name: "functions",
        source: |size| {
            let function = |at| format!("uint f{at}(uint i) {{ return i > {at}u ? 0u : bins[i]; }}");
            (repeat(size, function), repeat(size, |at| format!("sum += f{at}(x);")))
        },
    },
    Family {
        name: "calls that double",
        source: |size| {
            let function = |at| match at % 20 {
                0 => format!("uint f{at}(uint i) {{ return bins[i]; }}"),
                _ => format!("uint f{at}(uint i) {{ return f{0}(i) + f{0}(i + 1u); }}", at - 1),
            };
            (repeat(size, function), repeat(size / 20, |at| format!("sum += f{}(x);", 20 * at + 19)))
        },
    },
];

impl Family {
    /// The module with `size` pieces, from glslang. Each has an access to `bins` that can fail.
    pub fn module(&self, size: usize) -> Vec<u32> {
        let (functions, body) = (self.source)(size);
        let text = format!(
            "layout(local_size_x = 64) in;
            layout(push_constant) uniform Push {{ uint p; }};
            layout(binding = 0) buffer Data {{ uint data[]; }};
            shared uint bins[64];
            {functions}
            void main() {{ uint x = p, sum = 0; {body} data[0] = sum; }}"
        );
        compile(&text)
    }
}

/// A compute shader in GLSL with no `#version` line, through glslang.
pub fn compile(text: &str) -> Vec<u32> {
    let module = shadersan_compile::Options::default().text("family.comp".as_ref(), &format!("#version 460\n{text}"));
    module.unwrap_or_else(|error| panic!("{error}")).words().to_vec()
}
