//! The limits of `docs/limits.md`, and what modules cost below them.

use shadersan_instrument::{Checks, Error, Instrumented, Options, instrument_module};
use shadersan_reflect::{Specialization, check, reflect};
use shadersan_spirv::{Module, ReadError};

use crate::allocations::bytes_of;
use crate::tools;

/// `piece` for each number from 1, with that number for `#` and the one before for `@`.
fn each(count: usize, piece: &str) -> String {
    (1..=count).map(|at| piece.replace('#', &at.to_string()).replace('@', &(at - 1).to_string()) + "\n").collect()
}

/// The parts of a compute shader in which `%element` is an access that needs a check.
#[derive(Default)]
struct Shader {
    head: String,
    types: String,
    body: String,
    functions: String,
}

impl Shader {
    fn read(self) -> Result<Module, ReadError> {
        let Self { head, types, body, functions } = self;
        let text = format!(
            r#"OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main"
            OpExecutionMode %main LocalSize 8 1 1
            {head}
            %void = OpTypeVoid  %signature = OpTypeFunction %void
            %bool = OpTypeBool  %uint = OpTypeInt 32 0  %eight = OpConstant %uint 8
            %array = OpTypeArray %uint %eight
            %to_array = OpTypePointer Workgroup %array  %to_uint = OpTypePointer Workgroup %uint
            %bins = OpVariable %to_array Workgroup
            %index = OpUndef %uint  %maybe = OpUndef %bool
            {types}
            %main = OpFunction %void None %signature  %start = OpLabel
            %element = OpAccessChain %to_uint %bins %index  OpStore %element %eight
            {body}
            OpReturn  OpFunctionEnd
            {functions}"#
        );
        let flags = ["--target-env", "spv1.4", "--preserve-numeric-ids", "-o", "out"];
        Module::from_bytes(&tools::run("spirv-as", &flags, "in", text.as_bytes()).unwrap())
    }
}

fn head(head: String) -> Shader {
    Shader { head, ..Shader::default() }
}

/// Loads a shared variable of the type `%t{last}`.
fn types(types: String, last: usize) -> Shader {
    let types = format!("{types} %pointer = OpTypePointer Workgroup %t{last}  %whole = OpVariable %pointer Workgroup");
    Shader { types, body: format!("%value = OpLoad %t{last} %whole"), ..Shader::default() }
}

fn body(body: String) -> Shader {
    Shader { body, ..Shader::default() }
}

fn function(name: &str, body: &str) -> String {
    format!("%{name} = OpFunction %void None %signature  %{name}_start = OpLabel  {body}  OpReturn  OpFunctionEnd\n")
}

fn do_everything(module: &Module) -> Result<Instrumented, Error> {
    let mut options = Options::default();
    options.analysis.checks = Checks::all();
    reflect(module, &Specialization::default());
    check(module, &Default::default());
    instrument_module(module, &options)
}

fn is_past(result: Result<Module, ReadError>, limit: usize, of: &str) -> bool {
    matches!(result, Err(ReadError::PastLimit { what, most }) if most == limit && what.contains(of))
}

