//! Tables from `vk.xml`.

pub(crate) mod actions;
pub(crate) mod formats;
pub(crate) mod structures;
