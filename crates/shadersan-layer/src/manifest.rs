//! What the loader and vkconfig are told about the layer.

use serde_json::{Value, json};
use shadersan_report::{LAYER_NAME, Setting, SettingType};
use shadersan_runtime::door;

/// The manifest of a library that lies at `library`, which may be relative to the manifest.
pub fn manifest(library: &str) -> String {
    let layer = json!({
        "name": LAYER_NAME,
        "type": "GLOBAL",
        "library_path": library,
        "api_version": "1.4.341",
        "implementation_version": "1",
        "description": format!("shadersan {}: AddressSanitizer for Vulkan shaders", env!("CARGO_PKG_VERSION")),
        "device_extensions": [{ "name": door::STAND_ASIDE.to_string_lossy(), "spec_version": "1" }],
        "features": { "settings": Setting::ALL.map(declaration) },
    });
    format!("{:#}\n", json!({ "file_format_version": "1.2.0", "layer": layer }))
}

/// Every default says that the setting is not given, which leaves it to `shadersan.toml`.
fn declaration(setting: Setting) -> Value {
    let (kind, default) = match setting.value {
        SettingType::Flag => ("BOOL", json!(false)),
        SettingType::List | SettingType::Number => ("STRING", json!("")),
        SettingType::Input => ("LOAD_FILE", json!("")),
        SettingType::Output => ("SAVE_FILE", json!("")),
    };
    json!({
        "key": setting.key,
        "env": setting.variable(),
        "label": setting.key,
        "description": setting.description,
        "type": kind,
        "default": default,
    })
}
