//! Passes findings to the program's own debug-utils messengers.

use std::ffi::CString;

use ash::vk::{self, Handle};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use shadersan_instrument::Severity;

use super::{Observed, render};

/// The messengers of an instance that has `VK_EXT_debug_utils`.
pub(crate) struct Messenger {
    instance: vk::Instance,
    submit: vk::PFN_vkSubmitDebugUtilsMessageEXT,
    /// The positions of the findings that they have had.
    sent: Mutex<FxHashSet<usize>>,
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

impl Messenger {
    pub(crate) fn new(instance: vk::Instance, submit: vk::PFN_vkSubmitDebugUtilsMessageEXT) -> Self {
        Self { instance, submit, sent: Mutex::default() }
    }

    /// Sends a site's first finding.
    pub(super) fn send(&self, position: usize, Observed { finding, command_buffer, pipeline, .. }: &Observed) {
        if !self.sent.lock().insert(position) {
            return;
        }
        let severity = match finding.severity {
            Severity::Error => vk::DebugUtilsMessageSeverityFlagsEXT::ERROR,
            Severity::Warning => vk::DebugUtilsMessageSeverityFlagsEXT::WARNING,
            Severity::Notice => vk::DebugUtilsMessageSeverityFlagsEXT::INFO,
        };
        let id = c_string(&format!("shadersan-{}", finding.kind.map_or("notice", |kind| kind.name())));
        let text = c_string(&anstream::adapter::strip_str(&render(finding)).to_string());
        let labels: Vec<_> = finding.labels.iter().map(|label| c_string(label)).collect();
        let labels: Vec<_> = labels.iter().map(|name| vk::DebugUtilsLabelEXT::default().label_name(name)).collect();
        let names = [&finding.command_buffer, &finding.pipeline].map(|name| name.as_deref().map(c_string));
        let handles =
            [(vk::ObjectType::COMMAND_BUFFER, command_buffer.as_raw()), (vk::ObjectType::PIPELINE, pipeline.as_raw())];
        let mut objects = Vec::new();
        for ((object_type, object_handle), name) in handles.into_iter().zip(&names).filter(|((_, raw), _)| *raw != 0) {
            let object = vk::DebugUtilsObjectNameInfoEXT { object_type, object_handle, ..Default::default() };
            objects.push(name.as_ref().map_or(object, |name| object.object_name(name)));
        }
        let data = vk::DebugUtilsMessengerCallbackDataEXT::default()
            .message_id_name(&id)
            .message(&text)
            .cmd_buf_labels(&labels)
            .objects(&objects);
        // SAFETY: the instance outlives its devices, and the data lives through the call.
        unsafe { (self.submit)(self.instance, severity, vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION, &data) }
    }
}
