//! Random compute shaders: arithmetic, guards, loops and calls, with probes between them.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;

use crate::expression::Writer;

const PRELUDE: &str = "\
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 16, local_size_y = 4) in;
layout(push_constant) uniform Push { uint x, y, fuel; } push;
layout(binding = 0) buffer Cases { uvec4 cases[]; };
layout(binding = 1) buffer Data { uint head; uint data[]; };
layout(binding = 2) readonly buffer Other { uint other[]; };
layout(binding = 3, r32ui) uniform uimage2D picture;
const uint TABLE[20] = {3, 9, 6, 0, 12, 3, 3, 6, 9, 21, 0, 3, 6, 9, 12, 15, 18, 3, 6, 24};
struct Record { uint first; float unused; uint second; };
shared uint one[1], sixteen[16];
uint sum, fuel, global, small[4];
uvec2 pair;
bool flag;
void main() {}
";

/// What a probe indexes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// An array of one element, by the expression's distance from a range.
    Range,
    /// Something with a length, by the expression less a constant.
    Length,
}

/// An access whose index has three specialization constants: a switch, a subtrahend and a divisor.
pub(crate) struct Probe {
    pub seed: u64,
    pub line: u32,
    pub target: Target,
    /// The first of its constants.
    pub constant: u32,
}

/// The GLSL of several shaders. Each starts in a function named by [`entry_name`].
pub(crate) struct Source {
    pub text: String,
    pub probes: Vec<Probe>,
}

pub(crate) fn entry_name(seed: u64) -> String {
    format!("seed{seed}")
}

impl Source {
    pub(crate) fn new(seeds: Range<u64>) -> Self {
        let mut source = Self { text: PRELUDE.to_owned(), probes: Vec::new() };
        for seed in seeds {
            let writer = Writer { rng: Rng::with_seed(seed), variables: Vec::new() };
            let mut shader = Shader {
                writer,
                seed,
                lines: Vec::new(),
                probes: Vec::new(),
                room: 0,
                loops: 0,
                has_helper: false,
                names: 0,
            };
            shader.write();
            let first = source.probes.len() as u32;
            for number in 0..shader.probes.len() as u32 {
                let [on, low, size] =
                    [0, 1, 2].map(|at| format!("layout(constant_id = {}) const", 3 * (first + number) + at));
                let name = format!("{seed}_{number}");
                _ = writeln!(
                    source.text,
                    "{on} bool ON{name} = true; {low} uint LOW{name} = 0; {size} uint SIZE{name} = 1;"
                );
            }
            let start = source.text.lines().count() as u32 + 1;
            let probes = shader.probes.into_iter().zip(first..);
            source.probes.extend(probes.map(|((line, target), at)| Probe {
                seed,
                line: start + line,
                target,
                constant: 3 * at,
            }));
            shader.lines.iter().for_each(|line| _ = writeln!(source.text, "{line}"));
        }
        source
    }
}

struct Shader {
    writer: Writer,
    seed: u64,
    lines: Vec<String>,
    probes: Vec<(u32, Target)>,
    /// How many more statements the function may have.
    room: u32,
    loops: u32,
    has_helper: bool,
    names: u32,
}

impl Shader {
    fn write(&mut self) {
        let (seed, shared) = (self.seed, ["small[0]", "small[3]", "pair.x", "pair.y", "global"]);
        if self.writer.rng.u32(..3) == 0 {
            self.writer.variables = [&shared[..], &["b", "a"]].concat().into_iter().map(str::to_owned).collect();
            self.line(&format!("uint helper{seed}(uint a, inout uint b) {{"));
            self.room = 2;
            self.block(3, true);
            self.line("return @; }");
            self.has_helper = true;
        }
        let own = ["record.first", "record.second", "d", "c", "b", "a"];
        self.writer.variables = [&shared[..], &own].concat().into_iter().map(str::to_owned).collect();
        self.line(&format!("void {}() {{", entry_name(seed)));
        self.line("uint id = gl_WorkGroupID.x * 64u + gl_LocalInvocationIndex; uvec4 given = cases[id];");
        self.line("uint a = given.x, b = given.y, c = given.z & 15u, d = #; Record record = Record(given.w, 0.0, #);");
        self.line("sum = 0u; fuel = 0u; global = #; small = uint[](#, #, c, #); pair = given.wz; flag = a < #;");
        // The planted fault.
        self.line("sum += one[id];");
        self.room = 6;
        self.block(4, false);
        self.line("cases[id].x = sum; }");
    }

    fn line(&mut self, pattern: &str) {
        let line = self.writer.fill(pattern, 2);
        self.lines.push(line);
    }

    fn block(&mut self, depth: u32, in_helper: bool) {
        let scope = self.writer.variables.len();
        for _ in 0..if depth >= 3 { 6 } else { self.writer.rng.u32(..3) } {
            if let Some(room) = self.room.checked_sub(1) {
                self.room = room;
                self.statement(depth, in_helper);
            }
        }
        self.probes();
        self.writer.variables.truncate(scope);
    }

