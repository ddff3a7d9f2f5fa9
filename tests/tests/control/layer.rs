//! The installed layer, with no launcher.

use serde_json::{Value, json};
use shadersan_tests::{Gpu, Run, Shader, shadersan};

use crate::{FIRST, Folder, both, dispatch, printed};

const NAME: &str = "VK_LAYER_SHADERSAN_sanitizer";

/// A user's data folder, with the layer in it.
fn installed() -> (Folder, Run) {
    let home = Folder::new();
    let output = shadersan().args(["layer", "install"]).env("XDG_DATA_HOME", home.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let run = Run::new().unvalidated().env("XDG_DATA_HOME", home.path(""));
    (home, run)
}

#[test]
#[cfg_attr(windows, ignore = "Windows has no folder for a user's layers")]
fn a_variable_turns_it_on_and_the_findings_file_gets_whole_counts() {
    let (home, run) = installed();
    let program = || {
        let gpu = Gpu::new();
        (0..3).for_each(|_| dispatch(&gpu, &Shader::inline("first.comp", FIRST)));
    };
    let Some(off) = run.clone().bare().report(|| drop(Gpu::new())) else { return };
    assert!(off.stderr.is_empty(), "{off}");
    let launched = run.clone().env("VK_INSTANCE_LAYERS", NAME).report(program).unwrap();
    assert_eq!((launched.stat("modules"), &launched.finding("line=4")["count"]), (3, &3.into()), "{launched}");

    let run = run.bare().env("VK_INSTANCE_LAYERS", NAME).env("SHADERSAN_JSON", home.path("found.jsonl"));
    let report = run.report(program).unwrap();
    assert_eq!((report.status, printed(&report)), (Some(0), vec!["first.comp"]), "{report}");
    let merged = shadersan().args(["report", "--format=json"]).arg(home.path("found.jsonl")).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&merged.stdout).unwrap()["count"], 3);
}

#[test]
fn a_folder_that_was_installed_into_can_be_moved() {
    let folder = Folder::new();
    assert!(shadersan().args(["layer", "install", "--dir"]).arg(folder.path("a")).output().unwrap().status.success());
    std::fs::rename(folder.path("a"), folder.path("b")).unwrap();
    let run = Run::new().bare().env("VK_ADD_LAYER_PATH", folder.path("b")).env("VK_INSTANCE_LAYERS", NAME);
    run.report(|| both(&Gpu::new())).inspect(|report| assert_eq!(printed(report).len(), 2, "{report}"));
}

#[test]
#[cfg_attr(windows, ignore = "there vkconfig uses the registry")]
fn the_files_that_vkconfig_writes_turn_it_on_and_set_it() {
    let (home, run) = installed();
    let manifest = home.path("vulkan/explicit_layer.d/shadersan.json");
    let layers =
        json!([{ "name": NAME, "path": manifest, "control": "on" }, { "control": "unordered_layer_location" }]);
    let loader = json!({ "file_format_version": "1.0.0", "settings": { "layers": layers } });
    home.write("vulkan/loader_settings.d/vk_loader_settings.json", &loader.to_string());

    // vkconfig writes every setting that the manifest declares.
    let declared: Value = serde_json::from_slice(&std::fs::read(manifest).unwrap()).unwrap();
    let config = home.write("shadersan.toml", "[[suppress]]\nfile = 'first.comp'\nreason = 'known'");
    let line = |setting: &Value| {
        let default = setting["default"].as_bool().map(|on| on.to_string()).unwrap_or_default();
        let value = if setting["key"] == "config" { config.display().to_string() } else { default };
        format!("# {}\nshadersan_sanitizer.{} = {value}\n", setting["label"], setting["key"].as_str().unwrap())
    };
    let lines: String = declared["layer"]["features"]["settings"].as_array().unwrap().iter().map(line).collect();
    home.write("vulkan/settings.d/vk_layer_settings.txt", &format!("khronos_validation.stop = maybe\n{lines}"));

    let report = run.bare().report(|| {
        let gpu = Gpu::new();
        let version = unsafe { gpu.entry.try_enumerate_instance_version() }.unwrap().unwrap_or(0);
        if version < shadersan_tests::vk::make_api_version(0, 1, 3, 261) {
            shadersan_tests::skip("this loader reads no settings file");
        }
        both(&gpu);
    });
    report.inspect(|report| assert_eq!(printed(report), ["second.comp"], "{report}"));
}
