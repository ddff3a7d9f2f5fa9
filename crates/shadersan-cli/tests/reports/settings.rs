//! `shadersan.toml`, variables and flags, and the suppressions and baselines that they give.

use serde_json::json;

use crate::{Folder, error_with};

#[test]
fn a_mistake_in_the_configuration_gets_its_line_and_a_suggestion() {
    let folder = Folder::new();
    for (text, cause) in [
        ("\nbasline = 'a'", "2: there is no key `basline`; did you mean `baseline`?"),
        ("[[supress]]", "1: there is no key `supress`; did you mean `suppress`?"),
        ("[[suppress]]\nreason = 'r'\nfucntion = 'f'", "3: there is no key `fucntion`; did you mean `function`?"),
        ("\n[[suppress]]\nfile = 'a'", "2: the key `reason` is missing"),
        ("\n[[suppress]]\nfile = 'a'\nreason = ' '", "2: a suppression needs a `reason`"),
        ("[[suppress]]\nreason = 'r'", "1: this would suppress everything"),
        ("[[suppress]]\nreason = 'r'\nline = 3", "1: a suppression with a `line` needs a `file`"),
        ("[[suppress]]\nreason = 'r'\nkind = 'bufer-bounds'", "3: there is no kind named `bufer-bounds`; did you"),
        ("[[suppress]]\nreason = 'r'\nmodule = 'blur'", "3: `blur` is not a module's hash"),
        ("[[suppress]]\nreason = 'r'\nfile = 'a[b'", "3: `a[b` is not a pattern"),
        ("checks = [\n'default',\n'aray-bounds']", "3: there is no check named `aray-bounds`; did you mean `array-"),
        ("checks = []", "1: with no checks"),
        ("only = [\n'name:a',\n'stage:fragmnet']", "3: there is no value `fragmnet`; did you mean `fragment`?"),
        ("skip = ['blur.frag']", "1: `blur.frag` must start with one of name:"),
        ("stop = 'yes'", "1: this should be `true` or `false`, not the string \"yes\""),
        ("checks = 'all'", "1: this should be a list, in `[...]`, not the string \"all\""),
        ("\n[suppress]\nreason = 'r'", "2: this should be a list; for one of tables, write `[[...]]`"),
        ("loop_limit = 0", "1: this should be a whole number above 0, not `0`"),
        ("stop = true\nstop = false", "2: duplicate key"),
        ("later = 1\nformat = 2", "2: format 2 needs a later shadersan"),
    ] {
        folder.write("shadersan.toml", text).refuses("report a.jsonl", &format!("shadersan.toml:{cause}"));
    }
    folder.refuses("run -- no-such-program", "shadersan.toml:2: ");
    assert_eq!(folder.merged("--config none a.jsonl").len(), 3);
}

#[test]
fn so_does_one_in_a_baseline_a_variable_or_vkconfigs_file() {
    let folder = Folder::new();
    folder.write("b.toml", "format = 1\n[[finding]]\nseverity = 'error'\nsorce = 'x'");
    folder.refuses("report --baseline b.toml a.jsonl", "b.toml:4: there is no key `sorce`; did you mean `source`?");
    folder.write("b.toml", "format = 2").refuses("report --baseline b.toml a.jsonl", "b.toml:1: format 2 needs");
    folder.refuses("report --baseline missing.toml a.jsonl", "missing.toml: ");
    folder.refuses("SHADERSAN_STOP=maybe report a.jsonl", "SHADERSAN_STOP: `maybe` is neither 1 nor 0");
    folder.refuses("run --only flie:a -- true", "did you mean `file`?");
    folder.write("b.toml", "format = 1").refuses("run --baseline b.toml --json b.toml -- true", "is an input");
    folder.write("vk_layer_settings.txt", "other.stpo = 1\nshadersan_sanitizer.stpo = true");
    folder.refuses("report a.jsonl", "vk_layer_settings.txt:2: there is no key `stpo`; did you mean `stop`?");
}

#[test]
#[cfg(unix)]
fn flags_override_variables_and_those_vkconfig_and_that_the_configuration() {
    let folder = Folder::new();
    let only = |line: &str| folder.run(&format!("{line} -- printenv SHADERSAN_ONLY")).1;
    folder.write("shadersan.toml", "only = ['name:a, b', 'stage:mesh']");
    assert_eq!(only("run"), "name:a,, b, stage:mesh\n");
    folder.write("vk_layer_settings.txt", "shadersan_sanitizer.only =\n");
    assert_eq!(only("run"), "name:a,, b, stage:mesh\n");
    folder.write("vk_layer_settings.txt", "shadersan_sanitizer.only = name:vkconfig # why\n");
    assert_eq!(only("run"), "name:vkconfig\n");
    assert_eq!(only("SHADERSAN_ONLY=name:variable run"), "name:variable\n");
    assert_eq!(only("SHADERSAN_ONLY=name:variable run --only none"), "none\n");
}

