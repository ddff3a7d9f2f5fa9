//! Keeps the program's push constants as it would see them bare.
//!
//! Every push goes to all stages, because every layout has one range for all. So a push for graphics overwrites what
//! compute was given, and our address overwrites whatever lies under it. Each bind point's bytes are therefore kept
//! here, and pushed again before its next command if they were disturbed.

use std::ops::Range;

use ash::vk;

use super::BindPoint;

#[derive(Default)]
pub(super) struct PushConstants {
    shadows: [Shadow; BindPoint::COUNT],
    /// Whether the bytes are the push data of descriptor heaps.
    is_data: bool,
    /// No shadow goes further.
    end: usize,
}

#[derive(Default)]
struct Shadow {
    /// From byte 0 to the last that was pushed.
    bytes: Vec<u8>,
    /// The first that was pushed.
    start: usize,
    is_disturbed: bool,
}

impl Shadow {
    fn written(&self) -> Range<usize> {
        self.start..self.bytes.len()
    }

    #[cold]
    fn widen(&mut self, bytes: &Range<usize>) {
        self.start = if self.bytes.is_empty() { bytes.start } else { self.start.min(bytes.start) };
        self.bytes.resize(self.bytes.len().max(bytes.end), 0);
    }

    #[inline]
    fn disturb(&mut self, bytes: &Range<usize>) {
        self.is_disturbed |= bytes.start < self.bytes.len() && self.start < bytes.end;
    }
}

impl PushConstants {
    /// Push data and push constants each make the other undefined, and then nothing of that may be pushed again.
    #[inline]
    pub(super) fn switch_to(&mut self, is_data: bool) {
        if self.is_data != is_data {
            self.restart(is_data);
        }
    }

    #[cold]
    fn restart(&mut self, is_data: bool) {
        *self = Self { is_data, ..Self::default() };
    }

    /// Notes a push of the program's.
    #[inline(always)]
    pub(super) fn record(&mut self, stages: vk::ShaderStageFlags, offset: usize, values: &[u8]) {
        let bytes = offset..offset + values.len();
        self.end = self.end.max(bytes.end);
        for (point, shadow) in BindPoint::ALL.into_iter().zip(&mut self.shadows) {
            if stages.intersects(point.stages()) {
                if bytes.start < shadow.start || shadow.bytes.len() < bytes.end {
                    shadow.widen(&bytes);
                }
                shadow.bytes[bytes.clone()].copy_from_slice(values);
            } else {
                shadow.disturb(&bytes);
            }
        }
    }

    /// Notes a push of ours.
    #[inline]
    pub(super) fn disturb(&mut self, bytes: Range<usize>) {
        if bytes.start < self.end {
            self.shadows.iter_mut().for_each(|shadow| shadow.disturb(&bytes));
        }
    }

    /// The offset and the bytes that must be pushed before a bind point's next command, if any.
    #[inline]
    pub(super) fn restore(&mut self, point: BindPoint) -> Option<(usize, &[u8])> {
        let written = Some(&self.shadows[point as usize]).filter(|shadow| shadow.is_disturbed)?.written();
        self.disturb(written.clone());
        let shadow = &mut self.shadows[point as usize];
        shadow.is_disturbed = false;
        Some((written.start, &shadow.bytes[written]))
    }

    /// A bind point's first bytes. Those that were never pushed are 0.
    pub(super) fn first(&self, point: BindPoint, count: usize) -> Vec<u8> {
        let (pushed, mut bytes) = (&self.shadows[point as usize].bytes, Vec::with_capacity(count));
        bytes.extend_from_slice(&pushed[..count.min(pushed.len())]);
        bytes.resize(count, 0);
        bytes
    }
}