    fn probes(&mut self) {
        for target in [Target::Range, Target::Length, Target::Length] {
            let name = format!("{}_{}", self.seed, self.probes.len());
            let value = self.writer.pick(&["$", "$", "@", "($ + $)", "($ - $)", "($ * 2u)"]);
            let index = format!("({} - LOW{name}) / SIZE{name}", self.writer.fill(value, 1));
            let access = match (target, self.writer.rng.u32(..8)) {
                (Target::Range, _) => format!("one[{index}]"),
                (_, 0) => format!("sixteen[{index}]"),
                (_, 1) => format!("imageLoad(picture, ivec2({index}, 0)).x"),
                _ => format!("data[{index}]"),
            };
            self.probes.push((self.lines.len() as u32, target));
            self.lines.push(format!("if (ON{name}) sum += {access};"));
        }
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    /// Makes a variable the likeliest to be chosen, so that guards, assignments and probes meet on it.
    fn focus(&mut self) -> String {
        let variable = self.writer.variable();
        self.writer.variables.push(variable.clone());
        variable
    }

    fn statement(&mut self, depth: u32, in_helper: bool) {
        let leave = if in_helper { "return @;" } else { "{ cases[id].x = sum; return; }" };
        match self.writer.rng.u32(..if depth == 0 { 9 } else { 17 }) {
            0 | 1 => {
                let name = self.fresh();
                self.line(&format!("uint {name} = @;"));
                self.writer.variables.push(name);
            }
            2..=4 => {
                let patterns = ["= @", "+= #", "+= 1u", "-= 1u", "+= @ & 3u", "= min($, #)", ">>= 1", "^= 1u", "= #"];
                let (target, change) = (self.focus(), self.writer.pick(&patterns));
                self.line(&format!("{target} {change};"));
            }
            5 => {
                let pattern =
                    self.writer.pick(&["small[@ & 3u] = @;", "pair[@ & 1u] = @;", "pair = pair.yx;", "flag = ?;"]);
                self.line(pattern);
            }
            6 | 7 if self.has_helper => {
                let (name, seed) = (self.fresh(), self.seed);
                self.line(&format!("uint {name} = helper{seed}(@, $);"));
                self.writer.variables.push(name);
            }
            6..=8 => {
                let exit = if self.loops > 0 { self.writer.pick(&["break;", "continue;", leave]) } else { leave };
                let sense = self.writer.pick(&["", "!", "!"]);
                self.line(&format!("if ({sense}?) {exit}"));
            }
            9..=12 => {
                self.focus();
                self.line("if (?) {");
                self.block(depth - 1, in_helper);
                if self.writer.rng.bool() {
                    self.line("} else {");
                    self.block(depth - 1, in_helper);
                }
                self.line("}");
            }
            13 => self.switch(depth, in_helper),
            _ => self.repeat(depth, in_helper, leave),
        }
    }

    fn switch(&mut self, depth: u32, in_helper: bool) {
        let (selector, first) = (self.focus(), self.writer.rng.u32(..4));
        let (mask, second) = (self.writer.pick(&["", " & 3u", " % 6u"]), first + self.writer.rng.u32(1..3));
        self.line(&format!("switch ({selector}{mask}) {{"));
        for label in [format!("case {first}u: case {second}u"), format!("case {}u", second + 1), "default".to_owned()] {
            self.line(&format!("{label}: {{"));
            self.block(depth.min(2) - 1, in_helper);
            let end = self.writer.pick(&["} break;", "} break;", "}"]);
            self.line(end);
        }
        self.line("}");
    }

    /// Every loop burns fuel, since a driver may end one that runs long.
    fn repeat(&mut self, depth: u32, in_helper: bool, leave: &str) {
        // The starts, the tests and the steps of a counter `K`.
        const RISING: [&[&str]; 3] = [
            &["0u", "0u", "1u", "#", "$", "gl_LocalInvocationID.x"],
            &[
                "K < #",
                "K < #",
                "K <= #",
                "K < ~",
                "K != #",
                "K != ~",
                "K < $",
                "int(K) < int(#)",
                "int(K) <= int($)",
                "K + 2u < ~",
            ],
            &["K++", "K++", "K += #", "K += 4u", "K += $", "K <<= 1", "K += 1u + ($ & 1u)"],
        ];
        const FALLING: [&[&str]; 3] = [
            &["#", "$", "~", "~ - 1u"],
            &["K > 0u", "int(K) >= 0", "K != 0u", "K >= #", "K > $"],
            &["K--", "K--", "K -= #", "K >>= 1"],
        ];
        let (name, parts) = (self.fresh(), self.writer.pick(&[RISING, RISING, FALLING]));
        let [start, test, step] = parts.map(|part| self.writer.pick(part).replace('K', &name));
        let tests_first = self.writer.rng.u32(..4) > 0;
        let second = self.focus();
        if self.writer.rng.bool() {
            self.line(&format!("{second} = #;"));
        }
        self.line(&format!("uint {name} = {start};"));
        let also = self.writer.pick(&["", "", ", S += #", ", S++", ", S--"]).replace('S', &second);
        self.line(&if tests_first { format!("for (; {test}; {step}{also}) {{") } else { "do {".to_owned() });
        self.writer.variables.push(name);
        let exit = self.writer.pick(&["break;", leave]);
        self.line(&format!("if (++fuel > push.fuel) {exit}"));
        self.loops += 1;
        self.block(depth - 1, in_helper);
        self.loops -= 1;
        self.line(&if tests_first { "}".to_owned() } else { format!("}} while ({step}{also}, {test});") });
    }
}
