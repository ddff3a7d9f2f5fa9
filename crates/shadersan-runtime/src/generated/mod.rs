//! Tables from `vk.xml`.

pub(crate) mod actions;
pub(crate) mod structures;