#[test]
fn a_suppression_covers_what_matches_all_its_keys() {
    let folder = Folder::new();
    for (keys, covered) in [
        ("kind = 'image-bounds'", [false, true, false]),
        ("file = '*.comp'\nline = 9\nfunction = 'main'\npipeline = 'Set*'", [true, false, false]),
        ("file = '*.comp'\nline = 10", [false; 3]),
        ("module = '00C0FFEE'\nkind = 'array-bounds'", [false; 3]),
        ("module = '00C0FFEE'", [true, false, false]),
        ("message = '*buffer addresses'", [false, false, true]),
    ] {
        let merged = folder.write("shadersan.toml", format!("[[suppress]]\nreason = 'r'\n{keys}")).merged("a.jsonl");
        assert_eq!(Vec::from_iter(merged.iter().map(|it| it["suppressed"] == "r")), covered, "{keys}");
    }
}

#[test]
fn a_suppression_is_unused_only_if_no_shard_used_it() {
    let unused = |line| json!({ "severity": "notice", "kind": "unused-suppression", "message": "m", "line": line });
    let folder = Folder::new();
    folder.write("1.jsonl", format!("{}\n{}", unused(1), unused(5)));
    folder
        .write("2.jsonl", error_with(json!({ "suppressed": "r", "suppression_lines": [1] })) + &unused(5).to_string());
    let merged = folder.merged("1.jsonl 2.jsonl");
    assert_eq!((merged.len(), &merged[1]["line"]), (2, &5.into()));
}

#[test]
fn a_baseline_knows_a_finding_wherever_it_moves_and_no_other() {
    let stripped = json!({ "file": null, "line": null, "source": null, "function": null });
    let folder = Folder::new();
    folder.write("a.jsonl", error_with(json!({})) + &error_with(stripped.clone()));
    assert_eq!(folder.run("report --write-baseline b.toml a.jsonl").0, 0);
    let with = |mut changes: serde_json::Value, key: &str, value: serde_json::Value| {
        changes[key] = value;
        changes
    };
    for (changes, is_known) in [
        (json!({ "file": "D:\\ci\\größe 1.comp", "line": 40, "word": 7, "module": "1111", "index": 9 }), true),
        (json!({ "source": "\tdata[i]  = 1; // why", "function": "renamed", "binding": 2 }), true),
        (json!({ "file": "gro\u{308}ße 1.comp" }), true),
        (json!({ "source": "data[i + 1] = 1;" }), false),
        (json!({ "file": "other.comp" }), false),
        (json!({ "kind": "array-bounds" }), false),
        (json!({ "access": "load" }), false),
        (with(stripped.clone(), "module", "1111".into()), true),
        (with(stripped.clone(), "binding", 2.into()), false),
    ] {
        folder.write("new.jsonl", error_with(changes.clone()));
        assert_eq!(folder.run("report --baseline b.toml new.jsonl").0, i32::from(!is_known), "{changes}");
    }
    folder.write("variant.jsonl", error_with(json!({ "module": "1111" })));
    folder.write("copy.jsonl", error_with(json!({ "word": 300, "line": 20 })));
    assert_eq!(
        ["variant", "copy"].map(|it| folder.run(&format!("report --baseline b.toml a.jsonl {it}.jsonl")).0),
        [0, 1]
    );
}

#[test]
fn the_manuals_configuration_is_read_and_it_lists_every_setting() {
    let manual = include_str!("../../../../docs/configuration.md");
    let folder = Folder::new();
    let samples: Vec<_> = manual.split("```toml\n").skip(1).map(|it| it.split("```").next().unwrap()).collect();
    let [config, baseline] = samples[..] else { panic!("the manual has a configuration and a baseline") };
    assert_eq!(folder.write("shadersan.toml", config).write("known.toml", baseline).merged("a.jsonl").len(), 3);
    for setting in shadersan_report::Setting::ALL {
        assert!(manual.contains(&format!("| `{}` |", setting.key)), "{}", setting.key);
    }
}
