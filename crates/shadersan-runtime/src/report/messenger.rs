//! Passes findings to the program's own debug-utils messengers.

use std::ffi::CString;
use std::sync::{Arc, LazyLock};

use ash::vk::{self, Handle};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use shadersan_instrument::Severity;

use super::{Finding, render, sink};
use crate::scope::{Collector, tell_listeners};

/// A finding, with the handles of the objects that it names.
pub(crate) struct Observed {
    pub finding: Finding,
    pub command_buffer: vk::CommandBuffer,
    pub pipeline: vk::Pipeline,
    /// The scope in which the work was submitted, or the shader made.
    pub scope: Option<Arc<Collector>>,
}

impl From<Finding> for Observed {
    fn from(finding: Finding) -> Self {
        Self { finding, command_buffer: Default::default(), pipeline: Default::default(), scope: Collector::current() }
    }
}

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

    /// Reports a finding, to the messengers too if there are any. The caller must hold no lock.
    pub(crate) fn report(this: Option<&Self>, observed: Observed) {
        static TOLD: LazyLock<Mutex<FxHashSet<usize>>> = LazyLock::new(Mutex::default);
        let position = sink::report(observed.finding.clone());
        if sink::is_silenced(position) {
            return;
        }
        observed.scope.iter().for_each(|scope| scope.add(&observed.finding));
        if TOLD.lock().insert(position) {
            tell_listeners(&observed.finding);
        }
        this.inspect(|messenger| messenger.send(position, &observed));
    }

    /// Sends a site's first finding.
    fn send(&self, position: usize, Observed { finding, command_buffer, pipeline, .. }: &Observed) {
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