#[test]
fn each_limit_is_met_and_one_more_is_refused() {
    if tools::are_missing() {
        return;
    }
    let holds = |limit: usize, what: &str, shader: fn(usize) -> Shader| {
        assert!(!do_everything(&shader(limit).read().unwrap()).unwrap().table.sites.is_empty(), "{what}");
        assert!(is_past(shader(limit + 1).read(), limit, what), "{what}");
    };
    holds(4096, "entry points", |count| head(each(count - 1, r#"OpEntryPoint GLCompute %main "main#""#)));
    holds(1024, "capabilities", |count| head(each(count - 1, "OpCapability Int64")));
    holds(255, "decorations", |count| head(each(count, "OpDecorate %index RelaxedPrecision")));
    holds(255, "decorations", |count| {
        let group = "OpDecorate %group RelaxedPrecision  %group = OpDecorationGroup";
        head(format!("{group}  OpGroupDecorate %group {}", each(count, "%index")))
    });
    // A size that is not known must not be sought twice at each level.
    holds(255, "nested types", |count| {
        let open = "%length = OpSpecConstant %uint 1  %t0 = OpTypeArray %uint %length";
        let shader = types(format!("{open} {}", each(count - 1, "%t# = OpTypeStruct %t@")), count - 1);
        Shader { head: "OpDecorate %length SpecId 0".into(), ..shader }
    });
    holds(65_535, "parts", |count| {
        // Each level doubles, so the last has 65,534 parts.
        let doubling = each(14, "%t# = OpTypeStruct %t@ %t@");
        let more = each(count - 65_535, "%uint");
        types(format!("%t0 = OpTypeStruct %uint %uint  {doubling}  %t15 = OpTypeStruct %t14 {more}"), 15)
    });
    holds(1023, "control flow", |count| {
        let open = each(count, "OpSelectionMerge %end# None  OpBranchConditional %maybe %in# %end#  %in# = OpLabel");
        body(open + &(1..=count).rev().map(|at| format!("OpBranch %end{at}  %end{at} = OpLabel\n")).collect::<String>())
    });
    holds(255, "calls", |count| Shader {
        body: format!("%call = OpFunctionCall %void %f{}", count - 1),
        functions: function("f0", "") + &each(count - 1, &function("f#", "%call# = OpFunctionCall %void %f@")),
        ..Shader::default()
    });
}

#[test]
fn a_type_cannot_hold_itself() {
    if tools::are_missing() {
        return;
    }
    let kinds = [
        "OpTypeStruct %t0",
        "OpTypeVectorIdEXT %t0 %eight",
        "OpTypeCooperativeMatrixKHR %t0 %eight %eight %eight %eight",
    ];
    for kind in kinds {
        assert!(matches!(types(format!("%t0 = {kind}"), 0).read(), Err(ReadError::Invalid { .. })), "{kind}");
    }
}

/// None of these is valid, so it is enough that each comes to an end.
#[test]
fn nonsense_causes_no_panic_and_no_endless_walk() {
    if tools::are_missing() {
        return;
    }
    let before_any_block = Shader {
        body: "%call = OpFunctionCall %void %f".into(),
        functions: function("f", "").replace("%f_start", "OpStore %bins %eight  %f_start"),
        ..Shader::default()
    };
    let huge_floats = types("%float = OpTypeFloat 4000000000  %t0 = OpTypeVector %float 1024".into(), 0);
    let arrays_of_nothing = Shader {
        types: format!("%t0 = OpTypeStruct  {}  %many = OpUndef %t30", each(30, "%t# = OpTypeArray %t@ %eight")),
        ..body("%quotient = OpUDiv %uint %many %many".into())
    };
    let missing_level = Shader {
        types: "%image = OpTypeImage %uint 1D 0 0 0 1 Unknown  %view = OpUndef %image".into(),
        ..body("%texel = OpImageFetch %uint %view %index !2".into())
    };
    for shader in [before_any_block, huge_floats, arrays_of_nothing, missing_level] {
        assert!(do_everything(&shader.read().unwrap()).is_ok());
    }
}

/// A header, the memory model, and a void type with the last id.
fn forty_bytes(bound: u32) -> Vec<u32> {
    vec![0x0723_0203, 0x1_0000, 0, bound, 0, 3 << 16 | 14, 0, 1, 2 << 16 | 19, bound - 1]
}

#[test]
fn ids_cost_nothing_until_they_are_defined() {
    // The first module also builds the tables of the grammar.
    Module::from_words(forty_bytes(2)).unwrap();
    assert!(bytes_of(|| Module::from_words(forty_bytes(0x3f_ffff)).unwrap()) < 1000);
    for bound in [0x40_0000, 4_000_000_000] {
        assert!(bytes_of(|| assert!(is_past(Module::from_words(forty_bytes(bound)), 0x3f_ffff, "ids"))) < 1000);
    }
}

#[test]
fn a_module_has_at_most_64_mib() {
    let padded = |words: usize| {
        let mut module = forty_bytes(2);
        while let room @ 1.. = (words - module.len()).min(0xffff) {
            // An `OpNop` with operands.
            module.push((room as u32) << 16);
            module.extend_from_slice(&vec![0; room - 1]);
        }
        Module::from_words(module)
    };
    assert!(padded(16 << 20).is_ok());
    assert!(is_past(padded((16 << 20) + 1), 64 << 20, "bytes"));
}

#[test]
fn checks_that_find_no_room_are_refused() {
    if tools::are_missing() {
        return;
    }
    let refusal = |shader: Shader| do_everything(&shader.read().unwrap()).unwrap_err().to_string();
    assert!(refusal(body("%4194300 = OpUndef %uint".into())).contains("too few ids"));
    let crowded = format!(r#"OpEntryPoint GLCompute %main "twin" {}"#, each(65_529, "%bins"));
    assert!(refusal(head(crowded)).contains("more variables"));
    let copies = each(200, "%copy# = OpCopyObject %to_uint %copy@");
    let far = format!("%copy0 = OpCopyObject %to_uint %element  {copies}  OpStore %copy200 %eight");
    assert!(refusal(body(far)).contains("too many steps"));
}

#[test]
fn four_times_the_shader_takes_about_four_times_the_memory() {
    if tools::are_missing() {
        return;
    }
    let grows_in_step = |what: &str, shader: fn(usize) -> Shader| {
        let [small, large] = [400, 1600].map(|size| shader(size).read().unwrap());
        let [small, large] = [small, large].map(|module| bytes_of(|| do_everything(&module).unwrap()));
        assert!(large < 6 * small, "{what}: {small} bytes, then {large}");
    };
    grows_in_step("loops", |count| {
        let exit = "OpLoopMerge %end# %loop# None  OpBranchConditional %maybe %loop# %end#  %end# = OpLabel";
        body(each(count, &format!("OpBranch %loop#  %loop# = OpLabel  {exit}")))
    });
    grows_in_step("callers of one function that calls many", |count| Shader {
        body: each(count, "%outer# = OpFunctionCall %void %caller#"),
        functions: each(count, &function("caller#", "%middle# = OpFunctionCall %void %hub"))
            + &function("hub", &each(count, "%inner# = OpFunctionCall %void %leaf#"))
            + &each(count, &function("leaf#", "")),
        ..Shader::default()
    });
    grows_in_step("accesses on one long line, by a long name", |count| Shader {
        head: format!(
            r#"%file = OpString "a"  OpSource GLSL 450 %file "{0}"  OpName %bins "{0}""#,
            "x".repeat(100 * count)
        ),
        body: format!("OpLine %file 1 1  {}", each(count, "OpStore %element %eight")),
        ..Shader::default()
    });
}
