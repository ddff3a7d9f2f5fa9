//! Suppressions, and the configuration file that holds them.

use shadersan_tests::{Gpu, Run, Shader, is_further_process, run_further_process, wrapped};

use crate::{FIRST, Folder, SECOND, both, dispatch, printed};

const CONFIG: &str = r#"
[[suppress]]
function = "spill"
reason = "cropped later"

[[suppress]]
file = "gone.comp"
reason = "an old fault"
"#;

#[test]
fn a_suppressed_finding_is_marked_and_an_unused_suppression_is_reported() {
    let folder = Folder::new();
    let Some(report) = Run::new().arg(&folder.option("config", CONFIG)).report(|| both(&Gpu::new())) else { return };
    assert_eq!((report.status, printed(&report)), (Some(1), vec!["first.comp"]), "{report}");
    assert_eq!(report.finding("line=3")["suppressed"], "cropped later");
    assert_eq!(report.finding("kind=unused-suppression")["line"], 6);
    assert!(report.stderr.contains("1 error, 0 warnings, 1 notice in 2 shaders; 1 suppressed"), "{report}");
}

#[test]
fn a_suppression_that_any_process_uses_is_used() {
    let folder = Folder::new();
    let config = CONFIG.replace("gone", "first");
    let report = Run::new().arg("--strict").arg(&folder.option("config", &config)).report(|| {
        if is_further_process() {
            return dispatch(&Gpu::new(), &Shader::inline("second.comp", SECOND));
        }
        dispatch(&Gpu::new(), &Shader::inline("first.comp", FIRST));
        run_further_process();
    });
    let Some(report) = report else { return };
    assert_eq!((report.status, report.stats.len(), report.findings.len()), (Some(0), 2, 2), "{report}");
}

#[test]
fn a_run_that_fails_by_itself_judges_no_suppression() {
    let folder = Folder::new();
    let report = Run::new().arg(&folder.option("config", CONFIG)).report(|| {
        drop(Gpu::new());
        std::process::exit(3);
    });
    report.inspect(|report| assert_eq!((report.status, report.findings.len()), (Some(3), 0), "{report}"));
}

#[test]
fn the_wrapper_finds_the_configuration_above_its_folder() {
    let report = Run::new().bare().report(|| {
        let folder = Folder::new();
        folder.write("shadersan.toml", &format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")));
        std::env::set_current_dir(folder.write("crates/game/empty", "").parent().unwrap()).unwrap();
        both(&wrapped().gpu());
        assert_eq!(Vec::from_iter(shadersan::findings().iter().map(|it| it.place.line)), [Some(4)]);
    });
    let Some(report) = report else { return };
    report.assert_finished();
    assert_eq!(printed(&report), ["first.comp"], "{report}");
    assert_eq!(report.stderr.matches("notice[unused-suppression]").count(), 1, "{report}");
}

#[test]
fn a_mistake_in_the_settings_does_not_stop_a_program_or_its_checks() {
    let folder = Folder::new();
    let run = Run::new().bare().env("SHADERSAN_CONFIG", folder.write("bad.toml", "\nstrcit = true"));
    let Some(report) = run.report(|| both(&wrapped().gpu())) else { return };
    report.assert_finished();
    assert_eq!(printed(&report).len(), 2, "{report}");
    assert!(report.stderr.contains("bad.toml:2: there is no key `strcit`; did you mean `strict`?"), "{report}");
}

#[test]
fn the_programs_messenger_is_not_told_of_a_suppressed_finding() {
    use std::sync::atomic::{AtomicU32, Ordering};

    use shadersan_tests::ash::ext::debug_utils;
    use shadersan_tests::{Needs, vk};

    static ERRORS: AtomicU32 = AtomicU32::new(0);
    unsafe extern "system" fn count(
        _: vk::DebugUtilsMessageSeverityFlagsEXT,
        _: vk::DebugUtilsMessageTypeFlagsEXT,
        _: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
        _: *mut std::ffi::c_void,
    ) -> vk::Bool32 {
        ERRORS.fetch_add(1, Ordering::Relaxed);
        vk::FALSE
    }
    let folder = Folder::new();
    let report = Run::new().unvalidated().arg(&folder.option("config", CONFIG)).report(|| {
        let gpu = Needs::vulkan(2).instance_extension(debug_utils::NAME).gpu();
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(count));
        let utils = debug_utils::Instance::new(&gpu.entry, &gpu.instance);
        let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) }.unwrap();
        both(&gpu);
        assert_eq!(ERRORS.load(Ordering::Relaxed), 1);
        unsafe { utils.destroy_debug_utils_messenger(messenger, None) };
    });
    report.inspect(|report| report.assert_finished());
}
